"""Fixed features of series, after Dempster and others: MiniRocket and MultiRocket, and QUANT."""

from collections.abc import Mapping
from functools import partial
from itertools import combinations

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.learners.features.featurizer import Calibrated, in_chunks
from asymmetry.engine.symmetries.geometry import TINY

TAPS, DILATIONS = 9, 10
SHARPNESS = 16
"""A threshold is a ramp of two deviations over this, so that rounding cannot flip a feature."""
VALUES_IN_CACHE = 2**19
MOST_INTERVALS, MOST_QUANTILES, FEWEST_STEPS = 16, 10, 2


class DilatedKernels(Calibrated):
    """How much of the time each of many zero-sum kernels is above a threshold, on a series and on its
    differences. Each kernel adds up a random set of channels."""

    @classmethod
    def calibration(
        cls, x: Tensor, schema: Schema, size: int, generator: torch.Generator
    ) -> dict[str, Tensor]:
        patterns = torch.tensor(
            [[3.0 * (tap in peaks) - 1 for tap in range(TAPS)] for peaks in combinations(range(TAPS), 3)]
        )
        scale = x.std(dim=(0, 2), keepdim=True, correction=0)
        tensors = {
            "centre": x.mean(dim=(0, 2), keepdim=True),
            "scale": scale.maximum(1e-3 * x.abs().mean()) + TINY,
        }
        groups = _groups((x - tensors["centre"]) / tensors["scale"])
        kernels, channels = len(patterns), x.shape[1]
        thresholds = max(2, round(size / len(groups) / kernels))
        for at, (series, dilation) in enumerate(groups):
            # From one channel to nine, evenly in the logarithm.
            counts = min(TAPS, channels) ** torch.rand(kernels, 1, generator=generator)
            mixed = torch.rand(kernels, channels, generator=generator).argsort(dim=1) < counts.round()
            weight = patterns[:, None] * mixed[:, :, None]
            responses = _convolved(series, weight, dilation)
            gain = SHARPNESS / responses.square().mean(dim=(0, 2)).sqrt().clamp(min=1e-3)[:, None]
            examples, steps = (
                torch.randint(most, (kernels, thresholds), generator=generator)
                for most in responses.shape[::2]
            )
            tensors[f"weight{at}"] = weight * gain[:, :, None]
            tensors[f"thresholds{at}"] = responses[examples, torch.arange(kernels)[:, None], steps] * gain
        return tensors

    def __call__(self, views: Tensor) -> Tensor:
        return kernel_shares(views, self.tensors)


def kernel_shares(views: Tensor, tensors: Mapping[str, Tensor]) -> Tensor:
    groups = _groups((views - tensors["centre"]) / tensors["scale"])
    rows = VALUES_IN_CACHE // (len(tensors["weight0"]) * views.shape[2])
    return torch.cat(
        [
            in_chunks(
                partial(_shares, tensors[f"weight{at}"], tensors[f"thresholds{at}"], dilation), series, rows
            )
            for at, (series, dilation) in enumerate(groups)
        ],
        dim=1,
    )


def _shares(weight: Tensor, thresholds: Tensor, dilation: int, series: Tensor) -> Tensor:
    responses, edge = _convolved(series, weight, dilation), TAPS // 2 * dilation
    # The padding tells where in the series a shape lies. Half of the features leave it out.
    spans = responses, responses[:, :, edge:-edge] if 2 * edge < responses.shape[2] else responses
    halves = thresholds.T[:, None, :, None].chunk(2)
    shares = [
        in_chunks(partial(_share_above, span), half, 1) for span, half in zip(spans, halves, strict=True)
    ]
    return torch.cat(shares).transpose(0, 1).flatten(1)


def _share_above(responses: Tensor, thresholds: Tensor) -> Tensor:
    return (responses - thresholds).clamp_(-1, 1).mean(dim=3)


def _groups(x: Tensor) -> list[tuple[Tensor, int]]:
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
    """Quantiles of a series and of its differences, over ever shorter intervals. Unlike the kernels, they see
    its level, and when things happen."""

    @classmethod
    def calibration(
        cls, x: Tensor, schema: Schema, size: int, generator: torch.Generator
    ) -> dict[str, Tensor]:
        return {"kept": torch.randperm(_quantiles(x[:1]).shape[1], generator=generator)[:size].sort().values}

    def __call__(self, views: Tensor) -> Tensor:
        return _quantiles(views).index_select(1, self.tensors["kept"])


def _quantiles(x: Tensor) -> Tensor:
    features = []
    for series in (x, _differences(x), _differences(_differences(x))):
        width = series.shape[2]
        while width >= max(FEWEST_STEPS, series.shape[2] // MOST_INTERVALS):
            intervals = series.unfold(2, width, width // 2)
            places = torch.linspace(0, width - 1, min(MOST_QUANTILES, 2 + width // 4), device=x.device).long()
            quantiles = intervals.sort(dim=3).values.index_select(3, places)
            centred = torch.arange(len(places), device=x.device) % 2 * intervals.mean(dim=3, keepdim=True)
            features.append((quantiles - centred).flatten(1))
            width //= 2
    return torch.cat(features, dim=1)
