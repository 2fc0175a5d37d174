"""The final model, the plain one beside it, and the metrics that they are judged by."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Literal, Self

import numpy as np
import torch
from torch import Tensor

from asymmetry.engine.audit.invariance import measured_invariance
from asymmetry.engine.audit.predictor import metric_of
from asymmetry.engine.data.metrics import metric, mistakes_of
from asymmetry.engine.data.tensors import Labelled, as_array, as_float, batches_of
from asymmetry.engine.learners.heads.learner import CHEAP_VIEWS_AT_ONCE, COSTLY_VIEWS_AT_ONCE, Featurized
from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.learners.learner import Report
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.learners.networks.gradient_learner import network_learner
from asymmetry.engine.learners.networks.network import Network
from asymmetry.engine.runs.class_balance import class_balance
from asymmetry.engine.spec.events import Accuracy, Edges, Event, FitStarted, Point, Simulated, measured
from asymmetry.engine.stats.arrays import Codes
from asymmetry.engine.stats.costs import paired
from asymmetry.engine.stats.temperature import best_scale
from asymmetry.engine.symmetries.lumpability import not_lumpable
from asymmetry.engine.symmetries.symmetry import transformations_in
from asymmetry.engine.training.assessment import Assessment, Outputs
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.monitor import live_metric, monitored
from asymmetry.engine.training.problem import Problem

SIMULATED_EXAMPLES, INVARIANCE_EXAMPLES = (100, 1000), (4, 64)
"""The fewest, for a model with costly or many views, and the most."""
FEW_VIEWS = 16
TEMPERATURE_EXAMPLES = 1000
LUMPABILITY_EXAMPLES = 4


@dataclass(frozen=True)
class Final:
    """A model to hand over, and what it is judged by."""

    model: InvariantModel
    twin: InvariantModel
    """The same, fitted without the validation examples."""
    train: float
    """The metric on examples that it was fitted to."""
    held_out: Outputs | None
    """The twin's outputs for the validation examples, or those of cross-validation."""
    groups: Codes | None
    """Of those examples."""
    rows: Codes
    """Where those examples stand in the dataset."""

    @classmethod
    def of(cls, assessed: Assessment) -> Self:
        train, data = assessed.metrics.train, assessed.problem.data
        assert train is not None
        return cls(
            assessed.model,
            assessed.model,
            train,
            assessed.validation,
            data.validation_groups,
            data.validation_rows,
        )


class NetworkFit:
    """One hypothesis, fitted to the training examples and judged on the others."""

    assessed: Assessment

    def __init__(self, problem: Problem, edges: Edges) -> None:
        hypothesis = problem.hypotheses.of(edges).changed(regresses=problem.data.schema.amount is not None)
        self._problem, self._edges, self._scale = problem, edges, 1.0
        self._learner = network_learner(
            hypothesis, problem.schedules.final(hypothesis), problem.experiment.seed
        )

    def run(self, role: Literal["final", "baseline"]) -> Generator[Event, None, None]:
        problem, data = self._problem, self._problem.data
        yield from self._fit(role, data.train)
        model = self._learner.model
        # A temperature changes no predicted label, so accuracy on the validation data stays honest.
        if data.validation and not data.schema.amount:
            held_out = data.validation.sample(TEMPERATURE_EXAMPLES)
            logits = as_array(model.predict(held_out.x, problem.cancel))
            self._scale = best_scale(logits, held_out.y.cpu().numpy(), smoothed=True)
        self.assessed = Assessment(problem, self._calibrated(model))

    def refitted(self) -> Generator[Event, None, Final]:
        """On the validation examples too."""
        yield from self._fit("refit", self._problem.data.pool.examples)
        return replace(Final.of(self.assessed), model=self._calibrated(self._learner.model))

    def _fit(self, role: Literal["final", "baseline", "refit"], examples: Labelled) -> Iterator[Event]:
        self.number = next(self._problem.journal.numbers)
        yield FitStarted(fit=self.number, role=role, edges=self._edges, steps=self._learner.steps)
        yield from monitored(
            self._problem, self.number, self._learner, examples, has_seen_validation=role == "refit"
        )

    def _calibrated(self, model: InvariantModel) -> InvariantModel:
        assert isinstance(model.classifier, Network)
        model.classifier.scale_outputs(self._scale)
        return model


def blend_fit(
    problem: Problem, blending: Blending, recipe: Recipe, started: FitStarted
) -> Generator[Event, None, Final]:
    """On all the examples, and judged by cross-validation."""
    learner, data = blending.final_learner(recipe, started.edges), problem.data
    yield started
    for news in learner.fit(blending.pool.examples, problem.cancel):
        if isinstance(news, Report):
            train, held_out = news.metric, blending.out_of_fold(learner)
            unseen = live_metric(problem, learner.model) if data.test else metric(*held_out, data.schema)
            yield Point(
                fit=started.fit,
                step=news.step,
                nll=news.losses[0] * learner.steps,
                **measured(data.schema, train, unseen),
            )
        elif isinstance(news, Event):
            yield news
    groups = None if blending.pool.groups is None else blending.pool.groups[: len(held_out[0])]
    rows = blending.pool.rows[: len(held_out[0])]
    return Final(learner.model, learner.held_out_model, train, held_out, groups, rows)


