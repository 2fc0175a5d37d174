"""Where a public data set may already lie on this computer."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from asymmetry.engine.files import home


def downloads_folder(data_set: str) -> Path:
    return home() / "data" / data_set


def local_copies(data_set: str, names: Sequence[str]) -> Iterator[Path]:
    """Files of these names in the folder that ASYMMETRY_DATA names, and then among the downloads."""
    named = os.environ.get("ASYMMETRY_DATA")
    folders = [Path(named) / data_set, Path(named)] if named else []
    for folder in (*folders, downloads_folder(data_set)):
        yield from (folder / name for name in names if (folder / name).is_file())
