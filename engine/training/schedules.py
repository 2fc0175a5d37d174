"""How long and how fast each network trains, where the experiment does not say."""

import math

from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.networks.loop import Schedule
from asymmetry.engine.learners.networks.network import Budget
from asymmetry.engine.learners.registry import budget_of
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.training.splits import Splits

ORBIT_VIEWS, ORBIT_EPOCHS, ORBIT_WEIGHT_DECAY = 3, 30, 0.05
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
        steps = self._experiment.search.steps or budget.search_steps[1]
        return Schedule(steps, batch_size, learning_rate, fresh_batches=fresh)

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

    def orbit(self, hypothesis: Hypothesis, examples: int, folds: int, *, blanks: bool = False) -> Schedule:
        """Where the hypothesis weighs no views and no column is blanked, this is for an ordinary fit."""
        budget, (batch_size, learning_rate) = budget_of(hypothesis), self._pace(hypothesis)
        fewest, most = budget.search_steps
        if hypothesis.spec.weighs_views or blanks:
            batch_size = self._experiment.training.batch_size or min(
                budget.orbit_batch_size, max(16, examples // 5)
            )
            fewest, most = budget.orbit_steps[0], round(budget.orbit_steps[1] / math.sqrt(folds))
        steps = max(fewest, min(most, math.ceil(ORBIT_EPOCHS * examples / batch_size)))
        fresh = _fresh_batches(budget, examples, batch_size, ORBIT_VIEWS * folds)
        steps = self._experiment.search.steps or steps
        return Schedule(steps, batch_size, learning_rate, ORBIT_WEIGHT_DECAY, fresh_batches=fresh)

    def _pace(self, hypothesis: Hypothesis) -> tuple[int, float]:
        budget, settings = budget_of(hypothesis), self._experiment.training
        return settings.batch_size or budget.batch_size, settings.learning_rate or budget.learning_rate


def _fresh_batches(budget: Budget, examples: int, batch_size: int, views: int = 1) -> int | None:
    if budget.fresh_views is None:
        return None
    return math.ceil(max(FEWEST_FRESH_EPOCHS * examples, budget.fresh_views / views) / batch_size)
