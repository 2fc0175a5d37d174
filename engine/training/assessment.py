"""A finished model's outputs on held-out examples. Many figures need them, so they are worked out once."""

from functools import cached_property

from torch import Tensor

from asymmetry.engine.events import Accuracy
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.training.evaluate import figure, figure_of, logits_of
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import Labelled

TRAIN_EXAMPLES = 5000
Outputs = tuple[Tensor, Labelled]


class Assessment:
    def __init__(self, problem: Problem, model: InvariantModel) -> None:
        self.problem, self.model = problem, model

    @cached_property
    def validation(self) -> Outputs | None:
        return self.on(self.problem.validation) if self.problem.validation else None

    @cached_property
    def test(self) -> Outputs | None:
        return self.on(self.problem.test) if self.problem.test else None

    @cached_property
    def figures(self) -> Accuracy:
        problem = self.problem
        validation, test = (
            figure(*each, problem.context.schema) if each else None for each in (self.validation, self.test)
        )
        train = figure_of(self.model, problem.train.sample(TRAIN_EXAMPLES), problem.cancel)
        return Accuracy(train=train, validation=validation, test=test)

    def on(self, examples: Labelled) -> Outputs:
        return logits_of(self.model, examples.x, self.problem.cancel), examples
