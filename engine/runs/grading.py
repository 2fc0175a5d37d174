"""What a finished run keeps beside its model: the report card, and the flag for strange examples."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.annotations import Annotations, annotations_of, origins_in
from asymmetry.engine.data.load import load_new
from asymmetry.engine.data.metrics import standard_values
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.spec import IN_MEMORY
from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.data.thumbnails import shrunk
from asymmetry.engine.data.words import Words
from asymmetry.engine.learners.novelty import EXAMPLES, fitted_detector
from asymmetry.engine.results.card import Answers, Breakdown, ReportCard, Source, group_codes
from asymmetry.engine.runs.final import Final
from asymmetry.engine.stats.arrays import Codes
from asymmetry.engine.training.assessment import Outputs
from asymmetry.engine.training.problem import Problem

OTHER_ENVIRONMENTS = "(the small ones)"


def report_card(
    problem: Problem, ours: Final, tested: Outputs | None
) -> tuple[ReportCard | None, NDArray[Any] | None]:
    """On the test set or else on held-out examples; with the thumbnails of its mistakes."""
    schema, answers = problem.data.schema, None
    by_group: tuple[Breakdown, ...] = ()
    by_environment = by_group
    if ours.held_out:
        source: Source = "cross-validation" if ours.model.hypothesis.spec.members else "validation"
        answers = _answers(schema, source, ours.held_out, ours.groups)
        by_group, by_environment = _breakdowns(problem, ours, answers)
    if tested:
        found = _test_annotations(problem)
        groups = found.groups if found else None
        answers = _answers(schema, "test", tested, group_codes(groups) if groups else None)
        by_group = answers.broken_down("group", groups) or by_group
    if answers is None or (shown := tested or ours.held_out) is None:
        return None, None
    card = answers.card(
        lambda at: f"test example {at + 1}" if tested else f"example {ours.rows[at] + 1}",
        (*by_environment, *by_group),
    )
    mistaken = [shrunk(shown[1].x[at].cpu().numpy(), schema) for at in answers.worst.tolist()]
    return card, np.stack(mistaken) if mistaken else None


def detector_for(problem: Problem, ours: Final) -> dict[str, NDArray[Any]]:
    pool, hypothesis = problem.data.pool, ours.model.hypothesis
    # A blend's held-out examples are the first of the pool, and the features of all their views are cached.
    count = len(ours.rows) if hypothesis.spec.members else EXAMPLES[1]
    x, seed = pool.examples.x[:count], problem.experiment.seed
    return fitted_detector(hypothesis, x, pool.groups, ours.model.device, seed, problem.cancel)


def _answers(schema: Schema, source: Source, outputs: Outputs, groups: Codes | None) -> Answers:
    logits, examples = outputs
    if (amount := schema.amount) and examples.values is not None:
        labels, predicted = (
            amount.centre + amount.scale * as_array(each)
            for each in (examples.values, standard_values(logits, amount))
        )
        return Answers(schema, source, labels, predicted, None, groups)
    confidence, said = as_array(logits.softmax(dim=1).amax(dim=1)), logits.argmax(dim=1).cpu().numpy()
    return Answers(schema, source, examples.y.cpu().numpy(), said, confidence, groups)


def _breakdowns(
    problem: Problem, ours: Final, answers: Answers
) -> tuple[tuple[Breakdown, ...], tuple[Breakdown, ...]]:
    """By group and by environment."""
    assert ours.held_out is not None
    places, names = ours.held_out[1].environments, (*problem.data.environments, OTHER_ENVIRONMENTS)
    environments = None if places is None else Words(names, places.cpu().numpy().astype(np.int32))
    return answers.broken_down("group", _groups(problem, ours)), answers.broken_down(
        "environment", environments
    )


def _groups(problem: Problem, ours: Final) -> Words | None:
    """A dataset keeps no names of groups, so they are looked up in its file."""
    spec, data = problem.experiment.data, problem.data
    if not spec.group or ours.groups is None:
        return None
    if spec.path and spec.path != IN_MEMORY:
        named, _ = origins_in(spec.path, data.schema, spec, problem.cancel)
        if named and len(named.codes) == len(data.pool.rows):
            return named.take(ours.rows)
    _, first, places = np.unique(ours.groups, return_index=True, return_inverse=True)
    return Words([f"that of example {row + 1}" for row in ours.rows[first]], places.astype(np.int32))


def _test_annotations(problem: Problem) -> Annotations | None:
    """A test set is loaded without its groups, which its interval needs."""
    spec, data = problem.experiment.data, problem.data
    if spec.group and (path := spec.test or spec.path) and path != IN_MEMORY:
        with suppress(InputError):
            new = load_new(path, data.schema, spec, cancel=problem.cancel)
            found, _ = annotations_of(path, new, data.schema, spec, cancel=problem.cancel)
            return found if found and len(found.rows) == len(data.test or ()) else None
    return None
