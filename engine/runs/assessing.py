"""The last step of a run: the model is measured beside the plain one, and both go into the result."""

from dataclasses import replace
from functools import cache, partial, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor

from asymmetry.engine.audit.invariance import measured_invariance
from asymmetry.engine.audit.predictor import metric_of
from asymmetry.engine.data.metrics import metric, mistakes_of
from asymmetry.engine.data.tensors import Labelled, as_array, as_float, batches_of
from asymmetry.engine.learners.features.featurizer import views_at_once
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.results.result import Result
from asymmetry.engine.runs.class_balance import class_balance
from asymmetry.engine.runs.grading import detector_for, report_card
from asymmetry.engine.runs.illustrations import illustrations
from asymmetry.engine.runs.intervals import with_intervals
from asymmetry.engine.search.delivery import Delivery
from asymmetry.engine.spec.events import Accuracy, FitStarted, Point, Role, Simulated, measured
from asymmetry.engine.stats.arrays import Codes
from asymmetry.engine.stats.costs import paired
from asymmetry.engine.symmetries.label_map import LabelMap, sampled
from asymmetry.engine.symmetries.lumpability import not_lumpable
from asymmetry.engine.symmetries.symmetry import transformations_in
from asymmetry.engine.training.assessment import Outputs
from asymmetry.engine.training.fitted import Fitted
from asymmetry.engine.training.problem import Problem

SIMULATED_EXAMPLES, INVARIANCE_EXAMPLES = (40, 1000), (2, 64)
"""The fewest, for a model with costly or many views, and the most."""
FEW_VIEWS, LUMPABILITY_EXAMPLES = 4, 4


def assess(problem: Problem, result: Result, delivery: Delivery, plain: Fitted | None) -> dict[str, Any]:
    """Gives the fields of the Finished event that judge the model. A plain network that diverged is None."""
    data, ours = problem.data, delivery.fitted
    # A plain network is trained again on all the examples only where a test set compares it with ours.
    if plain and plain is not ours and not (plain.spec.members or data.test):
        plain = replace(plain, on_all=partial(getattr, plain, "twin"))
    both = [ours] if plain in (ours, None) else [ours, plain or ours]
    models = [each.model for each in both]
    problem.meter.plan(len(data.test or ()) * sum(each.most_invariant.spec.join.views for each in models))
    problem.meter.say("Measuring the model")
    places = reduce(np.intersect1d, (each.held for each in both))
    held_out = [(each.at(places), data.pool.examples.labels_of(places)) for each in both]
    roles: tuple[Role, Role] = ("test", "baseline test")
    tested = [
        (_predicted(problem, result, each, data.test, role), data.test) if data.test else None
        for each, role in zip(both, roles, strict=False)
    ]
    problem.meter.say("Checking its invariance")
    metrics = [
        Accuracy(
            train=each.train_metric,
            validation=metric(*held, data.schema),
            test=metric(*test, data.schema) if test else None,
        )
        for each, held, test in zip(both, held_out, tested, strict=True)
    ]
    worse = ""
    if _is_clearly_worse(tested[0], tested[-1], None):
        worse = "test"
    elif _is_clearly_worse(held_out[0], held_out[-1], data.pool.units(places)):
        worse = "validation"
    measure, exact = "error" if data.schema.amount else "accuracy", delivery.exact
    fields = {
        **class_balance(
            data, (held_out[0], tested[0]), (held_out[-1], tested[-1]) if plain else (None, None)
        ),
        measure: metrics[0],
        f"baseline_{measure}": metrics[-1] if plain else Accuracy(),
        "worse_than_plain": worse,
        "kept": delivery.kept,
        "if_exact": exact and metric(exact.outputs, data.pool.examples.labels_of(exact.held), data.schema),
        "fits": (ours.number, plain.number) if plain else None,
        "cross_validated": len(ours.by_fold) > 1,
        "shrunk_batch": problem.journal.shrunk_batch,
        "simulated": simulated_shifts(problem, ours.twin, plain.twin) if plain else (),
        "invariance_error": invariance_errors(problem, ours.model),
        "not_lumpable": pairs_not_lumpable(problem, ours.model),
    }
    problem.meter.say("Noting what the training data looks like, to compare new data with")
    graded, novelty = report_card(problem, ours, places, tested[0]), detector_for(problem, ours)
    result.exhibits = illustrations(problem) | result.exhibits
    (result.card, result.mistaken), result.novelty = graded, novelty
    result.card = with_intervals(result.card, data.pool, ours, places, tested[0])
    if len(both) > 1:
        result.baseline, result.baseline_weights = models[1].hypothesis.spec, models[1].arrays()
    result.twins = {
        role: each.twin.learnt_arrays()
        for role, each in zip(("model", "baseline"), both, strict=False)
        if each.twin is not each.model
    }
    result.snapshots.clear()
    return fields


def _is_clearly_worse(ours: Outputs | None, plain: Outputs | None, groups: Codes | None) -> bool:
    """In accuracy or error."""
    if not (ours and plain):
        return False
    added = as_array(mistakes_of(*ours) - mistakes_of(*plain))
    return paired(added, np.arange(len(added)) if groups is None else groups).low > 0


def _predicted(problem: Problem, result: Result, fitted: Fitted, test: Labelled, role: Role) -> Tensor:
    """If that takes long, its accuracy so far is drawn, beside the terms that its fit ended on."""
    model, meter, schema = fitted.model, problem.meter, problem.data.schema
    featurizer, views = model.most_invariant.featurizer, model.most_invariant.spec.join.views
    at_once = views_at_once(featurizer, test.x, test.device) * (1 if featurizer.costly else 8)
    number, edges = next(problem.journal.numbers), fitted.spec.edges
    started = FitStarted(fit=number, role=role, edges=edges, steps=len(test), counts_examples=True)
    ended = next((each for each in reversed(result.all(Point)) if each.fit == fitted.number), None)
    # A test set may be sorted by class, and its first examples would then mislead.
    order, outputs = np.random.default_rng(0).permutation(len(test)), []
    step = max(1, at_once // views)
    for start in range(0, len(test), step):
        outputs.append(model.predict(test.take(order[start : start + step]).x, problem.cancel))
        meter.advance(views * len(outputs[-1]))
        seen = order[: start + step]
        if ended and (meter.owes_a_point or (meter.has_begun(started) and len(seen) == len(test))):
            so_far = metric(torch.cat(outputs), test.labels_of(seen), schema)
            terms = ended.model_dump(include={"nll", "comp", "r"})
            meter.point(started, len(seen), terms | measured(schema, fitted.train_metric, so_far))
    return torch.cat(outputs)[order.argsort()]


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
        copies, maps = zip(*(sampled(symmetry, each, generator, model.schema) for each in parts), strict=True)
        moved = replace(held_out, x=torch.cat([each.cpu() for each in copies]))
        if held_out.values is not None:
            moved = replace(
                moved, values=LabelMap(*map(torch.cat, zip(*maps, strict=True))).forth(held_out.values)
            )
        # Exact invariance is measured apart, so the model is spared views that differ only by rounding.
        is_same = name in (*plan.listed, *plan.canonical) and not symmetry.moves_label
        ours = unmoved() if is_same else metric_of(model, moved, problem.cancel)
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
    return max(fewest, min(most, most * FEW_VIEWS // model.most_invariant.spec.join.views))
