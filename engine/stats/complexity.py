"""COMP, the normalised-maximum-likelihood complexity of a hypothesis."""

import math
from collections.abc import Sequence

import numpy as np


def estimate_complexity(random_label_nlls: Sequence[float], examples: int, classes: int) -> float:
    """n ln C + log mean exp(-NLL), from the best NLL reached on each set of random labels.

    Every hypothesis can predict uniformly, so no NLL counts as worse than n ln C, and COMP is never negative.
    With few draws it is biased low, because rare label sets that fit well dominate the true sum.
    """
    gains = np.maximum(examples * math.log(classes) - np.asarray(random_label_nlls), 0)
    return max(0.0, float(np.logaddexp.reduce(gains) - math.log(len(gains))))


def more_invariant_hypotheses(edges: int) -> int:
    """R: how many hypotheses have only some of these edges."""
    return int(2**edges - 1)
