"""A finished model's outputs on held-out examples. Many metrics need them, so they are worked out once."""

from functools import cached_property

from torch import Tensor

from asymmetry.engine.audit.predictor import metric_of
from asymmetry.engine.data.metrics import metric
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.spec.events import Accuracy
from asymmetry.engine.training.problem import Problem

TRAIN_EXAMPLES = 5000
Outputs = tuple[Tensor, Labelled]


class Assessment:
    def __init__(self, problem: Problem, model: InvariantModel) -> None:
        self.problem, self.model = problem, model

    @cached_property
    def validation(self) -> Outputs | None:
        return self.on(self.problem.data.validation) if self.problem.data.validation else None

    @cached_property
    def test(self) -> Outputs | None:
        return self.on(self.problem.data.test) if self.problem.data.test else None

    @cached_property
    def metrics(self) -> Accuracy:
        problem = self.problem
        validation, test = (
            metric(*each, problem.data.schema) if each else None for each in (self.validation, self.test)
        )
        train = metric_of(self.model, problem.data.train.sample(TRAIN_EXAMPLES), problem.cancel)
        return Accuracy(train=train, validation=validation, test=test)

    def on(self, examples: Labelled) -> Outputs:
        return self.model.predict(examples.x, self.problem.cancel), examples
