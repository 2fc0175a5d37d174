"""A folder of images, recordings or sounds."""

import os
from contextlib import nullcontext
from pathlib import Path

from asymmetry.engine.data import limits
from asymmetry.engine.data.images.files import fetch_file
from asymmetry.engine.data.images.tree import is_junk
from asymmetry.engine.data.readers.contents import Contents, read_contents
from asymmetry.engine.data.reading import Batch, Reading


def read(path: Path, reading: Reading) -> Batch:
    files: list[str] = []
    folders: list[str] = []
    waiting = [("", frozenset({path.resolve()}))]
    while waiting:
        prefix, above = waiting.pop()
        with os.scandir(path / prefix) as entries:
            for entry in entries:
                reading.check()
                if is_junk(entry.name):
                    continue
                if not entry.is_dir():
                    files.append(prefix + entry.name)
                elif (real := Path(entry.path).resolve()) not in above:  # A link may lead back up.
                    folders.append(prefix + entry.name)
                    waiting.append((f"{prefix}{entry.name}/", above | {real}))
                limits.check_count(len(files) + len(folders), limits.MOST_IMAGES, reading.name, "files")
    contents = Contents(
        "Folder",
        sorted(files),
        folders,
        lambda name: fetch_file(path / name),
        lambda name: nullcontext(path / name),
    )
    return read_contents(contents, reading)
