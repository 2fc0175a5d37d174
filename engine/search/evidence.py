"""The evidence score: a search over held-out losses, and then a verdict on each symmetry."""

from collections.abc import Generator, Iterator

import numpy as np

from asymmetry.engine.data.tensors import as_float
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.search import relations
from asymmetry.engine.search.lattice import Lattice
from asymmetry.engine.search.orbit.model import OrbitModel
from asymmetry.engine.search.orbit_fits import OrbitFits
from asymmetry.engine.search.out_of_fold import OutOfFold
from asymmetry.engine.search.score import Score
from asymmetry.engine.search.terms import Terms
from asymmetry.engine.spec.events import Edges, Event, HypothesisScored, Judged, Moved
from asymmetry.engine.stats.arrays import Floats
from asymmetry.engine.stats.evidence import Evidence
from asymmetry.engine.stats.held_out_cost import is_mostly_there, may_be_half_learnt
from asymmetry.engine.stats.shift_penalty import ShiftPenalty
from asymmetry.engine.training.problem import Problem

MOST_FOR_EVERY_HYPOTHESIS = 5


class EvidenceScore(Score):
    def __init__(self, problem: Problem) -> None:
        self._lattice = lattice = Lattice(problem)
        self._fits = OrbitFits(problem, lattice)
        self._out_of_fold = OutOfFold(problem, lattice, self._fits)
        self._terms = Terms(problem, lattice, self._fits, self._out_of_fold)
        cheap = lattice.read_off == lattice.free and len(lattice.free) <= MOST_FOR_EVERY_HYPOTHESIS
        super().__init__(problem, every_class=cheap, from_both_ends=True)
        self._evidence: dict[str, Evidence] = {}
        self._witnesses: dict[str, OrbitModel] = {}
        """The model that each symmetry's evidence comes from."""
        self._spared_alone: set[str] = set()
        """Edges that can go while all others stay, but not from the hypothesis that the search found."""
        self._overruled: dict[str, tuple[Evidence, OrbitModel]] = {}
        """Dependences as they were first seen. They stand again if the last word on them is unclear."""

    def choose(self) -> Iterator[Event]:
        found = yield from self.search.run()
        for name in self._lattice.free:
            yield from self._weigh(name, found, self._fits.model_for(found))
            if self._may_be_half_learnt(name):
                yield from self._look_closer(name, found)
        doubtful = [name for name in self._lattice.varied if self._is_in_doubt(name)]
        for position, name in enumerate(doubtful):
            yield from self._check(
                name, tuple(each for each in doubtful[position:] if each in self._spared_alone)
            )
        self.chosen = chosen = self._lattice.of_verdicts(self._evidence)
        if chosen != found:
            yield Moved(phase="verdicts", edges=chosen, score=(yield from self.search.score(chosen)))
        replaceable = [
            name
            for name in self._lattice.free
            if name not in self._lattice.varied or name in self._spared_alone
        ]
        self._evidence = yield from relations.related(
            self.problem, self._lattice, self._loss_of, self._evidence, found, chosen, replaceable
        )
        for name, evidence in self._evidence.items():
            if evidence.affected:
                self._exhibit(evidence)
            yield Judged.model_validate(
                dict(evidence) | {"undertrained": self._fits.undertrained.get(self._witnesses[name], False)}
            )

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

    def _loss_of(self, edges: Edges) -> Generator[Event, None, float]:
        yield from self.search.score(edges)
        return self._out_of_fold.loss(edges)

    def _weigh(self, name: str, found: Edges, witness: OrbitModel) -> Generator[Event, None, None]:
        self._witnesses[name] = witness
        self._spared_alone.discard(name)
        yield from self._judge(name, found)
        if self._out_of_fold.penalty:
            yield from self._judge_by_environment(name, found, self._out_of_fold.penalty)

    def _may_be_half_learnt(self, name: str) -> bool:
        """In a table, the absence of a variation is plain to any model."""
        evidence, shared = (
            self._evidence[name],
            name in self._lattice.varied and len(self._witnesses[name].varied) > 1,
        )
        if not shared or evidence.shortcut or self.problem.data.schema.modality.has_columns:
            return False
        return may_be_half_learnt(evidence)

    def _look_closer(self, name: str, found: Edges) -> Generator[Event, None, None]:
        """The same question, put to a model that varies this symmetry alone."""
        edges = self._lattice.serving(found)
        model = yield from self._fits.fitted(edges, (name,), "check", name)
        if self._fits.evidence[model][name].verdict != "unclear":
            if self._evidence[name].verdict == "depends":
                self._overruled[name] = self._evidence[name], self._witnesses[name]
            yield from self._weigh(name, found, model)

    def _judge(self, name: str, found: Edges) -> Generator[Event, None, None]:
        """The orbit model tests a symmetry with all the others heeded, which is the most sensitive."""
        lattice, model, alone = self._lattice, self._witnesses[name], None
        if name in lattice.varied:
            self._evidence[name] = alone = self._fits.evidence[model][name]
            if alone.verdict == "depends" or name not in found:
                return
        heeding, ignoring = yield from self._sides(name, found)
        in_hypothesis = self._out_of_fold.judge.between_hypotheses(
            name, heeding, ignoring, lattice.occurrences.get(name)
        )
        if alone is None:
            self._evidence[name] = in_hypothesis
        elif in_hypothesis.verdict == "depends" and in_hypothesis.cost > alone.tolerance:
            self._spared_alone.add(name)

    def _judge_by_environment(
        self, name: str, found: Edges, penalty: ShiftPenalty
    ) -> Generator[Event, None, None]:
        heeding, ignoring = yield from self._sides(name, found)
        shift = self._out_of_fold.shift_added(name, found)
        self._evidence[name] = penalty.judged(
            self._evidence[name], heeding, ignoring, shift, has_edge=name in found
        )

    def _sides(self, name: str, found: Edges) -> Generator[Event, None, tuple[Floats, Floats]]:
        """The predictions of the hypothesis that was found, with the symmetry's edge and without."""
        lattice = self._lattice
        heeding, ignoring = lattice.with_edges(found, add=(name,)), lattice.with_edges(found, drop=(name,))
        for edges in (heeding, ignoring):
            yield from self.search.score(edges, name)
        return self._out_of_fold.balanced(heeding), self._out_of_fold.balanced(ignoring)

    def _is_in_doubt(self, name: str) -> bool:
        """A close cost may be a dependence half learnt, and a class that is not learnt may hide one."""
        evidence, contrast = self._evidence[name], self._witnesses[name].contrasts[name]
        if evidence.verdict == "depends" or evidence.shortcut or not evidence.learnt:
            return False
        if name in self._spared_alone or (evidence.verdict == "unclear" and evidence.low > 0):
            return True
        missed = self._fits.judge.misses_a_class(contrast.ignoring)
        return missed and is_mostly_there(evidence)

    def _check(self, name: str, still_needed: Edges) -> Generator[Event, None, None]:
        """A second model varies this symmetry alone, and ignores all that seem not to matter."""
        edges = self._lattice.with_edges(self._lattice.of_verdicts(self._evidence), add=(name, *still_needed))
        if self._lattice.varied == (name,) and edges in self._fits.models:  # It would be the same model.
            return
        model = yield from self._fits.fitted(edges, (name,), "check", name)
        checked = self._fits.evidence[model][name]
        # Finding the observed view gets harder as more is ignored, which is no sign of a dependence.
        only_harder = name in self._spared_alone and not is_mostly_there(checked)
        if checked.verdict == "unclear" and name in self._overruled:
            self._evidence[name], self._witnesses[name] = self._overruled[name]
        elif checked.learnt and not only_harder:
            kept = self._evidence[name].model_dump(include={"shift", "gains"})
            self._evidence[name], self._witnesses[name] = checked.model_copy(update=kept), model

    def _exhibit(self, evidence: Evidence) -> None:
        problem, name = self.problem, evidence.symmetry
        if name not in self._lattice.varied:
            return
        pairs = []
        for affected in evidence.affected:
            row = int(np.searchsorted(problem.data.rows, affected.example))
            other = problem.data.schema.classes.index(affected.confused_with)
            view = self._witnesses[name].confusing_view(row, name, other)
            pairs.append([as_float(problem.data.train.x[row]).cpu().numpy(), view.cpu().numpy()])
        self.exhibits[name] = np.array(pairs)
