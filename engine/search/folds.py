"""Parts of the training data that a hypothesis is fitted and judged on. Validation data stays out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.split import parts_of
from asymmetry.engine.learners.registry import budget_of
from asymmetry.engine.training.problem import Problem

FOLDS = 4
WITH_ENVIRONMENTS = (2000, 8000)
"""A difference between environments is small beside what a shortcut gains, and takes more examples to see."""


@dataclass(frozen=True)
class Fold:
    """Positions among the training examples."""

    fitted: NDArray[np.int64]
    held_out: NDArray[np.int64]


def folds_of(problem: Problem) -> list[Fold]:
    """Cross-validation where the data is small, and one fold where that holds out enough."""
    enough, most = budget_of(problem.hypotheses.plain).held_out
    if problem.data.environments:
        enough, most = max(enough, WITH_ENVIRONMENTS[0]), max(most, WITH_ENVIRONMENTS[1])
    everything = np.arange(len(problem.data.train))
    labels, folds, held = problem.data.train.y.cpu().numpy(), list[Fold](), 0
    for part in parts_of(labels, problem.data.groups, FOLDS, problem.experiment.seed, most):
        if 0 < len(part) < len(everything):
            folds.append(Fold(np.setdiff1d(everything, part), part))
        if (held := held + len(part)) >= enough:
            break
    if not folds:
        raise InputError(
            "There are too few examples, or groups, to hold any out. Bring more, or set "
            'score = "published" under [search], which needs none.'
        )
    return folds
