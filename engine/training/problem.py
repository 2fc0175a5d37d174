"""An experiment made ready for training: its data split and on the device, and its symmetries bound."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.environments import compared_environments
from asymmetry.engine.data.split import split
from asymmetry.engine.events import Edges
from asymmetry.engine.experiment import Experiment
from asymmetry.engine.models.invariant import InvariantModel, ModelClass
from asymmetry.engine.models.network import Budget
from asymmetry.engine.symmetries.kind import Context, bind
from asymmetry.engine.symmetries.symmetry import Symmetry
from asymmetry.engine.training.evaluate import figure_of
from asymmetry.engine.training.journal import Journal
from asymmetry.engine.training.loop import Schedule
from asymmetry.engine.training.memory import keep_freed_memory
from asymmetry.engine.training.tensors import Labelled

LIVE_VIEWS = 1024
ORBIT_VIEWS, ORBIT_EPOCHS, ORBIT_WEIGHT_DECAY = 3, 30, 0.05
FEWEST_FRESH_EPOCHS = 3
STEPS_ACROSS_ENVIRONMENTS, LARGER_BATCHES = (400, 1000), {"table": 4, "series": 2, "images": 2}
"""A penalty is noisier than a risk, so the methods take fewer and larger batches. The final model takes the
same, to be compared with them on equal terms."""


def live_examples(model_class: ModelClass) -> int:
    """Few enough that watching costs little beside training."""
    return max(32, min(256, LIVE_VIEWS // model_class.spec.join.views))


def _fresh_batches(budget: Budget, examples: int, batch_size: int, views: int = 1) -> int | None:
    if budget.fresh_views is None:
        return None
    return math.ceil(max(FEWEST_FRESH_EPOCHS * examples, budget.fresh_views / views) / batch_size)


@dataclass(frozen=True)
class Problem:
    experiment: Experiment
    context: Context
    symmetries: Mapping[str, Symmetry]
    train: Labelled
    validation: Labelled | None
    test: Labelled | None
    """For reports alone."""
    groups: NDArray[np.int64] | None
    """Of the training examples."""
    rows: NDArray[np.int64]
    """Where each training example stands in the dataset."""
    validation_rows: NDArray[np.int64]
    cancel: CancelToken
    environments: tuple[str, ...] = ()
    """Those that are compared: none, or at least two."""
    validation_groups: NDArray[np.int64] | None = None
    fit_numbers: "count[int]" = field(default_factory=count)
    journal: Journal = field(default_factory=Journal)
    _classes: dict[Edges, ModelClass] = field(default_factory=dict)

    @classmethod
    def of(cls, experiment: Experiment, dataset: Dataset, context: Context, cancel: CancelToken) -> "Problem":
        keep_freed_memory()
        symmetries = bind(experiment.symmetry, context)
        kept, held_out = split(dataset.train, experiment.data.validation, experiment.seed)
        environments, places = compared_environments(dataset)
        examples = replace(dataset.train, environments=places)
        train, validation, test = (
            Labelled.of(part, context.device, context.schema.amount)
            if part is not None and len(part)
            else None
            for part in (examples.take(kept), examples.take(held_out), dataset.test)
        )
        assert train is not None
        groups, held = (
            None if examples.groups is None else examples.groups[each] for each in (kept, held_out)
        )
        return cls(
            experiment,
            context,
            symmetries,
            train,
            validation,
            test,
            groups,
            kept,
            held_out,
            cancel,
            environments,
            held,
        )

    def model_class(self, edges: Edges) -> ModelClass:
        if edges not in self._classes:
            self._classes[edges] = ModelClass.planned(
                edges,
                self.symmetries,
                self.context,
                len(self.train),
                self.experiment.training.width,
                self.cancel,
            )
        return self._classes[edges]

    @property
    def searches(self) -> bool:
        return self.experiment.searches(has_environments=bool(self.environments))

    @property
    def plain_class(self) -> ModelClass:
        return self.model_class(self.experiment.names)

    def search_schedule(self, model_class: ModelClass) -> Schedule:
        budget, (batch_size, learning_rate) = model_class.network_type.budget, self._pace(model_class)
        fresh = _fresh_batches(budget, min(len(self.train), self.experiment.search.examples), batch_size)
        steps = self.experiment.search.steps or budget.search_steps[1]
        return Schedule(steps, batch_size, learning_rate, fresh_batches=fresh)

    def final_schedule(self, model_class: ModelClass) -> Schedule:
        budget, (batch_size, learning_rate) = model_class.network_type.budget, self._pace(model_class)
        fewest, most = budget.final_steps
        if self.environments:
            fewest, most = STEPS_ACROSS_ENVIRONMENTS
            batch_size = (
                self.experiment.training.batch_size or batch_size * LARGER_BATCHES[model_class.schema.kind]
            )
        steps = min(most, max(fewest, math.ceil(budget.epochs * len(self.train) / batch_size)))
        steps = self.experiment.training.steps or steps
        return Schedule(
            steps,
            batch_size,
            learning_rate,
            budget.weight_decay,
            budget.smoothing,
            fresh_batches=_fresh_batches(budget, len(self.train), batch_size),
        )

    def orbit_schedule(
        self, model_class: ModelClass, examples: int, folds: int, *, blanks: bool = False
    ) -> Schedule:
        """Where the class weighs no views and no column is blanked, this is for an ordinary fit."""
        budget, (batch_size, learning_rate) = model_class.network_type.budget, self._pace(model_class)
        fewest, most = budget.search_steps
        if model_class.spec.weighs_views or blanks:
            batch_size = self.experiment.training.batch_size or min(
                budget.orbit_batch_size, max(16, examples // 5)
            )
            fewest, most = budget.orbit_steps[0], round(budget.orbit_steps[1] / math.sqrt(folds))
        steps = max(fewest, min(most, math.ceil(ORBIT_EPOCHS * examples / batch_size)))
        fresh = _fresh_batches(budget, examples, batch_size, ORBIT_VIEWS * folds)
        steps = self.experiment.search.steps or steps
        return Schedule(steps, batch_size, learning_rate, ORBIT_WEIGHT_DECAY, fresh_batches=fresh)

    def live_figure(self, model: InvariantModel) -> float | None:
        held_out, most = self.test or self.validation, live_examples(model.model_class)
        return figure_of(model, held_out.sample(most), self.cancel) if held_out else None

    def _pace(self, model_class: ModelClass) -> tuple[int, float]:
        budget, settings = model_class.network_type.budget, self.experiment.training
        return settings.batch_size or budget.batch_size, settings.learning_rate or budget.learning_rate
