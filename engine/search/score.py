"""What the search and the run ask of a score."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from typing import Any

from numpy.typing import NDArray

from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.search.greedy import Search
from asymmetry.engine.spec.events import Edges, Event, HypothesisScored
from asymmetry.engine.training.problem import Problem


class Score(ABC):
    """Scores a hypothesis as NLL + COMP + R, in nats. Lower is better."""

    def __init__(self, problem: Problem, *, every_class: bool = False, from_both_ends: bool = False) -> None:
        self.problem = problem
        self.search = Search(
            {symmetry.name: symmetry.depends for symmetry in problem.experiment.symmetry},
            self._reported,
            every_class=every_class or problem.experiment.search.every_class,
            from_both_ends=from_both_ends,
        )
        self.chosen: Edges = ()
        self.exhibits: dict[str, NDArray[Any]] = {}
        """By symmetry, for each affected class: an example, and the view that it is confused through."""

    def choose(self) -> Iterator[Event]:
        """Leaves its answer in `chosen`."""
        self.chosen = yield from self.search.run()

    def fits_left(self) -> int:
        """A guess, which leaves out the fit in progress."""
        return max(0, self.search.expected_hypotheses() - len(self.search.scores) - 1)

    @abstractmethod
    def steps_per_fit(self) -> int:
        """Counted for each network that is trained."""

    @abstractmethod
    def model_of(self, edges: Edges) -> InvariantModel:
        """A model of a hypothesis that has been scored, for a stopped run to keep."""

    @abstractmethod
    def _score(self, edges: Edges, trying: str) -> Generator[Event, None, HypothesisScored]: ...

    def _reported(self, edges: Edges, trying: str) -> Generator[Event, None, float]:
        scored = yield from self._score(edges, trying)
        yield scored
        return scored.score
