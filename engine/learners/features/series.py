"""Fixed features of series, after Dempster and others: MiniRocket, Hydra and QUANT."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.learners.features.featurizer import Calibrated
from asymmetry.engine.symmetries.geometry import TINY

TAPS, DILATIONS = 9, 10
PATTERNS = torch.tensor(
    [[3.0 * (tap in peaks) - 1 for tap in range(TAPS)] for peaks in combinations(range(TAPS), 3)]
)
SHARPNESS = 16
"""A threshold is a ramp of two deviations over this, so that rounding cannot flip a feature."""
RIVALS = 7
RESPONSES = 1024
"""So many, at random places, set a kernel's gain and thresholds."""
VALUES_FOR_A_THREAD = 2**12
MOST_INTERVALS, MOST_QUANTILES, FEWEST_STEPS = 16, 10, 2


class DilatedKernels(Calibrated):
    """How much of the time each of many zero-sum kernels is above a threshold, on a series and on its
    differences. Each kernel adds up a random set of channels."""

    @classmethod
    def calibration(
        cls, x: Tensor, schema: Schema, size: int, generator: torch.Generator
    ) -> dict[str, Tensor]:
        tensors = _standardising(x)
        groups = _groups(x, tensors)
        thresholds = max(2, round(size / len(groups) / len(PATTERNS)))
        for at, (series, dilation) in enumerate(groups):
            tensors[f"weight{at}"], responses = _kernels(PATTERNS, series, dilation, generator)
            chosen = torch.randint(RESPONSES, (len(PATTERNS), thresholds), generator=generator)
            tensors[f"thresholds{at}"] = responses.gather(1, chosen)
        return tensors

    def __call__(self, views: Tensor) -> Tensor:
        return kernel_shares(views, self.tensors)


class CompetingKernels(Calibrated):
    """How much of the time each of such kernels is the highest among a few rivals, and the lowest."""

    @classmethod
    def calibration(
        cls, x: Tensor, schema: Schema, size: int, generator: torch.Generator
    ) -> dict[str, Tensor]:
        tensors = _standardising(x)
        groups = _groups(x, tensors)
        kernels = RIVALS * max(1, round(size / len(groups) / RIVALS / 2))
        for at, (series, dilation) in enumerate(groups):
            patterns = PATTERNS[torch.randperm(len(PATTERNS), generator=generator)[:kernels]]
            tensors[f"weight{at}"], _ = _kernels(patterns, series, dilation, generator)
        return tensors

    def __call__(self, views: Tensor) -> Tensor:
        groups = enumerate(_groups(views, self.tensors))
        margins = [
            _margins(series, self.tensors[f"weight{at}"], dilation) for at, (series, dilation) in groups
        ]
        # The root evens out rare and common wins. The constant keeps it from magnifying rounding.
        return (1 - torch.cat(margins, dim=1) + 1e-2).sqrt()


def kernel_shares(views: Tensor, tensors: Mapping[str, Tensor]) -> Tensor:
    shares = [
        _shares(series, tensors[f"weight{at}"], tensors[f"thresholds{at}"], dilation)
        for at, (series, dilation) in enumerate(_groups(views, tensors))
    ]
    return torch.cat(shares, dim=1)


def _standardising(x: Tensor) -> dict[str, Tensor]:
    scale = x.std(dim=(0, 2), keepdim=True, correction=0)
    return {"centre": x.mean(dim=(0, 2), keepdim=True), "scale": scale.maximum(1e-3 * x.abs().mean()) + TINY}


