"""P(y = 1 | h) in each environment: the curves of an invariant model lie on one another."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from asymmetry.engine.stats.arrays import Floats

MOST_BINS, EXAMPLES_FOR_A_BIN, FEWEST_IN_A_BIN = 12, 60, 10


def output_and_outcome(outputs: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """With two classes, h is the log odds of the second. With more, h is the log odds of the likeliest, and
    y is whether that is right."""
    if outputs.shape[1] == 2:
        return outputs[:, 1] - outputs[:, 0], truth
    best = log_softmax(outputs, axis=1).max(axis=1).clip(max=-1e-7)
    return best - np.log(-np.expm1(best)), (outputs.argmax(axis=1) == truth).astype(np.float64)


def curves_of(parts: Sequence[tuple[Floats, Floats] | None]) -> list[tuple[list[float], list[float]]]:
    """From each environment's h and y. All share their bins, so that their points can be compared."""
    present = [part[0] for part in parts if part]
    if not present:
        return []
    bins = int(np.clip(np.median([len(h) for h in present]) // EXAMPLES_FOR_A_BIN, 3, MOST_BINS))
    cuts = np.unique(np.quantile(np.concatenate(present), np.arange(1, bins) / bins))
    curves = []
    for part in parts:
        h, y = part or (np.zeros(0), np.zeros(0))
        places = np.searchsorted(cuts, h)
        filled = np.flatnonzero(np.bincount(places) >= FEWEST_IN_A_BIN)
        curves.append(([h[places == at].mean() for at in filled], [y[places == at].mean() for at in filled]))
    return curves
