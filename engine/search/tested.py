"""The part of the evidence score that is the same for every learner: one test for each symmetry."""

from abc import abstractmethod
from collections.abc import Generator, Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.search import relations
from asymmetry.engine.search.lattice import Lattice
from asymmetry.engine.search.properties import adds_to_the_others
from asymmetry.engine.search.safe_ranges import SafeRanges
from asymmetry.engine.search.score import Score
from asymmetry.engine.spec.events import Edges, Event, Judged, Moved
from asymmetry.engine.stats.arrays import Floats
from asymmetry.engine.stats.contradiction import has_edge, judged_again
from asymmetry.engine.stats.contrast import Contrast
from asymmetry.engine.stats.costs import losses, paired
from asymmetry.engine.stats.evidence import SELDOM, Affected, Evidence, is_unopposed
from asymmetry.engine.stats.judge import Judge
from asymmetry.engine.stats.shift_penalty import ShiftPenalty
from asymmetry.engine.symmetries.symmetry import Property
from asymmetry.engine.training.blending import Blending

MOST_EXHIBITS = 6


class Predictions(Protocol):
    """Each scored hypothesis's logits for examples that its model has not seen."""

    judge: Judge
    penalty: ShiftPenalty | None

    def balanced(self, edges: Edges) -> Floats: ...

    def loss(self, edges: Edges) -> float: ...

    def shift_added(self, name: str, found: Edges) -> float: ...


class TestedScore(Score):
    _lattice: Lattice
    _predictions: Predictions
    _blending: Blending
    _safe_ranges: SafeRanges

    @abstractmethod
    def _tested(self, name: str, heeded: Edges | None = None) -> Generator[Event, None, Evidence]:
        """Over its views, with these edges or with all."""

    @abstractmethod
    def _exhibit(self, name: str, affected: Affected) -> NDArray[Any]:
        """Its example, and the view through which that passes for the other class."""

    def _verdicts(self, found: Edges) -> Iterator[Event]:
        """`found` is the hypothesis that each edge is added to and taken from."""
        lattice, evidence = self._lattice, dict[str, Evidence]()
        for name in lattice.free:
            evidence[name] = yield from self._weighed(name, found)
        yield from self._hidden_in_a_missed_class(evidence)
        hidden = yield from self._hidden_by_each_other(found, evidence)
        self.chosen = chosen = lattice.of_verdicts(evidence)
        yield Moved(phase="verdicts", edges=chosen, score=(yield from self.search.score(chosen)))
        replaceable = [name for name in lattice.free if name not in lattice.varied or name in hidden]
        related = yield from relations.related(
            self.problem, lattice, self._loss_of, evidence, found, chosen, replaceable
        )
        for name, each in related.items():
            if each.affected and name in lattice.varied:
                self.exhibits[name] = np.array(
                    [self._exhibit(name, own) for own in each.affected[:MOST_EXHIBITS]]
                )
            yield Judged.model_validate(dict((yield from self._safe_ranges.added_to(each))))

    def _weighed(self, name: str, found: Edges, *, alone: bool = False) -> Generator[Event, None, Evidence]:
        """If `alone`, the test ignores all that `found` does."""
        lattice, predictions = self._lattice, self._predictions
        sides = lattice.with_edges(found, add=(name,)), lattice.with_edges(found, drop=(name,))
        for edges in sides:
            yield from self.search.score(edges, name)
        heeding, ignoring = map(predictions.balanced, sides)
        if name in lattice.varied:
            evidence = yield from self._tested(name, sides[0] if alone else None)
        else:
            evidence = predictions.judge.evidence(
                name, Contrast(heeding, ignoring), lattice.occurrences.get(name)
            )
        properties = {
            each for each, own in self.problem.hypotheses.symmetries.items() if isinstance(own, Property)
        }
        if name in properties and properties <= set(sides[0]) and evidence.low > 0:
            adds = yield from adds_to_the_others(self.problem, self._blending, name, sides[0])
            evidence = judged_again(evidence.model_copy(update={"unexplained": not adds}))
        accuracy, price = predictions.judge.accuracy(heeding), predictions.judge.price(heeding, ignoring)
        evidence = evidence.model_copy(update={"accuracy": accuracy, "price": price})
        if predictions.penalty is None:
            return evidence
        shift = predictions.shift_added(name, found)
        return predictions.penalty.judged(evidence, heeding, ignoring, shift, has_edge=name in found)

    def _hidden_by_each_other(
        self, found: Edges, evidence: dict[str, Evidence]
    ) -> Generator[Event, None, list[str]]:
        """Two changes that only occur together are never seen one at a time, so nothing has been tested yet.
        If they cannot all be spared, each is tested while the others are ignored."""
        predictions, judge, hidden = self._predictions, self._predictions.judge, list[str]()
        dropped = (evidence[name] for name in self._lattice.varied if not has_edge(evidence[name]))
        unseen = [each.symmetry for each in dropped if not each.shortcut and (each.occurrence or 0) < SELDOM]
        for name in (each for each in unseen if each in found and len(unseen) > 1):
            yield from self.search.score(chosen := self._lattice.of_verdicts(evidence))
            spared, kept = (losses(predictions.balanced(each), judge.labels) for each in (chosen, found))
            if paired(spared - kept, judge.groups).low < judge.tolerance:
                break
            together = yield from self._weighed(name, chosen, alone=True)
            if has_edge(together):
                evidence[name] = together
                hidden.append(name)
        return hidden

    def _hidden_in_a_missed_class(self, evidence: dict[str, Evidence]) -> Iterator[Event]:
        """A class that the model has not learnt could not object. Ignoring what was cleared may teach it."""
        cleared = [
            name
            for name in self._lattice.varied
            if evidence[name].verdict == "invariant" and not evidence[name].shortcut
        ]
        for name in cleared if len(cleared) > 1 else ():
            if not is_unopposed(evidence[name]) and self._misses_a_class(name):
                again = yield from self._weighed(name, self._lattice.of_verdicts(evidence), alone=True)
                evidence[name] = again if again.verdict == "depends" else evidence[name]

    def _misses_a_class(self, name: str) -> bool:
        """Whether the model that tested it does, and would learn more from ignoring the others."""
        return False

    def _loss_of(self, edges: Edges) -> Generator[Event, None, float]:
        yield from self.search.score(edges)
        return self._predictions.loss(edges)
