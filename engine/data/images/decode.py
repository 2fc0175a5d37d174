"""One image file to pixels."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from asymmetry.engine.data import limits
from asymmetry.engine.data.images.geometry import Size, fitted

# Pillow goes by content, not by name, and hands some other formats to outside programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_GREY_MODES = ("1", "L", "LA", "La")
_QUARTER_TURNS = (5, 6, 7, 8)


@dataclass(frozen=True, slots=True)
class Look:
    """What an image's header says."""

    size: Size
    """Once upright."""
    colour: bool
    deep: bool
    """More than eight bits of grey."""
    transparent: bool
    turned: bool
    frames: bool


def open_image(raw: bytes) -> tuple[Image.Image, Look]:
    image = Image.open(io.BytesIO(raw), formats=_FORMATS)
    if image.width * image.height > limits.MOST_IMAGE_PIXELS:
        raise ValueError(f"it has more than {limits.MOST_IMAGE_PIXELS:,} pixels, the limit")
    # Asking a PNG for EXIF that it lacks decodes it whole. Pillow turns a TIFF by itself.
    has_exif = "exif" in image.info and image.format != "TIFF"
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1) if has_exif else 1
    deep = image.mode.startswith(("I", "F"))
    return image, Look(
        image.size if orientation in _QUARTER_TURNS else (image.height, image.width),
        colour=not (deep or image.mode in _GREY_MODES or _has_grey_palette(image)),
        deep=deep,
        transparent=not deep and image.has_transparency_data,
        turned=orientation in range(2, 9),
        frames=image.format != "MPO" and bool(getattr(image, "is_animated", False)),
    )


def pixels(image: Image.Image, look: Look, channels: int, size: Size) -> NDArray[Any]:
    """Channels x height x width, upright: uint8, or for a deep image one channel of its values as float32."""
    if image.format in ("JPEG", "MPO") and min(image.size) >= 4 * max(size):
        image.draft(
            None, (2 * max(size), 2 * max(size))
        )  # JPEG decodes far faster at a fraction of its size.
    if look.turned:
        image = ImageOps.exif_transpose(image)
    if look.deep:
        values = np.asarray(image).astype(np.float32)
        if not np.isfinite(values).all():
            raise ValueError("some pixels are missing or infinite")
        return np.asarray(fitted(Image.fromarray(values), size))[None]
    if look.transparent:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    mode = "L" if channels == 1 else "RGB"
    values = np.asarray(fitted(image if image.mode == mode else image.convert(mode), size))
    return values[None] if channels == 1 else values.transpose(2, 0, 1)


def _has_grey_palette(image: Image.Image) -> bool:
    palette = image.getpalette() if image.mode in ("P", "PA") else None
    return palette is not None and palette[0::3] == palette[1::3] == palette[2::3]
