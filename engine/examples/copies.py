"""Where a public data set may already lie on this computer, and whether a copy is genuine."""

import hashlib
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path

from asymmetry.engine.core.files import home


def downloads_folder(data_set: str) -> Path:
    return home() / "data" / data_set


def local_copies(data_set: str, names: Sequence[str]) -> Iterator[Path]:
    """Files of these names in the folder that ASYMMETRY_DATA names, and then among the downloads."""
    named = os.environ.get("ASYMMETRY_DATA")
    folders = [Path(named) / data_set, Path(named)] if named else []
    for folder in (*folders, downloads_folder(data_set)):
        yield from (folder / name for name in names if (folder / name).is_file())


def has_checksum(path: Path, md5: str, opened: Callable[[Path], BufferedIOBase]) -> bool:
    """False too where the file cannot be read or unpacked."""
    try:
        with opened(path) as content:
            digest = hashlib.file_digest(content, lambda: hashlib.md5(usedforsecurity=False))
    except (OSError, EOFError, zlib.error):
        return False
    return digest.hexdigest() == md5
