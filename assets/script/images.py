"""Image files, folders of them, and arrays of images."""

import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from asymmetry.assets.script.arrays import ARRAYS, load_array
from asymmetry.assets.script.common import About, Examples, Refusal
from asymmetry.assets.script.folders import files_at


def read(path: Path, about: About) -> Examples:
    if path.suffix.lower() in ARRAYS and not path.is_dir():
        return from_array(load_array(path, about), about), []
    if not (files := files_at(path, tuple(about["preprocessing"]["endings"]))):
        other = "this script reads only image files, folders of them, .npy and .npz"
        raise Refusal("there are no images in it" if path.is_dir() else other)
    images, deep, floats = [], list[int](), list[int]()
    for at, (name, file) in enumerate(files.items()):
        try:
            values, is_float = prepared(file, about)
        except Exception as error:  # Decoders raise all manner of errors on a damaged file.
            raise Refusal(f"the image {name!r} cannot be read ({error})") from error
        images.append(values)
        if values.dtype != np.uint8:
            (floats if is_float else deep).append(at)
    return on_one_scale(images, deep, floats, about), list(files)


def on_one_scale(
    images: list[NDArray[Any]], deep: list[int], floats: list[int], about: About
) -> NDArray[Any]:
    """`deep` and `floats` are the places of the images of 16 bits or more, and of floats."""
    trained = about["preprocessing"]["pixel_range"]
    low, high = trained or (0, 255)
    peaks = [float(images[at].max()) for at in (deep + floats if trained else deep)]
    top = None if trained else 65535.0
    if peaks and (np.median(peaks) > 2 * high if trained else max(peaks) <= 65535 / 16):
        tops = (2.0**bits - 1 for bits in (8, 10, 12, 14, *range(16, 129)))
        top = next(each for each in tops if max(peaks) <= each)
        print(f"Note: Its pixels reach {max(peaks):g}, and were scaled from 0 to {top:g}.", file=sys.stderr)
    x, are_floats = np.empty((len(images), *about["shape"]), about["dtype"]), set(floats)
    for at, values in enumerate(images):
        own = 255.0 if values.dtype == np.uint8 else top
        if at in are_floats and not trained:
            own = 65535.0 if values.max() > 255 else 255.0 if values.max() > 1.5 else 1.0
        if own:
            share = values / np.float32(own)
            values = low + share * (high - low) if trained else np.rint(np.clip(share, 0, 1) * 255)
        x[at] = values
    return x


def prepared(file: Path, about: About) -> tuple[NDArray[Any], bool]:
    """Channels x height x width, as bytes or else as they are; and whether the file holds floats."""
    channels, height, width = about["shape"]
    named = {name.partition("_")[0] for name in about["channels"] if re.fullmatch(r"page\d+(_\w+)?", name)}
    pages = len(named) or (1 if channels in (1, 3) else channels)
    Image.init()
    if file.suffix.lower() in (".heic", ".heif", ".hif"):
        from pillow_heif import register_heif_opener  # Only these files need it.

        register_heif_opener()
    formats = [name for name in about["preprocessing"]["formats"] if name in Image.OPEN]
    with Image.open(file, formats=formats) as image, Image.open(file, formats=formats) as twin:
        tags = getattr(image, "tag_v2", {})  # PlanarConfiguration and BitsPerSample.
        if tags.get(284) == 2 and image.mode.startswith("RGB") and max(tags[258]) > 8:
            raise ValueError("it has 16-bit colours in separate planes")
        if pages > 1 and (getattr(image, "n_frames", 1) != pages or image.format in ("MPO", "PSD", "HEIF")):
            raise ValueError(f"the model takes {pages} pages")
        if image.format in ("JPEG", "MPO") and min(image.size) >= 4 * max(height, width):
            image.draft(None, (2 * max(height, width),) * 2)
        is_float, size, planes = image.mode == "F", image.size, []
        for page in range(pages):
            if page:
                image.seek(page)
                twin.seek(page)
            planes.append(page_of(image, twin, channels // pages, height, width))
            if page and (image.size != size or planes[-1].dtype != planes[0].dtype):
                raise ValueError("its pages differ in size or depth")
    return np.concatenate(planes), is_float


def page_of(image: Any, twin: Any, bands: int, height: int, width: int) -> NDArray[Any]:
    """`twin` is the same page, opened again."""
    layouts = [tile.args if isinstance(tile.args, tuple) else (tile.args,) for tile in image.tile]
    is_colour = image.format in ("PNG", "TIFF") and image.mode in ("RGB", "RGBA") and layouts
    is_deep_colour = is_colour and re.fullmatch("RGB[AX]?;16.", layouts[0][0])
    transparent = image.has_transparency_data
    if not (is_deep_colour or image.mode.startswith(("I", "F"))):
        image = upright(image)
        if transparent:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        return fitted(image.convert("L" if bands == 1 else "RGB"), height, width)

    values = np.atleast_3d(np.asarray(upright(image))).astype(np.float32)
    if is_deep_colour:  # Pillow keeps the high bytes. Told the other byte order, it keeps the low ones.
        other = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}
        swapped = [(first[:-1] + other[first[-1]], *rest) for first, *rest in layouts]
        twin.tile = [tile._replace(args=args) for tile, args in zip(twin.tile, swapped, strict=True)]
        values = values * 256 + np.asarray(upright(twin))
        alpha = values[..., 3:] / 65535.0 if image.mode == "RGBA" else np.float32(1)
        values = values[..., :3] * alpha + 65535.0 * (1 - alpha)
        values = values if bands == 3 else (values @ np.array([0.299, 0.587, 0.114], np.float32))[..., None]
    if not np.isfinite(values).all():
        raise ValueError("some pixels are missing or infinite")
    planes = [fitted(Image.fromarray(plane.copy()), height, width) for plane in values.transpose(2, 0, 1)]
    return np.broadcast_to(np.concatenate(planes), (bands, height, width))


def upright(image: Image.Image) -> Image.Image:
    has_exif = "exif" in image.info and image.format != "TIFF"  # Pillow turns a TIFF by itself.
    is_turned = has_exif and image.getexif().get(ExifTags.Base.Orientation) in range(2, 9)
    return ImageOps.exif_transpose(image) if is_turned else image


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
