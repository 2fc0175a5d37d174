"""Temperature scaling."""

import math

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from asymmetry.engine.stats.arrays import Codes, Floats

LARGEST_LOG_SCALE = 6.0
TIE_BREAK = 1e-12
"""Of the factors at which a network's single precision shows no loss at all, the smallest is taken."""


def best_scale(logits: Floats, labels: Codes, *, smoothed: bool = False) -> float:
    """The factor on the logits that gives the lowest loss: one over the temperature.

    With `smoothed` labels, the factor stays finite where every prediction is right.
    """
    smoothing, by_class = (
        1 / (len(labels) + 2) if smoothed else 0.0,
        np.ascontiguousarray(logits.T, np.float32),
    )

    def loss(log_scale: float) -> float:
        log_probs = log_softmax(by_class * math.exp(log_scale), axis=0)
        own = log_probs[labels, np.arange(len(labels))].mean(dtype=float)
        return TIE_BREAK * log_scale - float((1 - smoothing) * own + smoothing * log_probs.mean(dtype=float))

    return math.exp(minimize_scalar(loss, bounds=(-LARGEST_LOG_SCALE, LARGEST_LOG_SCALE), method="bounded").x)
