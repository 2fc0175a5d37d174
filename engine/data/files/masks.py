"""Telling masks from the photographs that they belong to."""

import re
from collections.abc import Sequence

from asymmetry.engine.data.reading import Reading

_MASK = r"masks?|seg(mentations?)?|gt|ground[-_ ]?truths?|trimaps?|annotations?|labels?"
_ENDING = re.compile(rf"[-_. ]({_MASK})([-_ ]?\d+)?$")
_FOLDER = re.compile(rf"(?<![^/])(({_MASK})/)+")
_OF_PHOTOGRAPHS = re.compile(r"(?<![^/])(images?|imgs?|photos?|pictures)/")


def masks_among(names: Sequence[str], reading: Reading) -> set[str]:
    """As a_mask.png is beside a.jpg, and masks/a.png beside images/a.jpg. A class "mask" has none."""
    stems = {name: name.rpartition(".")[0].casefold() for name in names}
    photographs = set(stems.values())
    in_folders = {_OF_PHOTOGRAPHS.sub("*/", stem) for stem in reading.stoppable(photographs)}

    def is_mask(stem: str) -> bool:
        bare = _ENDING.sub("", stem)
        moved, folders = _FOLDER.subn("*/", bare)
        return (bare != stem and bare in photographs) or (folders > 0 and moved in in_folders)

    return {name for name in reading.stoppable(names) if is_mask(stems[name])}
