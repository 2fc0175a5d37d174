"""What the observed view adds to its orbit under one symmetry, measured with a blend."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.learners.features.featurizer import Featurizer
from asymmetry.engine.learners.heads.learner import SEARCH_TREES, featurized, first, targets_of
from asymmetry.engine.learners.heads.members import MemberFeatures
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.search.orbit.views import Views, with_views
from asymmetry.engine.spec.events import Event
from asymmetry.engine.stats.costs import smoothed_log_probs
from asymmetry.engine.stats.judge import Contrast
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.problem import Problem

DRAWN, DRAWN_WHERE_COSTLY = 8, 2
SAME_FEATURES = 1e-5


class OrbitMean(Featurizer):
    """A hypothesis's features, averaged over its views."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        self._hypothesis, self.shape, self.costly = (
            hypothesis,
            hypothesis.featurizer.shape,
            hypothesis.featurizer.costly,
        )

    def __call__(self, views: Tensor) -> Tensor:
        return torch.stack(list(self._hypothesis.inputs(views))).mean(dim=0)


class OrbitTrial:
    """The hypothesis `heeding` has the symmetry's edge."""

    contrast: Contrast

    def __init__(self, problem: Problem, blending: Blending, heeding: Hypothesis, name: str) -> None:
        self._problem, self._blending, self._heeding, self._name = problem, blending, heeding, name
        drawn = DRAWN_WHERE_COSTLY if heeding.featurizer.costly else DRAWN
        self._views = Views({name: with_views(heeding.symmetries)[name]}, problem.hypotheses.context, drawn)
        self.views = self._views.count((name,))

    def run(self, count: int) -> Iterator[Event]:
        """On the first so many examples."""
        examples, heeding = first(self._blending.pool.examples, count), self._heeding
        assert isinstance(heeding.featurizer, MemberFeatures) and examples.folds is not None
        generator = self._generator()
        views = yield from featurized(
            OrbitMean(heeding), lambda x: self._orbit(x, generator).flatten(0, 1), self.views, examples
        )
        members = dict(zip(heeding.spec.members, heeding.featurizer.sizes, strict=True))
        solution = self._blending.solver.solve(
            members, views[0], views, targets_of(examples, heeding.schema), examples.folds.cpu(), SEARCH_TREES
        )
        # A symmetric example's own copies say nothing of what occurs.
        differ = torch.stack([(each - views[0]).abs().amax(dim=1) > SAME_FEATURES for each in views])
        differ[0] = True
        by_view = np.stack([smoothed_log_probs(as_array(each)) for each in solution.label])
        weights, chance = (
            as_array(solution.pose.softmax(dim=0))[:, :, None],
            float(differ.sum(dim=0).log().sum()),
        )
        view_loss = -float(solution.pose.masked_fill(~differ, -math.inf).log_softmax(dim=0)[0].sum())
        self._blend = solution.blends[-1]
        self.contrast = Contrast(
            heeding=by_view[0],
            ignoring=as_array(solution.outputs.log_softmax(dim=1)),
            deviations=by_view[0] - (by_view * weights).sum(axis=0),
            offsets=np.zeros((count, 0)),
            occurrence=min(1.0, view_loss / chance) if chance else 1.0,
        )

    def exhibit(self, row: int, label: int) -> NDArray[Any]:
        """The example in this row of the dataset, and its view that most looks like a real one of `label`."""
        pool = self._blending.pool
        x = pool.examples.inputs(np.flatnonzero(pool.rows == row))
        views = self._orbit(x, self._generator())[:, 0]
        others = views[1:] if len(views) > 1 else views
        outputs, classes = (
            self._blend(OrbitMean(self._heeding)(others).cpu()),
            len(self._heeding.schema.classes),
        )
        likeness = outputs[:, :classes].log_softmax(dim=1)[:, label] + outputs[:, classes : classes + 1].sum(
            dim=1
        )
        return torch.stack([x[0], others[int(likeness.argmax())]]).cpu().numpy()

    def _orbit(self, x: Tensor, generator: torch.Generator) -> Tensor:
        return self._views.orbit(x, {self._name: 1.0}, generator)

    def _generator(self) -> torch.Generator:
        return torch.Generator(self._problem.hypotheses.context.device).manual_seed(
            self._problem.experiment.seed
        )