def report(
    problem: Problem, ours: Final, plain: Final | None
) -> Generator[Event, None, tuple[dict[str, Any], Outputs | None]]:
    """The fields of the Finished event that judge the model, and its outputs for the test set. A plain
    network that diverged is None."""
    data, tested, metrics = problem.data, list[Outputs](), list[Accuracy]()
    for each in filter(None, [ours, None if plain is ours else plain]):
        if data.test:
            tested.append(((yield from _predicted(problem, each.model, data.test)), data.test))
        validation, test = (
            metric(*part, data.schema) if part else None
            for part in (each.held_out, tested[-1] if tested else None)
        )
        metrics.append(Accuracy(train=each.train, validation=validation, test=test))
    worse = ""
    if plain and plain is not ours:
        if tested and is_clearly_worse(tested[0], tested[1], None):
            worse = "test"
        elif (
            ours.held_out and plain.held_out and is_clearly_worse(ours.held_out, plain.held_out, ours.groups)
        ):
            worse = "validation"
    measure = "error" if data.schema.amount else "accuracy"
    ours_tested, plain_tested = (tested[0], tested[-1]) if tested else (None, None)
    return {
        **class_balance(
            data, (ours.held_out, ours_tested), (plain.held_out, plain_tested) if plain else (None, None)
        ),
        measure: metrics[0],
        f"baseline_{measure}": metrics[-1] if plain else Accuracy(),
        "worse_than_plain": worse,
        "cross_validated": bool(ours.model.hypothesis.spec.members),
        "shrunk_batch": problem.journal.shrunk_batch,
        "simulated": simulated_shifts(problem, ours.twin, plain.twin) if plain else (),
        "invariance_error": invariance_errors(problem, ours.model),
        "not_lumpable": pairs_not_lumpable(problem, ours.model),
    }, ours_tested


def is_clearly_worse(ours: Outputs, plain: Outputs, groups: Codes | None) -> bool:
    """In accuracy or error, on the first examples, which both have."""
    count = min(len(ours[0]), len(plain[0]))
    added = as_array(mistakes_of(*ours)[:count] - mistakes_of(*plain)[:count])
    return paired(added, np.arange(count) if groups is None else groups[:count]).low > 0


def _predicted(problem: Problem, model: InvariantModel, examples: Labelled) -> Generator[Event, None, Tensor]:
    views, outputs = model.hypothesis.spec.join.views, []
    at_once = COSTLY_VIEWS_AT_ONCE if model.hypothesis.featurizer.costly else 8 * CHEAP_VIEWS_AT_ONCE
    for batch in torch.split(examples.x, max(1, at_once // views)):
        outputs.append(model.predict(batch, problem.cancel))
        yield Featurized(views=views * len(batch))
    return torch.cat(outputs)


def simulated_shifts(
    problem: Problem, model: InvariantModel, baseline: InvariantModel
) -> tuple[Simulated, ...]:
    """Stands in for a shifted test set where there is none."""
    if problem.data.test or not problem.data.validation:
        return ()
    held_out = problem.data.validation.sample(_affordable(model, *SIMULATED_EXAMPLES))
    shifts, plan, unmoved = (
        [],
        model.hypothesis.spec.join,
        cache(partial(metric_of, model, held_out, problem.cancel)),
    )
    for name, symmetry in transformations_in(problem.hypotheses.symmetries).items():
        generator = torch.Generator(model.device).manual_seed(problem.experiment.seed)
        parts = (as_float(each.to(model.device)) for each in batches_of(held_out.x))
        moved = replace(held_out, x=torch.cat([symmetry.sample(each, generator).cpu() for each in parts]))
        # Exact invariance is measured apart, so the model is spared views that differ only by rounding.
        ours = (
            unmoved() if name in (*plan.listed, *plan.canonical) else metric_of(model, moved, problem.cancel)
        )
        plain = metric_of(baseline, moved, problem.cancel)
        shifts.append(Simulated(symmetry=name, model=ours, baseline=plain))
    return tuple(shifts)


def pairs_not_lumpable(problem: Problem, model: InvariantModel) -> tuple[tuple[str, str], ...]:
    symmetries = transformations_in(problem.hypotheses.symmetries)
    examples = problem.data.train.sample(LUMPABILITY_EXAMPLES).inputs()
    return tuple(
        not_lumpable(model.hypothesis.join, symmetries, examples, problem.hypotheses.context, problem.cancel)
    )


def invariance_errors(problem: Problem, model: InvariantModel) -> dict[str, float | None]:
    x = (problem.data.validation or problem.data.train).sample(_affordable(model, *INVARIANCE_EXAMPLES)).x
    ignored = [name for name in problem.hypotheses.symmetries if name not in model.hypothesis.spec.edges]
    return {
        name: measured_invariance(
            model, x, [name], problem.hypotheses.symmetries, trials=2, cancel=problem.cancel
        )
        for name in ignored
    }


def _affordable(model: InvariantModel, fewest: int, most: int) -> int:
    if model.hypothesis.featurizer.costly:
        return fewest
    return max(fewest, min(most, most * FEW_VIEWS // model.hypothesis.spec.join.views))
