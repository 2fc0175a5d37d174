"""The series kernels as compiled loops, for the CPU. They give what `series.py` computes with torch, but
keep one kernel's responses in the cache, where torch writes them all out once for each operation."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

Singles = NDArray[np.float32]

LANES = 32
"""Loops run over a multiple of this, since the compiler does any remainder one value at a time."""
ONE, FAR_BELOW = np.float32(1), np.float32(-1e30)

Loop = TypeVar("Loop", bound=Callable[..., Any])


def compiled(loop: Loop) -> Loop:
    return cast(
        Loop, njit(nogil=True, cache=True, fastmath=True, error_model="numpy", forceinline=True)(loop)
    )


def by_rows(loop: Callable[..., None], series: Singles, width: int, threads: int, *settings: Any) -> Singles:
    """Shares the examples out among threads. Numba's own would clash with those of torch."""
    features = np.empty((len(series), width), np.float32)
    parts = zip(np.array_split(series, threads), np.array_split(features, threads), strict=True)
    with ThreadPoolExecutor(max(1, threads - 1)) as pool:
        own, *others = parts
        jobs = [pool.submit(loop, *each, *settings) for each in others]
        loop(*own, *settings)
        for job in jobs:
            job.result()
    return features


@compiled
def _whole_lanes(steps: int) -> int:
    return (steps + LANES - 1) // LANES * LANES


@compiled
def _convolve(padded: Singles, weight: Singles, dilation: int, responses: Singles) -> None:
    responses.fill(0)
    for channel in range(len(weight)):
        w, x, d = weight[channel], padded[channel], dilation
        if w[0] == 0:  # A kernel has either all the taps of a channel, or none.
            continue
        w0, w1, w2, w3, w4, w5, w6, w7, w8 = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8]
        x1, x2, x3, x4 = x[d:], x[2 * d :], x[3 * d :], x[4 * d :]
        x5, x6, x7, x8 = x[5 * d :], x[6 * d :], x[7 * d :], x[8 * d :]
        for t in range(len(responses)):
            responses[t] += (
                (w0 * x[t] + w1 * x1[t] + w2 * x2[t])
                + (w3 * x3[t] + w4 * x4[t] + w5 * x5[t])
                + (w6 * x6[t] + w7 * x7[t] + w8 * x8[t])
            )


@compiled
def _pad(example: Singles, padded: Singles, edge: int) -> None:
    """An assignment to a slice would take seconds to compile."""
    for channel in range(len(example)):
        for t in range(example.shape[1]):
            padded[channel, edge + t] = example[channel, t]


@compiled
def _mean_above(responses: Singles, steps: int, threshold: np.float32) -> float:
    """Of the first `steps`. All the others are far below."""
    total = np.float32(0)
    for t in range(len(responses)):
        total += min(max(responses[t] - threshold, -ONE), ONE)
    return float(total + (len(responses) - steps)) / steps


@compiled
def shares(series: Singles, features: Singles, weight: Singles, thresholds: Singles, dilation: int) -> None:
    steps, edge, (kernels, count) = series.shape[2], 4 * dilation, thresholds.shape
    skipped = edge if 2 * edge < steps else 0
    inner = steps - 2 * skipped
    padded = np.zeros((series.shape[1], _whole_lanes(steps) + 2 * edge), np.float32)
    responses = np.zeros(_whole_lanes(steps) + LANES, np.float32)
    whole, middle = responses[: _whole_lanes(steps)], responses[skipped : skipped + _whole_lanes(inner)]
    for example in range(len(series)):
        _pad(series[example], padded, edge)
        for kernel in range(kernels):
            _convolve(padded, weight[kernel], dilation, whole)
            whole[steps:].fill(FAR_BELOW)
            for at in range((count + 1) // 2):
                features[example, at * kernels + kernel] = _mean_above(whole, steps, thresholds[kernel, at])
            middle[inner:].fill(FAR_BELOW)
            for at in range((count + 1) // 2, count):
                features[example, at * kernels + kernel] = _mean_above(middle, inner, thresholds[kernel, at])


@compiled
def _total_gap(upper: Singles, lower: Singles) -> np.float32:
    total = np.float32(0)
    for t in range(len(upper)):
        total += min(upper[t] - lower[t], ONE)
    return total


@compiled
def margins(series: Singles, features: Singles, weight: Singles, rivals: int, dilation: int) -> None:
    steps, edge, lanes = series.shape[2], 4 * dilation, _whole_lanes(series.shape[2])
    padded = np.zeros((series.shape[1], lanes + 2 * edge), np.float32)
    responses = np.zeros((rivals, lanes), np.float32)
    # A row for each rival so far. Updated in place, they would compile to masked stores, which are slow.
    highest = np.full((rivals + 1, lanes), FAR_BELOW, np.float32)
    lowest = np.full((rivals + 1, lanes), -FAR_BELOW, np.float32)
    for example in range(len(series)):
        _pad(series[example], padded, edge)
        for first in range(0, len(weight), rivals):
            for rival in range(rivals):
                own = responses[rival]
                _convolve(padded, weight[first + rival], dilation, own)
                own[steps:].fill(0)
                for t in range(lanes):
                    highest[rival + 1, t] = max(highest[rival, t], own[t])
                for t in range(lanes):
                    lowest[rival + 1, t] = min(lowest[rival, t], own[t])
            for rival in range(rivals):
                own, at = responses[rival], first + rival
                features[example, at] = _total_gap(highest[rivals], own) / steps
                features[example, len(weight) + at] = _total_gap(own, lowest[rivals]) / steps
