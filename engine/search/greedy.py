"""The search over edges from symmetries to the label. It knows nothing of how a hypothesis is scored."""

from collections.abc import Callable, Mapping
from typing import Literal

from asymmetry.engine.spec.events import Edges, Moved, Tell
from asymmetry.engine.stats.subset_rule import subsets_of
from asymmetry.engine.symmetries.kind import Depends

Scorer = Callable[[Edges, str], float]
"""Scores a hypothesis, given the symmetry being tried."""


class Search:
    """Adds edges while the score falls, then removes edges while it falls. No hypothesis is scored twice."""

    def __init__(self, depends: Mapping[str, Depends], scorer: Scorer, tell: Tell) -> None:
        self._depends, self._scorer, self._tell = depends, scorer, tell
        self._free = tuple(name for name, setting in depends.items() if setting == "auto")
        self.scores: dict[Edges, float] = {}
        self.current = self._with(())

    def run(self, *, every_class: bool = False) -> Edges:
        self._tell(Moved(phase="start", edges=self.current, score=self._score(self.current)))
        self._climb(adding=True)
        self._climb(adding=False)
        for chosen in subsets_of(self._free) if every_class else ():
            self._score(self._with(chosen))
        best = min(self.scores, key=lambda edges: (self.scores[edges], len(edges)))
        if every_class and self.scores[best] < self.scores[self.current]:
            self.current = best
            self._tell(Moved(phase="best", edges=best, score=self.scores[best]))
        return self.current

    def margins(self, edges: Edges) -> dict[str, float]:
        """How much worse each neighbour of a hypothesis scored, by the symmetry that it differs in."""
        return {
            name: score - self.scores[edges]
            for other, score in self.scores.items()
            if len(differing := set(other) ^ set(edges)) == 1
            for name in differing
        }

    def _climb(self, *, adding: bool) -> None:
        while True:
            moves = [name for name in self._free if (name in self.current) != adding]
            scores = {name: self._score(self._toggled(name), name) for name in moves}
            move = min(moves, key=scores.__getitem__, default=None)
            if move is None or scores[move] >= self.scores[self.current]:
                return
            self.current = self._toggled(move)
            phase: Literal["add", "remove"] = "add" if adding else "remove"
            self._tell(Moved(phase=phase, symmetry=move, edges=self.current, score=scores[move]))

    def _score(self, edges: Edges, trying: str = "") -> float:
        if edges not in self.scores:
            self.scores[edges] = self._scorer(edges, trying)
        return self.scores[edges]

    def _with(self, chosen: tuple[str, ...]) -> Edges:
        return tuple(name for name, setting in self._depends.items() if setting == "yes" or name in chosen)

    def _toggled(self, toggle: str) -> Edges:
        return tuple(name for name in self._depends if (name in self.current) != (name == toggle))
