"""Series that share a stretch, as windows cut from one recording do."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from asymmetry.engine.copies.closeness import NO_PAIRS
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.split import Indices
from asymmetry.engine.data.tensors import VALUES_IN_A_BATCH

Series = NDArray[np.float32]
Hashes = NDArray[np.uint64]

SHORTEST, SHORTEST_RESCALED = 8, 24
"""Steps that must be shared, as they are or after each window was standardised by itself."""
FEWEST_TURNS = 6
"""Flat stretches, ramps and single pulses are alike in unrelated series."""
MISFIT = 1e-3
"""As a share of the roughness: smooth curves, such as two sines, fit closely by chance."""
TRIED = 4
"""Of the series that seem to begin within one, so many are checked."""


def overlaps(x: Series, cancel: CancelToken) -> Indices:
    """Pairs of a series and one that begins within it, and agrees with it to its end."""
    found = [NO_PAIRS]
    for code, length in ((_bits, SHORTEST), (_directions, SHORTEST_RESCALED)):
        if x.shape[2] > length:
            for first, second, offset in _candidates(x, code, length, cancel):
                agree = _agree(x[first, :, offset:], x[second, :, :-offset], exactly=code is _bits)
                found.append(np.column_stack([first[agree], second[agree]]))
    return np.concatenate(found)


def _bits(x: Series) -> NDArray[np.uint32]:
    return (x + 0).view(np.uint32)


def _directions(x: Series) -> NDArray[np.uint32]:
    """Whether each value is above the one and the two before it, which no gain or offset changes."""
    return ((x[..., 2:] > x[..., 1:-1]) + 2 * (x[..., 2:] > x[..., :-2])).astype(np.uint32)


def _candidates(
    x: Series, code: Callable[[Series], NDArray[np.uint32]], length: int, cancel: CancelToken
) -> Iterator[tuple[Indices, Indices, int]]:
    """Every stretch is looked up among the beginnings of all series, by its hash."""
    span, rng = code(x[:1, :, :length]).shape[2], np.random.default_rng(0)
    by_channel, by_step = (rng.integers(2**63, size=size, dtype=np.uint64) | 1 for size in (x.shape[1], span))

    def hashes(part: Series) -> Hashes:
        steps = np.einsum("nct,c->nt", code(part).astype(np.uint64), by_channel)
        hashed: Hashes = sliding_window_view(steps, span, axis=1) @ by_step
        return hashed

    beginnings, owners = np.unique(hashes(x[:, :, :length])[:, 0], return_index=True)
    at_once = max(1, VALUES_IN_A_BATCH // x[0].size)
    for start in range(0, len(x), at_once):
        cancel.check()
        stretches = hashes(x[start : start + at_once])[:, 1:]
        places = np.searchsorted(beginnings, stretches).clip(max=len(beginnings) - 1)
        is_hit = beginnings[places] == stretches
        is_hit &= owners[places] != start + np.arange(len(places))[:, None]
        is_hit &= is_hit.cumsum(axis=1) <= TRIED
        for offset in np.flatnonzero(is_hit.any(axis=0)):
            rows = np.flatnonzero(is_hit[:, offset])
            yield start + rows, owners[places[rows, offset]], int(offset) + 1


def _agree(end: Series, beginning: Series, *, exactly: bool) -> NDArray[np.bool_]:
    steps = np.sign(np.diff(end, axis=2))
    turns = np.count_nonzero(steps[..., 1:] * steps[..., :-1] < 0, axis=(1, 2))
    if exactly:
        values = 1 + np.count_nonzero(np.diff(np.sort(end.reshape(len(end), -1)), axis=1), axis=1)
        # Few distinct values agree by chance, unless they turn often.
        is_telling = (values >= SHORTEST) | (turns >= SHORTEST_RESCALED)
        return np.asarray((end == beginning).all(axis=(1, 2)) & is_telling)
    standard = _standardised(end)
    misfit = np.abs(standard - _standardised(beginning)).mean(axis=(1, 2))
    roughness = np.abs(np.diff(standard, 4, axis=2)).mean(axis=(1, 2))
    return np.asarray((misfit < MISFIT * roughness) & (turns >= FEWEST_TURNS))


def _standardised(x: Series) -> NDArray[np.float64]:
    centred = x - x.mean(axis=2, keepdims=True, dtype=np.float64)
    return np.asarray(centred / centred.std(axis=2, keepdims=True).clip(min=1e-30))
