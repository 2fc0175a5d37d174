"""Tests whether a linear model of some columns errs alike in every environment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats
from scipy.special import log_softmax, softmax

from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.stats.shift import Sites

RIDGE = 0.1
Subset = tuple[int, ...]


def residual_p_value(
    residuals: Floats, environments: Codes, compared: int, *, variances: bool = True
) -> float:
    """Each environment against the others, by Welch's test of the means and the F test of the variances,
    with Bonferroni's correction."""
    sizes = np.bincount(environments, minlength=compared)[:compared]
    tested = (sizes >= 2) & (sizes <= len(residuals) - 2)
    if not tested.any():
        return 1.0
    sums = [
        np.bincount(environments, each, compared)[:compared][tested] for each in (residuals, residuals**2)
    ]
    own = _moments(sizes[tested], *sums)
    rest = _moments(
        len(residuals) - sizes[tested], residuals.sum() - sums[0], residuals @ residuals - sums[1]
    )
    p_values = [stats.ttest_ind_from_stats(*own, *rest, equal_var=False).pvalue]
    if variances:
        below = stats.f.cdf((own[1] / rest[1]) ** 2, own[2] - 1, rest[2] - 1)
        p_values.append(2 * np.minimum(below, 1 - below))
    return _corrected(np.concatenate(p_values).tolist())


def _corrected(p_values: Sequence[float]) -> float:
    return min(1.0, len(p_values) * min(p_values))


def _moments(sizes: Codes, sums: NDArray[Any], squares: NDArray[Any]) -> tuple[Floats, Floats, Codes]:
    """The mean, the deviation and the size. Rounding errors of a perfect fit count as alike."""
    return sums / sizes, np.sqrt(((squares - sums**2 / sizes) / (sizes - 1)).clip(min=0) + 1e-10), sizes


@dataclass(frozen=True)
class Regressions:
    """Least squares for a numeric label, and logistic regression for classes."""

    features: Floats
    sources: Codes
    """The column that each feature comes from."""
    truth: NDArray[Any]
    environments: Codes
    compared: int
    classes: int | None = None

    def p_value(self, subset: Subset) -> float:
        """A class's residuals vary with its probability, even where that is invariant. So for classes, the
        test of the variances gives way to one of whether an environment would weigh the columns otherwise."""
        weights, biases = self.fitted(subset)
        predictions = self.features @ weights + biases
        if self.classes is None:
            return residual_p_value(self.truth - predictions[:, 0], self.environments, self.compared)
        residuals = (np.eye(self.classes)[self.truth] - softmax(predictions, axis=1)).T[self.classes == 2 :]
        by_mean = [
            residual_p_value(each, self.environments, self.compared, variances=False) for each in residuals
        ]
        parts = [self.features[:, self.sources == at] @ weights[self.sources == at] for at in subset]
        sites = Sites(self.truth, None, self.environments, None, self.compared)
        return _corrected([_corrected(by_mean), sites.shift(predictions, parts).p_value])

    def loss(self, weights: Floats, biases: Floats) -> float:
        predictions = self.features @ weights + biases
        if self.classes is None:
            return float(np.square(predictions[:, 0] - self.truth).sum() / 2)
        return -float(log_softmax(predictions, axis=1)[np.arange(len(self.truth)), self.truth].sum())

    def fitted(self, subset: Subset) -> tuple[Floats, Floats]:
        """Weights, as features x outputs, of which those of other columns are 0, and biases."""
        used = np.isin(self.sources, subset)
        design = np.column_stack([self.features[:, used], np.ones(len(self.features))])
        if self.classes is None:
            found = np.linalg.lstsq(design.T @ design, design.T @ self.truth[:, None], rcond=None)[0]
        else:
            found = _logistic(design, np.eye(self.classes)[self.truth])
        weights = np.zeros((len(used), found.shape[1]))
        weights[used] = found[:-1]
        return weights, found[-1].astype(np.float64)


def _logistic(design: Floats, indicators: Floats) -> Floats:
    shape = design.shape[1], indicators.shape[1]

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        log_shares = log_softmax(flat.reshape(shape).T @ design.T, axis=0).T
        gradient = (design.T @ (np.exp(log_shares) - indicators)).ravel() + RIDGE * flat
        return float(RIDGE * flat @ flat / 2 - (indicators * log_shares).sum()) / len(design), gradient / len(
            design
        )

    found = optimize.minimize(
        loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 100}
    )
    return found.x.reshape(shape)
