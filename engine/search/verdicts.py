"""From held-out losses to a verdict on one symmetry."""

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Z_95 = 1.96
ABSENT_FACTOR = 10
MARGIN = 2


def tolerance_for(tolerance: float, occurrence: float | None) -> float:
    """Where the variation is all there, a cost contradicts the invariance. Where it is absent, the data
    cannot object, and a cost mostly means that the invariant network has more to learn."""
    return tolerance if occurrence is None else tolerance * (1 + (ABSENT_FACTOR - 1) * (1 - occurrence) ** 2)


def mean_with_interval(
    differences: NDArray[np.float64], groups: NDArray[np.int64]
) -> tuple[float, float, float]:
    """The mean and its 95% interval. The examples of one group count as one observation."""
    mean = float(differences.mean())
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], weights=differences - mean)
    if len(totals) < 2:
        return mean, mean - (spread := float(np.abs(differences).max())), mean + spread
    error = math.sqrt(float((totals**2).sum()) * len(totals) / (len(totals) - 1)) / len(differences)
    return mean, mean - Z_95 * error, mean + Z_95 * error


def verdict_on(
    has_edge: bool, low: float, high: float, tolerance: float
) -> Literal["depends", "invariant", "unclear"]:
    """The search's choice stands unless the interval reaches well to the other side of the tolerance."""
    if has_edge:
        return "depends" if low > tolerance / MARGIN else "unclear"
    return "invariant" if high < tolerance * MARGIN else "unclear"
