"""The evidence score: a search over held-out losses, and then a verdict on each symmetry."""

from collections.abc import Generator, Iterator

import numpy as np

from asymmetry.engine.events import ClassScored, Edges, Event, Judged, Moved
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.search import relations
from asymmetry.engine.search.costs import Floats
from asymmetry.engine.search.lattice import Lattice
from asymmetry.engine.search.orbit.model import OrbitModel
from asymmetry.engine.search.score import Score
from asymmetry.engine.search.verdicts import has_edge
from asymmetry.engine.symmetries.inclusion import including
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import as_array, as_float

MOST_FOR_EVERY_CLASS = 5
MOSTLY_THERE, MODEST_COST = 0.8, 0.25


class EvidenceScore(Score):
    def __init__(self, problem: Problem) -> None:
        self._lattice = lattice = Lattice(problem)
        cheap = lattice.read_off == lattice.free and len(lattice.free) <= MOST_FOR_EVERY_CLASS
        super().__init__(problem, every_class=cheap, from_both_ends=True)
        self._evidence: dict[str, Judged] = {}
        self._witnesses: dict[str, OrbitModel] = {}
        """The model that each symmetry's evidence comes from."""
        self._spared_alone: set[str] = set()
        """Edges that can go while all others stay, but not from the class that the search found."""
        self._overruled: dict[str, tuple[Judged, OrbitModel]] = {}
        """Dependences as they were first seen. They stand again if the last word on them is unclear."""

    def choose(self) -> Iterator[Event]:
        found = yield from self.search.run()
        for name in self._lattice.free:
            yield from self._weigh(name, found, self._lattice.model_for(found))
            if self._may_be_half_learnt(name):
                yield from self._look_closer(name, found)
        doubtful = [name for name in self._lattice.varied if self._is_in_doubt(name)]
        for position, name in enumerate(doubtful):
            yield from self._check(
                name, tuple(each for each in doubtful[position:] if each in self._spared_alone)
            )
        self.chosen = chosen = self._class_of_verdicts()
        if chosen != found:
            yield Moved(phase="verdicts", edges=chosen, score=(yield from self.search.score(chosen)))
        yield from self._relate(found, chosen)
        for name, evidence in self._evidence.items():
            if evidence.affected:
                self._exhibit(evidence)
            yield evidence.model_copy(
                update={"undertrained": self._lattice.undertrained.get(self._witnesses[name], False)}
            )

    def fits_left(self) -> int:
        models = 2 ** (len(self._lattice.free) - len(self._lattice.read_off))
        return max(0, min(super().fits_left(), models - len(self._lattice.models) - 1))

    def steps_per_fit(self) -> int:
        folds, plain = (
            self._lattice.folds,
            self.problem.plain_class.changed(weighs_views=self._lattice.varied),
        )
        blanks = bool(self._lattice.blanked)
        return self.problem.orbit_schedule(
            plain, len(folds[0].fitted), len(folds), blanks=blanks
        ).steps * len(folds)

    def model_of(self, edges: Edges) -> InvariantModel:
        return self._lattice.model_for(edges).as_model(edges)

    def _score(self, edges: Edges, trying: str) -> Generator[Event, None, ClassScored]:
        return (yield from self._lattice.score(edges, trying))

    def _loss_of(self, edges: Edges) -> Generator[Event, None, float]:
        yield from self.search.score(edges)
        return self._lattice.loss(edges)

    def _weigh(self, name: str, found: Edges, witness: OrbitModel) -> Generator[Event, None, None]:
        self._witnesses[name] = witness
        self._spared_alone.discard(name)
        yield from self._judge(name, found)
        if self.problem.environments:
            yield from self._judge_by_environment(name, found)

    def _may_be_half_learnt(self, name: str) -> bool:
        """A model that shares its steps among symmetries can miss that a variation is absent. It then takes
        its own trouble with the strange views for a modest dependence. In a table the absence is plain."""
        evidence, witness = self._evidence[name], self._witnesses[name]
        shared = name in self._lattice.varied and len(witness.varied) > 1
        if not shared or evidence.shortcut or self.problem.context.schema.kind == "table":
            return False
        if evidence.verdict == "unclear":
            return evidence.learnt and evidence.low > 0 and witness.contrasts[name].occurrence < MOSTLY_THERE
        return evidence.verdict == "depends" and evidence.cost < MODEST_COST

    def _look_closer(self, name: str, found: Edges) -> Generator[Event, None, None]:
        """The same question, put to a model that varies this symmetry alone."""
        lattice = self._lattice
        edges = lattice.with_edges(found, add=lattice.read_off)
        model = yield from lattice.fitted(edges, (name,), "check", name)
        if lattice.evidence[model][name].verdict != "unclear":
            if self._evidence[name].verdict == "depends":
                self._overruled[name] = self._evidence[name], self._witnesses[name]
            yield from self._weigh(name, found, model)

    def _judge(self, name: str, found: Edges) -> Generator[Event, None, None]:
        """The orbit model tests a symmetry with all the others heeded, which is the most sensitive."""
        lattice, model, alone = self._lattice, self._witnesses[name], None
        if name in lattice.varied:
            self._evidence[name] = alone = lattice.evidence[model][name]
            if alone.verdict == "depends" or name not in found:
                return
        heeding, ignoring = yield from self._sides(name, found)
        in_class = lattice.judge.between_classes(name, heeding, ignoring, lattice.occurrences.get(name))
        if alone is None:
            self._evidence[name] = in_class
        elif in_class.verdict == "depends" and in_class.cost > alone.tolerance:
            self._spared_alone.add(name)

    def _judge_by_environment(self, name: str, found: Edges) -> Generator[Event, None, None]:
        lattice = self._lattice
        heeding, ignoring = yield from self._sides(name, found)
        shift = lattice.shift_added(name, found)
        self._evidence[name] = lattice.judge.charge.judged(
            self._evidence[name], heeding, ignoring, shift, has_edge=name in found
        )

    def _sides(self, name: str, found: Edges) -> Generator[Event, None, tuple[Floats, Floats]]:
        """The predictions of the class that was found, with the symmetry's edge and without."""
        lattice = self._lattice
        heeding, ignoring = lattice.with_edges(found, add=(name,)), lattice.with_edges(found, drop=(name,))
        for edges in (heeding, ignoring):
            yield from self.search.score(edges, name)
        return lattice.predictions[heeding], lattice.predictions[ignoring]

    def _is_in_doubt(self, name: str) -> bool:
        """A close cost may be a dependence half learnt, and a class that is not learnt may hide one."""
        evidence, contrast = self._evidence[name], self._witnesses[name].contrasts[name]
        if evidence.verdict == "depends" or evidence.shortcut or not evidence.learnt:
            return False
        if name in self._spared_alone or (evidence.verdict == "unclear" and evidence.low > 0):
            return True
        missed = self._lattice.judge_of_all.misses_a_class(as_array(contrast.ignoring))
        return missed and contrast.occurrence > MOSTLY_THERE

    def _check(self, name: str, still_needed: Edges) -> Generator[Event, None, None]:
        """A second model varies this symmetry alone, and ignores all that seem not to matter."""
        edges = self._lattice.with_edges(self._class_of_verdicts(), add=(name, *still_needed))
        if self._lattice.varied == (name,) and edges in self._lattice.models:  # It would be the same model.
            return
        model = yield from self._lattice.fitted(edges, (name,), "check", name)
        checked = self._lattice.evidence[model][name]
        # Finding the observed view gets harder as more is ignored, which is no sign of a dependence.
        only_harder = name in self._spared_alone and model.contrasts[name].occurrence < MOSTLY_THERE
        if checked.verdict == "unclear" and name in self._overruled:
            self._evidence[name], self._witnesses[name] = self._overruled[name]
        elif checked.learnt and not only_harder:
            kept = self._evidence[name].model_dump(include={"shift", "gains"})
            self._evidence[name], self._witnesses[name] = checked.model_copy(update=kept), model

    def _class_of_verdicts(self) -> Edges:
        return tuple(
            each.name
            for each in self.problem.experiment.symmetry
            if each.depends == "yes" or (each.depends == "auto" and has_edge(self._evidence[each.name]))
        )

    def _relate(self, found: Edges, chosen: Edges) -> Generator[Event, None, None]:
        lattice, problem = self._lattice, self.problem
        needed = tuple(
            name for name, each in self._evidence.items() if each.verdict == "depends" and name in found
        )
        pairs = yield from relations.only_together(lattice, self._loss_of, found, needed)
        part_of = including(problem.symmetries, problem.context, problem.cancel)
        spare = tuple(
            name for name, each in self._evidence.items() if name not in chosen and not each.shortcut
        )
        for name, evidence in self._evidence.items():
            partners = [other for pair in pairs if name in pair for other in pair if other != name]
            stand_ins: Edges = ()
            if name in needed and (name not in lattice.varied or name in self._spared_alone):
                stand_ins = yield from relations.stand_ins(lattice, self._loss_of, chosen, name, spare)
            self._evidence[name] = evidence.model_copy(
                update={
                    "only_with": tuple(
                        each for each in partners if each not in part_of[name] and name not in part_of[each]
                    ),
                    "stand_ins": stand_ins,
                    "part_of": part_of[name],
                }
            )

    def _exhibit(self, evidence: Judged) -> None:
        problem, name = self.problem, evidence.symmetry
        if name not in self._lattice.varied:
            return
        pairs = []
        for affected in evidence.affected:
            row = int(np.searchsorted(problem.rows, affected.example))
            other = problem.context.schema.classes.index(affected.confused_with)
            view = self._witnesses[name].confusing_view(row, name, other)
            pairs.append([as_float(problem.train.x[row]).cpu().numpy(), view.cpu().numpy()])
        self.exhibits[name] = np.array(pairs)
