"""The modalities by name."""

from asymmetry.engine.data.modalities.images import IMAGES
from asymmetry.engine.data.modalities.series import SERIES
from asymmetry.engine.data.modalities.sound import SOUND
from asymmetry.engine.data.modalities.table import TABLE

MODALITIES = {each.name: each for each in (TABLE, SERIES, IMAGES, SOUND)}
