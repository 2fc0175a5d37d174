"""Whether changed examples pass for real ones of another class, at one amount of change."""

import numpy as np

from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.stats.costs import paired

NEGLIGIBLE = 0.02
"""A share of the examples."""
PLAUSIBLE = 0.25
"""The probability of being observed from which an input counts. It is a half where both kinds are alike."""


def passing(wrong: Floats, real: Floats) -> Floats:
    """For each example, an estimate of the chance that the change makes it a real one of another class.

    Both arguments have a row for the observed examples and one for the changed: the probability that a model
    gives to the wrong labels, and that of being observed. The weights make both rows alike as inputs, so a
    model that is merely fragile errs equally on both, and only a change of label is left.
    """
    overlap = real > PLAUSIBLE
    return np.asarray(2 * (real[1] * overlap[1] * wrong[1] - (1 - real[0]) * overlap[0] * wrong[0]))


def holds(chances: Floats, groups: Codes) -> bool:
    share = paired(chances, groups)
    return share.low <= 0 or share.cost < NEGLIGIBLE
