"""One image, to predict."""

from pathlib import Path

from asymmetry.engine.data.images.files import fetch_file, read_images
from asymmetry.engine.data.reading import Batch, Reading


def read(path: Path, reading: Reading) -> Batch:
    if reading.purpose != "predict":
        raise reading.error(
            "this is a single image. Name the folder that has a folder of images for each class."
        )
    reading.choose_kind("images")
    return read_images([path.name], lambda _: fetch_file(path), reading)[0]
