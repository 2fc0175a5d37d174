"""Copies of a label that are sometimes wrong, from which noisy labels and shortcuts are made."""

import numpy as np
from numpy.typing import NDArray


def mistaken(
    labels: NDArray[np.int64], classes: int, share: NDArray[np.float64] | float, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Each is replaced, with the chance `share`, by any one of the other classes."""
    wrong = rng.random(len(labels)) < share
    return (labels + wrong * rng.integers(1, classes, len(labels))) % classes
