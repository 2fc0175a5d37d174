"""Examples made small, to be shown."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.sound.spectra import decibels

LONGEST_SIDE, MOST_CHANNELS, MOST_STEPS = 96, 6, 600
BANDS, FRAMES, SHOWN_DECIBELS = 56, 168, 70


def is_picture(example: NDArray[Any]) -> bool:
    """An image, or a spectrogram, which unlike a series is made of bytes."""
    return example.ndim == 3 or example.dtype == np.uint8


def spectrogram(sound: NDArray[Any], rate: float, peak: float | None = None) -> NDArray[np.uint8]:
    """Bands x frames, the highest band first. A sine of the amplitude `peak`, or of its own, is 255."""
    levels = decibels(sound[0] / (peak or np.abs(sound).max() or 1), rate, BANDS, FRAMES)
    return np.asarray(255 * (1 + levels[::-1] / SHOWN_DECIBELS).clip(0, 1), np.uint8)


def as_rgb(image: NDArray[Any]) -> NDArray[np.uint8]:
    """Height x width x 3. Three or four channels are colours, two red and green, and more their mean."""
    if image.ndim == 2:
        from matplotlib import colormaps  # Only a spectrogram needs it.

        return np.ascontiguousarray(colormaps["magma"](image, bytes=True)[:, :, :3])
    pixels = image if image.dtype == np.uint8 else np.nan_to_num(image).clip(0, 1) * 255
    if len(pixels) == 2:
        pixels = np.concatenate([pixels, np.zeros_like(pixels[:1])])
    elif len(pixels) not in (3, 4):
        pixels = pixels.mean(axis=0, keepdims=True).repeat(3, axis=0)
    return np.ascontiguousarray(pixels[:3].transpose(1, 2, 0).round(), dtype=np.uint8)


def shrunk(example: NDArray[Any], schema: Schema) -> NDArray[Any]:
    """With as much as a thumbnail shows. A table's row stays whole."""
    if schema.modality.drawn_as == "rows":
        return example
    if schema.modality.is_audible and schema.rate:
        return spectrogram(example, schema.rate)
    if schema.modality.drawn_as == "curves":
        return example[:MOST_CHANNELS, :: math.ceil(example.shape[1] / MOST_STEPS)]
    picture = Image.fromarray(as_rgb(example))
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return np.asarray(picture).transpose(2, 0, 1)


def curve_heights(series: NDArray[Any], scale: NDArray[Any] | None = None) -> NDArray[np.float64]:
    """From 0 at the top to 1 at the bottom, within the range of `scale` or else of all its own channels."""
    values, span = (
        np.nan_to_num(each.astype(np.float64), posinf=0, neginf=0)
        for each in (series, series if scale is None else scale)
    )
    return np.asarray(1 - (values - span.min()) / (np.ptp(span) or 1))
