"""Image files that were picked one by one."""

from collections.abc import Sequence
from pathlib import Path

from asymmetry.engine.core.phrases import count, some
from asymmetry.engine.data.images.files import fetch_file, read_images
from asymmetry.engine.data.modalities.images import IMAGE_SUFFIXES
from asymmetry.engine.data.reading import Batch, InMemory, Reading


def loose_images(paths: Sequence[Path]) -> InMemory:
    """They have no labels."""
    by_name = {each.name: each for each in paths}
    files = by_name if len(by_name) == len(paths) else {str(each): each for each in paths}

    def read(reading: Reading) -> Batch:
        if reading.purpose != "predict":
            raise reading.error("single images have no labels. Give each class a folder.")
        if others := [name for name in files if not name.lower().endswith(IMAGE_SUFFIXES)]:
            raise reading.error(f"only images can come several at a time. Give {some(others, 3)} singly.")
        reading.choose_kind("images")
        return read_images(list(files), lambda name: fetch_file(files[name]), reading)[0]

    return InMemory(count(len(files), "file"), read)
