"""Learners that train a network by gradient descent."""

from collections.abc import Callable, Iterator
from typing import Protocol

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.learner import Learner, News, Report, Resumed
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.learners.networks.fit import Fit
from asymmetry.engine.learners.networks.loop import Schedule
from asymmetry.engine.spec.model import Snapshot


class ModelLoop(Protocol):
    model: InvariantModel

    def train(self, cancel: CancelToken, resume: Snapshot | None) -> Iterator[Report | Resumed]: ...


class GradientLearner(Learner):
    def __init__(self, loop_for: Callable[[Labelled], ModelLoop], steps: int) -> None:
        self._loop_for, self.steps = loop_for, steps

    def fit(self, examples: Labelled, cancel: CancelToken, resume: Snapshot | None = None) -> Iterator[News]:
        loop = self._loop_for(examples)
        self.model = loop.model
        yield from loop.train(cancel, resume)


def network_learner(hypothesis: Hypothesis, schedule: Schedule, seed: int) -> Learner:
    """It minimises the plain loss."""
    return GradientLearner(lambda examples: Fit(hypothesis, examples, schedule, seed), schedule.steps)
