"""Each hypothesis's predictions for examples that its model has not seen, and their shift."""

import numpy as np

from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.search.lattice import Lattice
from asymmetry.engine.search.orbit.model import OrbitModel
from asymmetry.engine.search.orbit.viewer import Shown
from asymmetry.engine.search.orbit_fits import OrbitFits, judge_of
from asymmetry.engine.spec.events import Edges
from asymmetry.engine.stats.arrays import Floats
from asymmetry.engine.stats.costs import losses
from asymmetry.engine.stats.judge import Judge
from asymmetry.engine.stats.shift_penalty import ShiftPenalty
from asymmetry.engine.training.problem import Problem


class OutOfFold:
    def __init__(self, problem: Problem, lattice: Lattice, fits: OrbitFits) -> None:
        self._data, self._lattice, self._fits = problem.data, lattice, fits
        self.judge = judge_of(problem, fits.scored_rows)
        self.penalty = shift_penalty(problem, self.judge)
        self._shown: dict[OrbitModel, list[Shown]] = {}
        self._pooled: dict[Edges, Floats] = {}
        self._balanced: dict[Edges, Floats] = {}
        self._shifts: dict[Edges, float] = {}

    def pooled(self, edges: Edges) -> Floats:
        if edges not in self._pooled:
            if (model := self._fits.model_for(edges)) not in self._shown:
                self._shown[model] = model.held_out_among(self._fits.scored_rows)
            self._pooled[edges] = as_array(model.read(self._shown[model], self._lattice.ignored_in(edges)))
        return self._pooled[edges]

    def balanced(self, edges: Edges) -> Floats:
        """With each environment's own class balance."""
        if edges not in self._balanced:
            self._balanced[edges] = self.judge.balanced(self.pooled(edges))
        return self._balanced[edges]

    def loss(self, edges: Edges) -> float:
        return float(losses(self.balanced(edges), self.judge.labels).mean())

    def shift(self, edges: Edges) -> float:
        if edges not in self._shifts:
            self._shifts[edges] = self._shift(edges)
        return self._shifts[edges]

    def shift_added(self, name: str, found: Edges) -> float:
        """By its edge, to the hypothesis that was found. A column whose effect changes sign is of no use to a
        pooled model, so one without an edge is tried in each environment."""
        lattice = self._lattice
        shift = self.shift(lattice.with_edges(found, add=(name,)))
        if name in lattice.blanked and name not in found:
            x = self._data.train.inputs(self._fits.scored_rows)
            hidden = lattice.blanks[name](x).isnan().all(dim=0) & ~x.isnan().all(dim=0)
            shift = max(shift, self._shift(found, as_array(x[:, hidden])))
        return shift - self.shift(lattice.with_edges(found, drop=(name,)))

    def _shift(self, edges: Edges, columns: Floats | None = None) -> float:
        """Each edge alone gives a part of the prediction, which an environment may weigh otherwise."""
        if self.penalty is None:
            return 0.0
        lattice = self._lattice
        bare = lattice.with_edges(edges, drop=lattice.read_off)
        smaller = {bare, *(lattice.with_edges(bare, add=(name,)) for name in edges)} - {edges}
        parts = [self.pooled(each) for each in sorted(smaller)]
        return self.penalty.shift(self.pooled(edges), parts, columns).nats


def shift_penalty(problem: Problem, judge: Judge) -> ShiftPenalty | None:
    if judge.sites is None:
        return None
    label, weight = problem.data.schema.amount, problem.experiment.environments.extrapolation**2
    return ShiftPenalty(
        judge.sites, judge.labels, weight, None if label is None else np.array(label.standard_means)
    )
