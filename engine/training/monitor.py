"""The live points of a fit: how its model does on a few held-out examples, and in each environment."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import torch

from asymmetry.engine.audit.predictor import metric_of
from asymmetry.engine.data.metrics import losses_and_slopes, metric
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.learner import Learner, Report
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.spec.events import Event, Point, measured
from asymmetry.engine.training.problem import Problem

FEWEST_WATCHED = 32
LIVE_VIEWS = 1024


def live_examples(hypothesis: Hypothesis) -> int:
    """Few enough that watching costs little beside training."""
    if hypothesis.featurizer.costly:
        return FEWEST_WATCHED // 2
    return max(32, min(256, LIVE_VIEWS // hypothesis.spec.join.views))


def live_metric(problem: Problem, model: InvariantModel) -> float | None:
    held_out, most = problem.data.test or problem.data.validation, live_examples(model.hypothesis)
    return metric_of(model, held_out.sample(most), problem.cancel) if held_out else None


def monitored(
    problem: Problem, number: int, learner: Learner, examples: Labelled, *, has_seen_validation: bool = False
) -> Iterator[Event]:
    """Fits the learner, from where the journal has the fit of this number."""
    monitor = cache(lambda: Monitor(problem, learner.model))

    def point_of(report: Report) -> Point:
        is_watched = problem.data.test or not has_seen_validation
        return Point(
            fit=number,
            step=report.step,
            nll=report.losses[0] * len(examples),
            **measured(
                problem.data.schema,
                report.metric,
                live_metric(problem, learner.model) if is_watched else None,
            ),
            **({} if has_seen_validation else monitor().look()),
        )

    return problem.journal.events(number, partial(learner.fit, examples, problem.cancel), point_of)


def _held_out_parts(problem: Problem, most: int) -> list[Labelled | None]:
    """The validation examples of each environment, and then the test set, if there is one."""
    validation, parts = problem.data.validation, list[Labelled | None]()
    for place in range(len(problem.data.environments)):
        rows = validation.rows_in(place) if validation else np.zeros(0, np.int64)
        parts.append(validation.take(rows).sample(most) if validation and len(rows) else None)
    return [*parts, *([problem.data.test.sample(most)] if problem.data.test else [])]


class Monitor:
    """Looks at the same few held-out examples throughout a fit."""

    def __init__(self, problem: Problem, model: InvariantModel) -> None:
        self._problem, self._model = problem, model
        each = max(
            FEWEST_WATCHED, 2 * live_examples(model.hypothesis) // max(2, len(problem.data.environments))
        )
        self._parts = _held_out_parts(problem, each) if problem.data.environments else []

    def look(self) -> dict[str, Any]:
        """The fields of a Point that go by environment."""
        by_part = [self._measured(part) if part else (None, None, None) for part in self._parts]
        return dict(zip(("risks", "penalties", "figures"), zip(*by_part, strict=True), strict=False))

    def _measured(self, part: Labelled) -> tuple[float | None, float | None, float | None]:
        outputs = self._model.predict(part.x, self._problem.cancel)
        losses, slopes = losses_and_slopes(outputs, part)
        if not torch.isfinite(slopes.mean().square()):
            return None, None, None
        return (
            float(losses.mean()),
            float(slopes.mean().square()),
            metric(outputs, part, self._problem.data.schema),
        )
