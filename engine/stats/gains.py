"""The held-out loss that a learner saves by heeding a symmetry, with its interval and p-value."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.stats.contrast import Contrast
from asymmetry.engine.stats.costs import losses, mean_and_error, smoothed_log_probs

SHARED_FOLDS = math.sqrt(2)
"""In cross-validation each pair of examples counts twice, as each helps to predict the other. Where there is
nothing to learn, that doubles the variance."""
STEPS = np.geomspace(0.01, 10, 24)


@dataclass(frozen=True)
class Gain:
    cost: float
    low: float
    high: float
    """With `low`, a 95% interval."""
    p_value: float


@dataclass(frozen=True)
class Gains:
    """Of each example."""

    saved: Floats
    scores: Floats | None = None
    """The loss saved by a small step towards the learner's correction, for each unit of the step. The
    correction's noise would drown a weak dependence if it were taken whole. None for two separate fits."""
    most: Floats | None = None
    """No correction can save more."""

    def within(self, rows: NDArray[np.bool_], groups: Codes) -> Gain:
        """What these examples save, spread over all. The examples of one group count as one observation."""
        share, freedom = float(rows.mean()), max(1, len(np.unique(groups[rows])) - 1)
        cost, reach = share * float(self.saved[rows].mean()), float(stdtrit(freedom, 0.975))
        mean, error = mean_and_error((self.saved if self.scores is None else self.scores)[rows], groups[rows])
        z = mean / (error := error + 1e-9)
        p_value, ends = float(stdtr(freedom, -z / SHARED_FOLDS)), (z - SHARED_FOLDS * reach, z + reach)
        if self.scores is None or self.most is None:
            return Gain(cost, share * error * ends[0], max(cost, share * error * ends[1]), p_value)
        # A gain grows as the square of its score. Where none is clear, the loss's curvature gives the scale.
        cost = max(0.0, cost)
        unit = (
            cost / z**2
            if z > reach and cost
            else share * error**2 / (2 * max(1.0, float(self.scores[rows].var())))
        )
        low, high = (unit * max(0.0, each) ** 2 for each in ends)
        most, spread = mean_and_error(self.most[rows], groups[rows])
        return Gain(cost, min(low, cost), max(cost, min(high, share * (most + reach * spread))), p_value)


def gains_of(contrast: Contrast, labels: Codes) -> list[Gains]:
    """For each learner, the model's own first."""
    ignoring, before = smoothed_log_probs(contrast.ignoring), losses(contrast.ignoring, labels)
    if contrast.orbits is None:
        return [Gains(before - losses(contrast.heeding, labels))]
    # The view can tell no more about the label than is unknown of either.
    most = min(before, contrast.orbits.doubt, key=np.sum)
    shares, every, learners = np.exp(ignoring), np.arange(len(labels)), []
    for change in contrast.changes:
        centred = change - (shares * change).sum(axis=1, keepdims=True)
        scaled = centred / (math.sqrt((shares * centred**2).sum(axis=1).mean()) + 1e-9)
        tried = (before - losses(contrast.ignoring + step * scaled, labels) for step in (0, *STEPS))
        learners.append(Gains(max(tried, key=np.sum), scaled[every, labels], most))
    return learners
