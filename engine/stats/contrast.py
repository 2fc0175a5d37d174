"""What the test of a symmetry is given."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.stats.arrays import Floats


@dataclass(frozen=True)
class Orbits:
    """What a model makes of each held-out example's views."""

    doubt: Floats
    """The loss of picking the observed view from among them."""
    chance: Floats
    """That of a guess."""
    changed: Floats
    """The share of the views that the model takes for each class, if it heeds the symmetry."""
    moved: NDArray[np.bool_]
    """Whether the views differ at all."""
    seen: NDArray[np.bool_]
    """Whether their features do."""

    def occurrence(self, rows: NDArray[np.bool_] | slice = slice(None)) -> float:
        """From 0, where the observed view is always found, to 1, where all views occur alike."""
        chance = self.chance[rows].sum()
        return min(1.0, float(self.doubt[rows].sum() / chance)) if chance else 1.0


@dataclass(frozen=True)
class Contrast:
    """Log probabilities of held-out examples, from models that heed one symmetry and that ignore it."""

    heeding: Floats
    ignoring: Floats
    changes: tuple[Floats, ...] = ()
    """How each learner would correct `ignoring`, on seeing which view was observed."""
    orbits: Orbits | None = None
    """None for a symmetry that has no views, and so no `changes`."""
