"""Fits a blend: the features of all views are worked out, and its heads are solved for every fold."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from asymmetry.engine.core.memory import in_pieces
from asymmetry.engine.data.metrics import metric
from asymmetry.engine.data.tensors import Labelled, as_float
from asymmetry.engine.learners.classifier import Classifier
from asymmetry.engine.learners.features.featurizer import Featurizer, views_at_once
from asymmetry.engine.learners.heads.blend import Blend
from asymmetry.engine.learners.heads.members import MemberFeatures
from asymmetry.engine.learners.heads.solver import Heads, Solution, Solver
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.symmetries.symmetry import transformations_in
from asymmetry.engine.training.fitted import Fitted, training_loss
from asymmetry.engine.training.groups import groups_ignored
from asymmetry.engine.training.moved_labels import CarryingLabelMap, mapped_answers, solved_with_moved_labels
from asymmetry.engine.training.previews import Answers, Previews
from asymmetry.engine.training.problem import Problem

PREVIEW_TREES = 10
FEWEST_ORBITS, FEWEST_TREES, ROWS_FOR_ALL_TREES = 100, 75, 20_000


def affordable(problem: Problem, featurizer: Featurizer, views: int, sharing: int = 1) -> int:
    """How many examples can have so many views each, in one of `sharing` such steps."""
    most = problem.effort.feature_values // (views * featurizer.shape[0])
    if featurizer.costly:
        most = min(most, problem.effort.costly_views // (views * sharing))
    return min(problem.effort.final_orbits, max(FEWEST_ORBITS, most))


def trees_for(problem: Problem, examples: int) -> int:
    return max(FEWEST_TREES, problem.effort.trees * ROWS_FOR_ALL_TREES // max(examples, ROWS_FOR_ALL_TREES))


def solver_for(problem: Problem, hypothesis: Hypothesis, trees: int = FEWEST_TREES) -> Solver:
    assert isinstance(hypothesis.featurizer, MemberFeatures)
    members = dict(zip(hypothesis.spec.members, hypothesis.featurizer.sizes, strict=True))
    return Solver(
        members,
        problem.data.pool.folds,
        trees,
        problem.experiment.seed,
        problem.cancel,
        groups_ignored(problem, hypothesis),
    )


def solving_device(problem: Problem) -> str:
    """Heads are solved in double precision, which MPS lacks."""
    return problem.hypotheses.context.device.replace("mps", "cpu")


def featurizing(
    problem: Problem, featurizer: Featurizer, views_of: Callable[[Tensor], Tensor], views: int, x: Tensor
) -> Iterator[Tensor]:
    """The features so far, as views x examples x features, after each batch. `views_of` gives so many views
    of a batch, view after view."""
    device = problem.data.train.device
    features = torch.empty(views, len(x), *featurizer.shape, device=solving_device(problem))
    step = math.ceil(views_at_once(featurizer, x, device) / views)
    for start in range(0, len(x), step):
        problem.cancel.check()
        batch = as_float(x[start : start + step].to(device))
        with torch.no_grad():
            found = in_pieces(featurizer, views_of(batch))
        features[:, start : start + step] = found.reshape(views, len(batch), -1).to(features.device)
        problem.meter.advance(len(found))
        yield features[:, : start + step]


def featurized(
    problem: Problem, featurizer: Featurizer, views_of: Callable[[Tensor], Tensor], views: int, x: Tensor
) -> Tensor:
    *_, features = featurizing(problem, featurizer, views_of, views, x)
    return features


def answers_of(by_fold: Sequence[Classifier]) -> Answers:
    """The last has seen all examples."""

    def answers(views: Tensor, fold: int) -> Tensor:
        blend = by_fold[fold]
        outputs = blend(views.flatten(0, 1).to(blend.device))
        return blend.pooled(outputs.reshape(*views.shape[:2], -1))

    return answers


def fit_blend(
    problem: Problem,
    hypothesis: Hypothesis,
    examples: Labelled,
    trees: int,
    number: int,
    known: dict[object, Heads],
    previews: Previews,
) -> Fitted:
    """The examples have folds and are in random order, and the first of them pass through all their views.
    `known` has the label heads of other fits to the same examples, which many hypotheses share."""
    began, device = time.perf_counter(), solving_device(problem)
    if hypothesis.moves_label and hypothesis.spec.regresses:
        solution = _solved_for_moved_label(problem, hypothesis, examples, trees, previews)
        previews.end_with(mapped_answers(solution.blends))
    else:
        solution = _solved(problem, hypothesis, examples, trees, known, previews)
        previews.end_with(answers_of(solution.blends))

    def model_of(blend: Blend) -> InvariantModel:
        """Heads that others share stay where they are."""
        return InvariantModel(
            hypothesis, blend if device == examples.device.type else deepcopy(blend).to(examples.device)
        )

    fitted = solution.fitted_outputs.to(examples.device), examples.first(len(solution.fitted_outputs))
    return Fitted(
        number,
        [model_of(each) for each in solution.blends[:-1]],
        partial(model_of, solution.blends[-1]),
        np.arange(len(solution.outputs)),
        solution.outputs.to(examples.device),
        training_loss(solution.outputs, solution.fitted_outputs, examples),
        metric(*fitted, hypothesis.schema),
        time.perf_counter() - began,
    )


def _solved_for_moved_label(
    problem: Problem, hypothesis: Hypothesis, examples: Labelled, trees: int, previews: Previews
) -> Solution:
    device, count = solving_device(problem), hypothesis.spec.join.views
    if count > 1:
        examples = examples.first(affordable(problem, hypothesis.featurizer, count))
    assert examples.values is not None and examples.folds is not None
    values, folds = examples.values.to(device), examples.folds.to(device)
    solver, featurizer = solver_for(problem, hypothesis, trees), CarryingLabelMap(hypothesis.featurizer)

    def views_of(x: Tensor) -> Tensor:
        views, label_map = hypothesis.mapped_views(x)
        return torch.column_stack([views, *label_map])

    def preview(views: Tensor) -> Answers:
        some, quick = views.shape[1], replace(solver, trees=PREVIEW_TREES)
        return mapped_answers(solved_with_moved_labels(quick, views, values[:some], folds[:some]).blends)

    previews.follow(folds, preview, partial(featurized, problem, featurizer, views_of, count))
    previews.draw_on(featurizing(problem, featurizer, views_of, count, examples.x))
    watched = replace(solver, cancel=problem.cancel.calling(previews.meanwhile))
    return solved_with_moved_labels(watched, previews.all_views(), values, folds)


def _solved(
    problem: Problem,
    hypothesis: Hypothesis,
    examples: Labelled,
    trees: int,
    known: dict[object, Heads],
    previews: Previews,
) -> Solution:
    spec, join, featurizer = hypothesis.spec, hypothesis.join, hypothesis.featurizer
    solver, device, count = solver_for(problem, hypothesis, trees), solving_device(problem), spec.join.views
    assert examples.folds is not None
    folds = examples.folds.to(device)
    if spec.regresses and examples.values is not None:
        y = examples.values[:, None].to(device)
    else:
        y = nn.functional.one_hot(examples.y, len(hypothesis.classifier_schema.classes)).float().to(device)

    orbits = len(y) if count == 1 else min(len(y), affordable(problem, featurizer, count))
    unlisted = spec.join.model_copy(update={"listed": (), "words": ()})
    edges = tuple(name for name in spec.edges if name not in transformations_in(hypothesis.symmetries))
    key = spec.model_copy(update={"edges": edges, "join": unlisted}), len(y), trees
    quick = replace(solver, trees=PREVIEW_TREES)

    def all_views(x: Tensor) -> Tensor:
        return next(join.views(x, count)) if count > 1 else join.nearest_view(x)

    def as_observed(problem: Problem, rows: int | None) -> Tensor:
        return featurized(problem, featurizer, join.nearest_view, 1, examples.x[:rows])[0]

    def preview(views: Tensor) -> Answers:
        some = views.shape[1]
        own = views[0] if count == 1 else as_observed(problem, some)
        heads = known.get(key) or quick.label_heads(own, y[:some], folds[:some])
        return answers_of(quick.solve(heads, own, views, y[:some], folds[:some]).blends)

    previews.follow(folds[:orbits], preview, partial(featurized, problem, featurizer, all_views, count))
    previews.draw_on(featurizing(problem, featurizer, all_views, count, examples.x[:orbits]))
    watched = replace(problem, cancel=problem.cancel.calling(previews.meanwhile))
    solver = replace(solver, cancel=watched.cancel)
    rows = orbits if key in known else None
    observed = previews.all_views()[0] if count == 1 else as_observed(watched, rows)
    if key not in known:
        known[key] = solver.label_heads(observed, y, folds)
    if count > 1:
        observed = observed[:orbits].clone()  # The rest makes room for the views.
    return solver.solve(known[key], observed, previews.all_views(), y[:orbits], folds[:orbits])
