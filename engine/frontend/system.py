"""Errors, cancelling, files and devices."""

from asymmetry.engine.core.allocator import keep_freed_memory
from asymmetry.engine.core.cancel import Cancelled, CancelToken
from asymmetry.engine.core.device import Device, survey
from asymmetry.engine.core.errors import ConsentRequired, InputError, cautions_to
from asymmetry.engine.core.files import clear_strays, home, stem_for, write_whole
from asymmetry.engine.core.owner import is_at_work, this_process
from asymmetry.engine.core.phrases import count, dimensions, shortened, some
from asymmetry.engine.core.settings import Settings
from asymmetry.engine.core.streams import ensure_streams

__all__ = [
    "CancelToken",
    "Cancelled",
    "ConsentRequired",
    "Device",
    "InputError",
    "Settings",
    "cautions_to",
    "clear_strays",
    "count",
    "dimensions",
    "ensure_streams",
    "home",
    "is_at_work",
    "keep_freed_memory",
    "shortened",
    "some",
    "stem_for",
    "survey",
    "this_process",
    "write_whole",
]
