"""What the observed view adds to its orbit under one symmetry, measured with a blend."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.learners.features.featurizer import Featurizer
from asymmetry.engine.learners.heads.learner import SEARCH_TREES, featurized, first, targets_of
from asymmetry.engine.learners.heads.members import MemberFeatures
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.search.contrast import contrast_of, off_centre, smoothed
from asymmetry.engine.search.orbit.views import Views, with_views
from asymmetry.engine.spec.events import Event
from asymmetry.engine.stats.contrast import Contrast
from asymmetry.engine.symmetries.symmetry import differ_from_first
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.problem import Problem

DRAWN, DRAWN_WHERE_COSTLY = 8, 2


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
        generator, solver, moved = self._generator(), self._blending.solver, []

        def views_of(x: Tensor) -> Tensor:
            orbit = self._orbit(x, generator)
            moved.append(differ_from_first(orbit).cpu())
            return orbit.flatten(0, 1)

        views = yield from featurized(OrbitMean(heeding), views_of, self.views, examples)
        members = dict(zip(heeding.spec.members, heeding.featurizer.sizes, strict=True))
        y, folds = targets_of(examples, heeding.schema), examples.folds.cpu()
        solution = solver.solve(members, views[0], views, y, folds, SEARCH_TREES)
        pose = solution.pose.softmax(dim=0)
        labels, ignoring = solution.label.log_softmax(dim=2), solution.outputs.log_softmax(dim=1)
        residuals, changes = y - ignoring.exp(), [off_centre(smoothed(labels), pose)]
        for own in torch.split(views, heeding.featurizer.sizes, dim=2):
            changes.append(solver.corrections(off_centre(own, pose), residuals, folds))
        self._blend = solution.blends[-1]
        seen = differ_from_first(views)
        self.contrast = contrast_of(labels, solution.pose, ignoring, changes, torch.cat(moved, dim=1), seen)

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
        orbit, symmetry = (
            self._views.orbit(x, {self._name: 1.0}, generator),
            self._views.symmetries[self._name],
        )
        if not symmetry.canonical or self._views.listed((self._name,)):
            return orbit
        # A canonical form ignores any amount. Views drawn around the example would give it away as their
        # centre, so they are drawn around another view (after Besag and Clifford).
        return torch.cat([orbit[:1], self._views.orbit(orbit[1], {self._name: 1.0}, generator)[1:]])

    def _generator(self) -> torch.Generator:
        return torch.Generator(self._problem.hypotheses.context.device).manual_seed(
            self._problem.experiment.seed
        )
