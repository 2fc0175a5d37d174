"""The evidence score with networks: a search over held-out losses, and then a verdict on each symmetry."""

from collections.abc import Generator, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.data.tensors import as_float
from asymmetry.engine.learners.features.cache import FeatureCache
from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.search.lattice import Lattice
from asymmetry.engine.search.orbit.model import OrbitModel
from asymmetry.engine.search.orbit_fits import OrbitFits
from asymmetry.engine.search.out_of_fold import OutOfFold
from asymmetry.engine.search.safe_ranges import SafeRanges
from asymmetry.engine.search.terms import Terms
from asymmetry.engine.search.tested import TestedScore
from asymmetry.engine.spec.events import Edges, Event, HypothesisScored, Judged
from asymmetry.engine.stats.evidence import Affected, Evidence
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.problem import Problem

MOST_FOR_EVERY_HYPOTHESIS = 5


class EvidenceScore(TestedScore):
    def __init__(self, problem: Problem) -> None:
        self._lattice = lattice = Lattice(problem)
        self._fits = OrbitFits(problem, lattice)
        self._out_of_fold = OutOfFold(problem, lattice, self._fits)
        self._terms = Terms(problem, lattice, self._fits, self._out_of_fold)
        cheap = lattice.read_off == lattice.free and len(lattice.free) <= MOST_FOR_EVERY_HYPOTHESIS
        super().__init__(problem, every_class=cheap, from_both_ends=True)
        self._predictions = self._out_of_fold
        self._blending = Blending(problem, FeatureCache(problem.cancel))
        self._safe_ranges = SafeRanges(problem, self._blending, Recipe.built_in(problem.data.schema))
        self._witnesses: dict[str, OrbitModel] = {}
        """The model that each symmetry's evidence comes from."""

    def choose(self) -> Iterator[Event]:
        found = yield from self.search.run()
        self._witnesses = dict.fromkeys(self._lattice.free, self._fits.model_for(found))
        for event in self._verdicts(found):
            if isinstance(event, Judged):
                undertrained = self._fits.undertrained.get(self._witnesses[event.symmetry], False)
                yield event.model_copy(update={"undertrained": undertrained})
            else:
                yield event

    def fits_left(self) -> int:
        models = 2 ** (len(self._lattice.free) - len(self._lattice.read_off))
        return max(0, min(super().fits_left(), models - len(self._fits.models) - 1))

    def steps_per_fit(self) -> int:
        folds, plain = (
            self._fits.folds,
            self.problem.hypotheses.plain.changed(weighs_views=self._lattice.varied),
        )
        blanks = bool(self._lattice.blanked)
        return self.problem.schedules.orbit(
            plain, len(folds[0].fitted), len(folds), blanks=blanks
        ).steps * len(folds)

    def model_of(self, edges: Edges) -> InvariantModel:
        return self._fits.model_for(edges).as_model(edges)

    def _score(self, edges: Edges, trying: str) -> Generator[Event, None, HypothesisScored]:
        return (yield from self._terms.scored(edges, trying))

    def _tested(self, name: str, heeded: Edges | None = None) -> Generator[Event, None, Evidence]:
        if heeded is not None:
            self._witnesses[name] = yield from self._fits.fitted(heeded, (name,), "check", name)
        return self._fits.evidence[self._witnesses[name]][name]

    def _misses_a_class(self, name: str) -> bool:
        return self._fits.judge.misses_a_class(self._witnesses[name].contrasts[name].heeding)

    def _exhibit(self, name: str, affected: Affected) -> NDArray[Any]:
        data = self.problem.data
        row = int(np.searchsorted(data.rows, affected.example))
        view = self._witnesses[name].confusing_view(
            row, name, data.schema.classes.index(affected.confused_with)
        )
        return np.array([as_float(data.train.x[row]).cpu().numpy(), view.cpu().numpy()])
