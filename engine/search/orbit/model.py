"""Reads predictions off a fitted orbit model, for examples that it has not seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.learners.heads.solver import Solver
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.model import InvariantModel, over_orbit
from asymmetry.engine.search.contrast import contrast_of, off_centre, smoothed
from asymmetry.engine.search.folds import FOLDS, Fold
from asymmetry.engine.search.orbit.fit import OrbitFit
from asymmetry.engine.search.orbit.viewer import Shown, Viewer
from asymmetry.engine.search.orbit.views import DRAWN, DRAWN_WHERE_COSTLY, Views, with_blanks, with_views
from asymmetry.engine.spec.events import Edges
from asymmetry.engine.stats.contrast import Contrast
from asymmetry.engine.stats.temperature import best_scale
from asymmetry.engine.symmetries.planner import plan_join
from asymmetry.engine.symmetries.symmetry import differ_from_first, transformations_in
from asymmetry.engine.training.problem import Problem

LEAST_CHANCE = 0.15
MOST_VALUES = 256


class OrbitModel:
    """Sees examples as the hypothesis `edges` does, and of those varies `varied` and blanks `blanked`."""

    def __init__(
        self, problem: Problem, folds: Sequence[Fold], edges: Edges, varied: Edges, blanked: Edges = ()
    ) -> None:
        self._problem, self._folds, self.varied = problem, folds, varied
        self._hypothesis: Hypothesis = problem.hypotheses.of(edges).changed(weighs_views=varied)
        self._classes = len(self._hypothesis.schema.classes)
        viewable = with_views(problem.hypotheses.symmetries)
        self._views = Views(
            {name: viewable[name] for name in varied},
            problem.hypotheses.context,
            DRAWN_WHERE_COSTLY if problem.hypotheses.costly else DRAWN,
        )
        blanks = {
            name: each for name, each in with_blanks(problem.hypotheses.symmetries).items() if name in blanked
        }
        self.fit = OrbitFit(problem, self._hypothesis, self._views, folds, list(blanks.values()))
        self._viewer = Viewer(problem, self._hypothesis, self._views, blanks)
        self.rows = np.concatenate([fold.held_out for fold in folds])
        """Of the held-out examples, among those for training."""
        self.contrasts: dict[str, Contrast] = {}

    def settle(self) -> None:
        """Fits the temperatures of the label and of each energy, and then contrasts each symmetry."""
        labels, held_out = (
            self._problem.data.train.labels_of(self.rows).y.cpu().numpy(),
            self.held_out_among(self.rows),
        )
        scale = best_scale(as_array(self.read(held_out, ())), labels, smoothed=True)
        scales, groups = [scale] * self._classes, self._problem.data.groups
        units = np.unique(self.rows if groups is None else groups[self.rows], return_inverse=True)[1]
        folds, solver = torch.as_tensor(units % FOLDS), Solver(FOLDS, 0, self._problem.cancel)
        for at, name in enumerate(self.varied):
            parts = [
                (self._viewer.outputs(shown.network, views), differ_from_first(views), _few_values(views))
                for shown in held_out
                for views in self._viewer.orbits(shown.x, {name: 1.0})
            ]
            outputs, differ, values = (torch.cat(each, dim=1) for each in zip(*parts, strict=True))
            energies, observed = outputs[:, :, self._classes + at], np.zeros_like(labels)
            scales.append(best_scale(as_array(energies.T), observed))
            logits, energies = scale * outputs[:, :, : self._classes], scales[-1] * energies
            labelled, pose, ignoring = (
                logits.log_softmax(dim=2),
                energies.softmax(dim=0),
                over_orbit(logits, energies),
            )
            changes = [off_centre(smoothed(labelled), pose)]
            if values.shape[2]:  # With so few weights, little data teaches what a network loses in its noise.
                residuals = torch.eye(self._classes)[labels] - ignoring.exp().cpu()
                changes.append(solver.corrections(off_centre(values, pose).cpu(), residuals, folds))
            self.contrasts[name] = contrast_of(
                labelled, energies, ignoring, changes, differ, differ_from_first(outputs)
            )
        for network in self.fit.networks:
            network.scale_outputs(self._problem.hypotheses.context.tensor(scales))

    def read(self, examples: Sequence[Shown], ignored: Edges) -> Tensor:
        """log p(y | the orbit of x under the ignored symmetries)."""
        moved = [name for name in ignored if name in self.varied]
        known = {name: each.orbits.occurrence() for name, each in self.contrasts.items() if each.orbits}
        chances = {name: max(LEAST_CHANCE, known.get(name, 1)) for name in moved}
        heads = [self._classes + self.varied.index(name) for name in moved]
        outputs = torch.cat([self._viewer.orbit_outputs(each, chances, ignored) for each in examples], dim=1)
        return over_orbit(outputs[..., : self._classes], outputs[..., heads].sum(dim=2))

    def lists(self, names: Edges) -> bool:
        """Whether the orbit under these symmetries is read whole."""
        return self._views.listed(names) is not None

    def confusing_view(self, row: int, name: str, label: int) -> Tensor:
        """The view of a held-out example that most looks like a real one of the class `label`."""
        (shown,) = self.held_out_among(np.array([row]))
        views = next(self._viewer.orbits(shown.x, {name: 1.0}))
        outputs = self._viewer.outputs(shown.network, views)[1:, 0]
        likeness = outputs[:, : self._classes].log_softmax(dim=1)[:, label]
        energies = outputs[:, self._classes + self.varied.index(name)]
        return views[1 + (likeness + energies).argmax(), 0] if len(outputs) else views[0, 0]

    def as_model(self, edges: Edges) -> InvariantModel:
        """The network has never seen the canonical forms of what it varies, so their views are used."""
        ignored = {
            name: replace(each, canonical=None) if name in self.varied else each
            for name, each in transformations_in(self._problem.hypotheses.symmetries).items()
            if name not in edges
        }
        join = plan_join(ignored, self._problem.hypotheses.context)
        return InvariantModel(self._hypothesis.changed(edges=edges, join=join), self.fit.networks[0])

    def held_out_among(self, among: NDArray[np.int64]) -> list[Shown]:
        """The held-out examples among these rows, each with the network of its own fold."""
        return [
            Shown(network, self._problem.data.train.take(rows).x)
            for network, fold in zip(self.fit.networks, self._folds, strict=True)
            if len(rows := fold.held_out[np.isin(fold.held_out, among)])
        ]

    def shown(self, x: Tensor) -> list[Shown]:
        """To the network of the first fold."""
        return [Shown(self.fit.networks[0], x)]


def _few_values(views: Tensor) -> Tensor:
    values = views.flatten(2)
    return values[:, :, : MOST_VALUES * (values.shape[2] <= MOST_VALUES)].nan_to_num()
