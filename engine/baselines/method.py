"""What the comparison asks of a method."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from asymmetry.engine.baselines.batches import Batches, Seen
from asymmetry.engine.learners.learner import Learner
from asymmetry.engine.spec.events import MethodName
from asymmetry.engine.training.problem import Problem

Penalty = Callable[[Seen, Batches], Tensor]


@dataclass(frozen=True)
class Method:
    """It knows the environments, and nothing of the symmetries."""

    name: MethodName
    learner: Callable[[Problem, float | None], Learner]
    """For one weight."""
    weights: tuple[float, ...] = ()
    """Those that are chosen among by default. None, where it has nothing to weigh."""
    warms_up: bool = False
    penalty: Penalty | None = None
    """With it, the method is also tried on fixed features."""
