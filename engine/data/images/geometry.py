"""The one size that all images get."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from asymmetry.engine.core.phrases import count
from asymmetry.engine.data.reading import Reading

NETWORK_SIDE, LARGEST_SIDE = 64, 224
"""What suits our own network, and what suits a pretrained one."""
MOST_PIXELS = 2 * 10**8
"""Of all the images together. More are scaled down, as far as NETWORK_SIDE."""
Size = tuple[int, int]
"""Height and width."""


def choose_size(sizes: NDArray[np.int32], images: int, reading: Reading) -> Size:
    """From the N x 2 `sizes` of some training images: their own if they share one, else a square."""
    if reading.schema:
        return reading.schema.shape[1], reading.schema.shape[2]
    if (sizes == sizes[0]).all():
        height, width = sizes[0].tolist()
    else:
        height = width = round(float(np.median(sizes.min(axis=1))))
    most = (
        NETWORK_SIDE
        if reading.for_network
        else min(LARGEST_SIDE, max(NETWORK_SIDE, math.isqrt(MOST_PIXELS // images)))
    )
    side = reading.guesses["image_size"] = reading.spec.image_size or min(most, max(height, width))
    scale = side / max(height, width)
    return max(1, round(height * scale)), max(1, round(width * scale))


def note_resizing(sizes: NDArray[np.int32], size: Size, reading: Reading) -> None:
    others = sizes[(sizes != size).any(axis=1)]
    if not len(others):
        return
    before = f"{others[0, 1]} × {others[0, 0]} pixels" if (others == others[0]).all() else "mixed sizes"
    cropped = (np.abs(others[:, 0] / others[:, 1] * size[1] - size[0]) > 1).any()
    reading.note(
        f"Scaled {count(len(others), 'image')} of {before} to {size[1]} × {size[0]}"
        + (", keeping the middle of those with other proportions." if cropped else ".")
        + ("" if reading.schema else ' Set "image_size" for another size.')
    )


def fitted(image: Image.Image, size: Size) -> Image.Image:
    """The middle of the image at this size. Cropping keeps angles true, which stretching would not."""
    height, width = size
    if image.size == (width, height):
        return image
    scale = min(image.width / width, image.height / height)
    left = max(0.0, (image.width - width * scale) / 2)
    top = max(0.0, (image.height - height * scale) / 2)
    box = (left, top, image.width - left, image.height - top)
    return image.resize((width, height), Image.Resampling.BILINEAR, box)


def channel_names(channels: int) -> tuple[str, ...]:
    named = {1: ("grey",), 3: ("red", "green", "blue")}
    return named.get(channels) or tuple(f"c{index}" for index in range(channels))


def full_scale(brightest: float) -> float:
    """The top of the sensor's range, for whole numbers: 4095 where the brightest pixel needs 12 bits."""
    return float(2 ** math.ceil(math.log2(max(brightest, 1) + 1)) - 1)
