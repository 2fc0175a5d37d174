"""Linear regression from second moments, which is all that a squared error needs of the data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import least_squares

from asymmetry.engine.stats.arrays import Floats


@dataclass(frozen=True)
class Moments:
    xx: Floats
    xy: Floats

    @classmethod
    def of(cls, x: Floats, y: Floats) -> Self:
        return cls(x.T @ x / len(x), x.T @ y / len(x))

    @classmethod
    def of_example_one(cls, variance: float) -> Self:
        """Exactly, where X1 and the noise of Y have this variance, and the noise of X2 has 1."""
        return cls(
            np.array([[variance, variance], [variance, 2 * variance + 1]]), np.array([variance, 2 * variance])
        )

    def regression(self, columns: Sequence[int]) -> Floats:
        """With 0 for the other columns."""
        weights = np.zeros(len(self.xy))
        weights[list(columns)] = np.linalg.solve(self.xx[np.ix_(columns, columns)], self.xy[list(columns)])
        return weights

    def slope(self, v: Floats) -> float:
        """The derivative of the risk by a factor on the predictor v."""
        return float(2 * v @ (self.xx @ v - self.xy))


def irm_path(environments: Sequence[Moments], weights: Sequence[float]) -> Iterator[Floats]:
    """The linear predictor of IRMv1 under each of these rising weights, each starting from the one before."""
    pooled = Moments(
        np.sum([each.xx for each in environments], axis=0), np.sum([each.xy for each in environments], axis=0)
    )
    root, v = np.linalg.cholesky(pooled.xx).T, pooled.regression(range(len(pooled.xy)))
    best = v

    def residuals(v: Floats, weight: float) -> Floats:
        return np.concatenate([root @ (v - best), [np.sqrt(weight) * each.slope(v) for each in environments]])

    for weight in weights:
        v = least_squares(residuals, v, args=(weight,), xtol=1e-12, ftol=1e-12).x
        yield v
