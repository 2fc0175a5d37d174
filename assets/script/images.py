"""Image files, folders of them, and arrays of images."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from asymmetry.assets.script.arrays import ARRAYS, load_array
from asymmetry.assets.script.common import About, Examples, Refusal

FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
CLUTTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir")


def read(path: Path, about: About) -> Examples:
    endings = tuple(about["preprocessing"]["endings"])
    if path.is_dir():
        found = (file.relative_to(path).as_posix() for file in files_in(path, {path.resolve()}))
        folder, names = path, sorted(name for name in found if name.lower().endswith(endings))
    elif path.name.lower().endswith(endings):
        folder, names = path.parent, [path.name]
    elif path.suffix.lower() in ARRAYS:
        return from_array(load_array(path, about), about), []
    else:
        raise Refusal("this script reads only image files, folders of them, .npy and .npz")
    if not names:
        raise Refusal("there are no images in it")
    if about["shape"][0] not in (1, 3):
        raise Refusal(f"the model takes {about['shape'][0]} channels, which only an array can hold")
    x = np.empty((len(names), *about["shape"]), about["dtype"])
    for at, name in enumerate(names):
        try:
            with (folder / name).open("rb") as file:
                x[at] = prepared(Image.open(file, formats=FORMATS), about)
        except Exception as error:  # Decoders raise all manner of errors on a damaged file.
            raise Refusal(f"the image {name!r} cannot be read ({error})") from error
    return x, names


def files_in(folder: Path, above: set[Path]) -> Iterator[Path]:
    for entry in folder.iterdir():
        if entry.name.startswith(".") or entry.name.lower() in CLUTTER:
            continue
        if not entry.is_dir():
            yield entry
        elif entry.resolve() not in above:  # A link may lead back up.
            yield from files_in(entry, above | {entry.resolve()})


def prepared(image: Image.Image, about: About) -> NDArray[Any]:
    """One image that has just been opened, as channels x height x width."""
    channels, height, width = about["shape"]
    trained = about["preprocessing"]["pixel_range"]
    low, high = trained or (0, 255)
    mode, transparent = image.mode, image.has_transparency_data
    if image.format in ("JPEG", "MPO") and min(image.size) >= 4 * max(height, width):
        image.draft(None, (2 * max(height, width),) * 2)
    has_exif = "exif" in image.info and image.format != "TIFF"  # Pillow turns a TIFF by itself.
    if has_exif and image.getexif().get(ExifTags.Base.Orientation) in range(2, 9):
        image = ImageOps.exif_transpose(image)
    if not mode.startswith(("I", "F")):
        if transparent:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        values = fitted(image.convert("L" if channels == 1 else "RGB"), height, width)
        return low + values / np.float32(255) * (high - low) if trained else values

    values = np.asarray(image).astype(np.float32)
    if not np.isfinite(values).all():
        raise ValueError("some pixels are missing or infinite")
    values = fitted(Image.fromarray(values), height, width)
    if not trained:
        top = 65535.0 if mode != "F" or values.max() > 255 else 255.0 if values.max() > 1.5 else 1.0
        values = np.rint(np.clip(values / top, 0, 1) * 255)
    elif mode != "F" and high <= 255 < values.max():
        values = low + values / 65535.0 * (high - low)
    return values.repeat(channels, axis=0)


def fitted(image: Image.Image, height: int, width: int) -> NDArray[Any]:
    """The middle of the image at this size. It is cropped, never stretched."""
    scale = min(image.width / width, image.height / height)
    left, top = max(0, (image.width - width * scale) / 2), max(0, (image.height - height * scale) / 2)
    box = (left, top, image.width - left, image.height - top)
    values = np.asarray(image.resize((width, height), Image.Resampling.BILINEAR, box))
    return np.atleast_3d(values).transpose(2, 0, 1)


def from_array(x: NDArray[Any], about: About) -> NDArray[Any]:
    shape, trained = tuple(about["shape"]), about["preprocessing"]["pixel_range"]
    if x.ndim == 3:
        x = x[:, None]
    elif x.ndim == 4 and x.shape[3] == shape[0] != x.shape[1]:
        x = x.transpose(0, 3, 1, 2)
    if x.shape[1:] != shape:
        raise Refusal(f"its array is not of examples of the model's shape, {shape}")
    low, high, whole = x.min(), x.max(), not (x.astype(np.float32) % 1).any()
    if not np.isfinite(x).all() or not (trained or (whole and low >= 0 and high <= 255)):
        raise Refusal("its pixels are not all " + ("finite" if trained else "whole numbers from 0 to 255"))
    if low >= 0 and (
        (trained == [0, 255] and not whole and high <= 1.5)
        or (trained == [0, 1] and whole and 32 <= high <= 255)
    ):
        raise Refusal(f"its pixels run up to {high:g}, and those of training up to {trained[1]:g}")
    return x.astype(about["dtype"])
