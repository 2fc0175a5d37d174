"""The search over edges from symmetries to the label. It knows nothing of how a hypothesis is scored."""

from collections.abc import Callable, Generator, Mapping
from itertools import combinations

from asymmetry.engine.spec.events import Edges, Event, Moved
from asymmetry.engine.symmetries.kind import Depends

Scorer = Callable[[Edges, str], Generator[Event, None, float]]
"""Scores a hypothesis, given the symmetry being tried, and reports as it goes."""


class Search:
    """Adds edges while the score falls, then removes edges while it falls. No hypothesis is scored twice.

    That misses a label that needs two symmetries together. `from_both_ends` first asks which edges the
    hypothesis with all of them cannot spare, and then goes on until no single change helps.
    """

    def __init__(
        self,
        depends: Mapping[str, Depends],
        scorer: Scorer,
        *,
        every_class: bool = False,
        from_both_ends: bool = False,
    ) -> None:
        self._depends, self._scorer = depends, scorer
        self._every_hypothesis, self._from_both_ends = every_class, from_both_ends
        self._free = tuple(name for name, setting in depends.items() if setting == "auto")
        self.scores: dict[Edges, float] = {}
        self.current = self._with(())

    def run(self) -> Generator[Event, None, Edges]:
        yield Moved(phase="start", edges=self.current, score=(yield from self.score(self.current)))
        if self._from_both_ends:
            yield from self._look_from_the_top()
        settled = None
        while settled != self.current:
            settled = self.current
            yield from self._climb(adding=True)
            yield from self._climb(adding=False)
            if not self._from_both_ends:
                break
        if self._every_hypothesis:
            for size in range(len(self._free) + 1):
                for chosen in combinations(self._free, size):
                    yield from self.score(self._with(chosen))
            yield from self._jump_to_best()
        return self.current

    def best(self) -> Edges:
        return min(self.scores, key=lambda edges: (self.scores[edges], len(edges)))

    def margins(self, edges: Edges) -> dict[str, float]:
        """How much worse each neighbour of a hypothesis scored, by the symmetry that it differs in."""
        return {
            name: score - self.scores[edges]
            for other, score in self.scores.items()
            if len(differing := set(other) ^ set(edges)) == 1
            for name in differing
        }

    def expected_hypotheses(self) -> int:
        """How many hypotheses will have been scored in the end, if the search takes about one more step."""
        lattice: int = 2 ** len(self._free)
        if self._every_hypothesis:
            return lattice
        if self._from_both_ends:
            return min(lattice, max(2 * len(self._free) + 2, len(self.scores) + 1))
        unscored = sum(self._toggled(name) not in self.scores for name in self._free)
        absent = sum(name not in self.current for name in self._free)
        return min(lattice, max(len(self.scores), 1) + unscored + max(absent - 1, 0))

    def _look_from_the_top(self) -> Generator[Event, None, None]:
        with_all = yield from self.score(self._with(self._free))
        needed = []
        for name in self._free:
            others = tuple(other for other in self._free if other != name)
            if (yield from self.score(self._with(others), name)) > with_all:
                needed.append(name)
        yield from self.score(self._with(tuple(needed)))
        yield from self._jump_to_best()

    def _jump_to_best(self) -> Generator[Event, None, None]:
        if self.scores[self.best()] < self.scores[self.current]:
            self.current = self.best()
            yield Moved(phase="best", edges=self.current, score=self.scores[self.current])

    def _climb(self, *, adding: bool) -> Generator[Event, None, None]:
        while move := (yield from self._best_move(adding)):
            self.current = self._toggled(move)
            score = self.scores[self.current]
            yield Moved(phase="add" if adding else "remove", symmetry=move, edges=self.current, score=score)

    def _best_move(self, adding: bool) -> Generator[Event, None, str]:
        best, lowest = "", self.scores[self.current]
        for name in self._free:
            if (name in self.current) != adding:
                score = yield from self.score(self._toggled(name), name)
                if score < lowest:
                    best, lowest = name, score
        return best

    def score(self, edges: Edges, trying: str = "") -> Generator[Event, None, float]:
        if edges not in self.scores:
            self.scores[edges] = yield from self._scorer(edges, trying)
        return self.scores[edges]

    def _with(self, chosen: tuple[str, ...]) -> Edges:
        return tuple(name for name, setting in self._depends.items() if setting == "yes" or name in chosen)

    def _toggled(self, toggle: str) -> Edges:
        return tuple(name for name in self._depends if (name in self.current) != (name == toggle))