def _kernels(
    patterns: Tensor, series: Tensor, dilation: int, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Their weights, and some responses of each to these series."""
    kernels, channels = len(patterns), series.shape[1]
    # From one channel to nine, evenly in the logarithm.
    counts = min(TAPS, channels) ** torch.rand(kernels, 1, generator=generator)
    mixed = torch.rand(kernels, channels, generator=generator).argsort(dim=1) < counts.round()
    weight = patterns[:, None] * mixed[:, :, None]
    examples, steps = (torch.randint(most, (RESPONSES, 1), generator=generator) for most in series.shape[::2])
    places = steps + dilation * (torch.arange(TAPS) - TAPS // 2)
    inside = places.clamp(0, series.shape[2] - 1)
    responses = torch.einsum(
        "rtc,kct->kr", series[examples, :, inside] * (places == inside)[:, :, None], weight
    )
    gain = SHARPNESS / responses.square().mean(dim=1, keepdim=True).sqrt().clamp(min=1e-3)
    return weight * gain[:, :, None], responses * gain


def _is_fused(series: Tensor) -> bool:
    """A GPU, an exported program and a gradient need torch's own operations."""
    return series.device.type == "cpu" and not (torch.compiler.is_exporting() or series.requires_grad)


def _fused(loop: str, series: Tensor, width: int, *settings: Any) -> Tensor:
    from asymmetry.engine.learners.features import fused  # Numba is slow to import.

    threads = min(torch.get_num_threads(), 1 + series.numel() // VALUES_FOR_A_THREAD)
    values = series.contiguous().numpy()
    return torch.from_numpy(fused.by_rows(getattr(fused, loop), values, width, threads, *settings))


def _margins(series: Tensor, weight: Tensor, dilation: int) -> Tensor:
    """How far each kernel lies below the highest of its rivals, and above the lowest, up to 1. A near tie
    thus counts in part, so that rounding cannot flip a feature."""
    if _is_fused(series):
        return _fused("margins", series, 2 * len(weight), weight.numpy(), RIVALS, dilation)
    rivals = torch.unflatten(_convolved(series, weight, dilation), 1, (-1, RIVALS))
    below = (rivals.amax(dim=2, keepdim=True) - rivals).clamp_(max=1).mean(dim=3)
    above = (rivals - rivals.amin(dim=2, keepdim=True)).clamp_(max=1).mean(dim=3)
    return torch.cat([below, above], dim=1).flatten(1)


def _shares(series: Tensor, weight: Tensor, thresholds: Tensor, dilation: int) -> Tensor:
    if _is_fused(series):
        return _fused("shares", series, thresholds.numel(), weight.numpy(), thresholds.numpy(), dilation)
    responses, edge = _convolved(series, weight, dilation), TAPS // 2 * dilation
    # The padding tells where in the series a shape lies. Half of the features leave it out.
    spans = responses, responses[:, :, edge:-edge] if 2 * edge < responses.shape[2] else responses
    halves = zip(spans, thresholds.T[:, None, :, None].chunk(2), strict=True)
    shares = [(span - half).clamp_(-1, 1).mean(dim=3) for span, half in halves]
    return torch.cat(shares).transpose(0, 1).flatten(1)


def _groups(views: Tensor, tensors: Mapping[str, Tensor]) -> list[tuple[Tensor, int]]:
    x = (views - tensors["centre"]) / tensors["scale"]
    return [
        (series, dilation)
        for series in (x, _differences(x))
        for dilation in sorted(
            {
                int(each)
                for each in np.geomspace(1, max(1, (series.shape[2] - 1) / (TAPS - 1)), DILATIONS) + 1e-9
            }
        )
    ]


def _convolved(series: Tensor, weight: Tensor, dilation: int) -> Tensor:
    return functional.conv1d(series, weight, dilation=dilation, padding=TAPS // 2 * dilation)


def _differences(x: Tensor) -> Tensor:
    return x[:, :, 1:] - x[:, :, :-1] if x.shape[2] > FEWEST_STEPS else x


class IntervalQuantiles(Calibrated):
    """Quantiles of a series, of its differences and of its spectrum, over ever shorter intervals. Unlike the
    kernels, they see its level, and when things happen."""

    @classmethod
    def calibration(
        cls, x: Tensor, schema: Schema, size: int, generator: torch.Generator
    ) -> dict[str, Tensor]:
        return {"kept": torch.randperm(_quantiles(x[:1]).shape[1], generator=generator)[:size].sort().values}

    def __call__(self, views: Tensor) -> Tensor:
        return _quantiles(views).index_select(1, self.tensors["kept"])


def _quantiles(x: Tensor) -> Tensor:
    features, powers = [], torch.view_as_real(torch.fft.rfft(x)).square().sum(dim=3)
    spectrum = (powers + 1e-4 * powers.mean(dim=2, keepdim=True)) ** 0.25
    for series in (x, _differences(x), _differences(_differences(x)), spectrum):
        width = series.shape[2]
        while width >= max(FEWEST_STEPS, series.shape[2] // MOST_INTERVALS):
            intervals = series.unfold(2, width, width // 2)
            places = torch.linspace(0, width - 1, min(MOST_QUANTILES, 2 + width // 4), device=x.device).long()
            quantiles = _sorted(intervals).index_select(3, places)
            centred = torch.arange(len(places), device=x.device) % 2 * intervals.mean(dim=3, keepdim=True)
            features.append((quantiles - centred).flatten(1))
            width //= 2
    return torch.cat(features, dim=1)


def _sorted(values: Tensor) -> Tensor:
    """NumPy's vectorised sort is many times as fast as torch's."""
    return torch.from_numpy(np.sort(values.numpy())) if _is_fused(values) else values.sort().values
