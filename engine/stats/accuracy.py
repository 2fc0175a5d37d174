"""95% intervals for a model's accuracy and error. The examples of one group count as one observation."""

import math

import numpy as np
from scipy.special import stdtrit

from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.stats.costs import Z_95, mean_and_error

WIDEST_FACTOR = 1000
Bounded = tuple[float, float, float]
"""An estimate, and the ends of its interval."""


def accuracy_interval(hits: Floats, groups: Codes | None = None) -> Bounded:
    """Wilson's, for as many independent examples as the groups are worth. `hits` are 1 or 0."""
    share, size = float(hits.mean()), len(hits) if groups is None else _effective_size(hits, groups)
    pull = Z_95**2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return share, min(share, max(0.0, centre - reach)), max(share, min(1.0, centre + reach))


def error_interval(misses: Floats, groups: Codes | None = None) -> Bounded:
    """Of the root mean squared error. It is symmetric in the logarithm, as squares are skewed."""
    groups = np.arange(len(misses)) if groups is None else groups
    mean, error = mean_and_error(misses**2, groups)
    if mean == 0:
        return 0.0, 0.0, 0.0
    freedom = len(np.unique(groups)) - 1
    # As if one more group had no error, since a few groups may agree by chance.
    error = math.hypot(error, mean / (freedom + 2))
    reach = float(stdtrit(freedom, 0.975)) * error / mean / 2 if freedom else math.inf
    factor = math.exp(min(reach, math.log(WIDEST_FACTOR)))
    return math.sqrt(mean), math.sqrt(mean) / factor, math.sqrt(mean) * factor


def _effective_size(hits: Floats, groups: Codes) -> float:
    """One group that is all right and one that is all wrong are added. Without them, a few groups that
    happen to agree would pass for many independent examples."""
    places = np.unique(groups, return_inverse=True)[1]
    sizes, right = np.bincount(places), np.bincount(places, weights=hits)
    usual = float(sizes.mean())
    sizes, right = np.r_[sizes, usual, usual], np.r_[right, usual, 0]
    share = right.sum() / sizes.sum()
    design_effect = ((right - share * sizes) ** 2).sum() / (sizes.sum() * share * (1 - share))
    return len(hits) / max(1.0, float(design_effect))
