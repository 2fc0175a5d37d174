"""A short vector for each example, in which a copy stays close through noise, compression and light."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from asymmetry.engine.data.schema import Schema

Sketcher = Callable[[Tensor], Tensor]

VALUES, FEWEST_STEPS, MOST_STEPS = 256, 8, 48
FLAT = 0.01
"""An image with less contrast than this is blank, and its noise must not be amplified."""
MISSING = 1e-3
"""Beside the median, so that a gap neither equals a value nor sets its row apart."""


def sketcher(schema: Schema, sample: Tensor) -> Sketcher:
    """`sample` holds some examples, as the sketcher will get them. Equal examples get equal sketches."""
    if schema.modality.has_pixels:
        return _thumbnails
    if schema.modality.is_audible:
        return _spectra
    values = sample.transpose(0, 1).flatten(1)
    centre = values.nanmedian(dim=1).values.nan_to_num()
    # Nor may the scale follow one wild value, or vanish in a column that is mostly zero.
    deviations = (values - centre[:, None]).abs()
    scale = deviations.where(deviations > 0, torch.nan).nanmedian(dim=1).values.nan_to_num(1.0)
    if schema.modality.has_columns:
        return lambda x: ((x - centre) / scale).nan_to_num(MISSING).asinh()
    steps = min(schema.shape[1], MOST_STEPS, max(FEWEST_STEPS, VALUES // schema.shape[0]))
    return lambda x: functional.adaptive_avg_pool1d((x - centre[:, None]) / scale[:, None], steps).flatten(1)


def _spectra(x: Tensor) -> Tensor:
    """A coarse spectrogram at any loudness, since an average of samples is next to nothing."""
    side = math.isqrt(VALUES)
    frames = x[:, 0, : x.shape[2] // side * side].reshape(len(x), side, -1)
    spectra = torch.fft.rfft(frames).abs().square()
    edges = (
        torch.logspace(0, math.log10(spectra.shape[2]), side + 1)
        .sub(1)
        .ceil()
        .long()
        .clamp(max=spectra.shape[2] - 1)
    )
    sizes = spectra.cumsum(dim=2)[:, :, edges].diff(dim=2).clamp(min=0).flatten(1) ** 0.25
    return side * functional.normalize(sizes, dim=1)


def _thumbnails(x: Tensor) -> Tensor:
    """At one brightness and contrast. Those two count a little, to tell blank images apart."""
    side = max(FEWEST_STEPS, math.isqrt(VALUES // x.shape[1]))
    small = functional.adaptive_avg_pool2d(x, (min(side, x.shape[2]), min(side, x.shape[3]))).flatten(1)
    mean, contrast = small.mean(dim=1, keepdim=True), small.std(dim=1, keepdim=True, correction=0)
    return torch.cat([(small - mean) / contrast.clamp(min=FLAT), mean, contrast], dim=1)
