"""How long and how fast each network trains, where the experiment does not say."""

import math
from dataclasses import replace

from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.networks.loop import Schedule
from asymmetry.engine.learners.networks.network import Budget
from asymmetry.engine.learners.registry import budget_of
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.training.splits import Splits

FEWEST_FRESH_EPOCHS = 3
STEPS_ACROSS_ENVIRONMENTS = (400, 1000)
"""A penalty is noisier than a risk, so the methods take fewer and larger batches. The final model takes the
same, to be compared with them on equal terms."""


class Schedules:
    def __init__(self, experiment: Experiment, data: Splits) -> None:
        self._experiment, self._data = experiment, data

    def search(self, hypothesis: Hypothesis) -> Schedule:
        budget, (batch_size, learning_rate) = budget_of(hypothesis), self._pace(hypothesis)
        fresh = _fresh_batches(
            budget, min(len(self._data.train), self._experiment.search.examples), batch_size
        )
        steps = self._experiment.search.steps or budget.search_steps
        return Schedule(steps, batch_size, learning_rate, fresh_batches=fresh)

    def quick(self, hypothesis: Hypothesis) -> Schedule:
        """For the evidence score."""
        final = self.final(hypothesis)
        return replace(final, steps=self._experiment.search.steps or final.steps)

    def final(self, hypothesis: Hypothesis) -> Schedule:
        budget, (batch_size, learning_rate) = budget_of(hypothesis), self._pace(hypothesis)
        fewest, most = budget.final_steps
        if self._data.environments:
            fewest, most = STEPS_ACROSS_ENVIRONMENTS
            batch_size = (
                self._experiment.training.batch_size or batch_size * hypothesis.schema.modality.batch_factor
            )
        steps = min(most, max(fewest, math.ceil(budget.epochs * len(self._data.train) / batch_size)))
        steps = self._experiment.training.steps or steps
        return Schedule(
            steps,
            batch_size,
            learning_rate,
            budget.weight_decay,
            budget.smoothing,
            fresh_batches=_fresh_batches(budget, len(self._data.train), batch_size),
        )

    def _pace(self, hypothesis: Hypothesis) -> tuple[int, float]:
        budget, settings = budget_of(hypothesis), self._experiment.training
        return settings.batch_size or budget.batch_size, settings.learning_rate or budget.learning_rate


def _fresh_batches(budget: Budget, examples: int, batch_size: int) -> int | None:
    if budget.fresh_views is None:
        return None
    return math.ceil(max(FEWEST_FRESH_EPOCHS * examples, budget.fresh_views) / batch_size)
