"""What the search and the run ask of a score."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from typing import ClassVar

from asymmetry.engine.events import ClassScored, Edges, Event, Judged
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.training.problem import Problem

HELD_OUT_EXAMPLES = 2000


class Score(ABC):
    """Scores a class as NLL + COMP + R, in nats. Lower is better."""

    from_both_ends: ClassVar[bool] = False
    """Whether the search also looks from the class with every edge."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._lowest = float("inf")
        self.best_model: InvariantModel | None = None
        """A fit of the best class so far, which a stopped run keeps."""

    def __call__(self, edges: Edges, trying: str) -> Generator[Event, None, float]:
        scored, model = yield from self._fit(edges, trying)
        if scored.score < self._lowest:
            self._lowest, self.best_model = scored.score, model
        yield scored
        return scored.score

    def prepare(self) -> Iterator[Event]:
        """Work that comes before the first class."""
        yield from ()

    def judge(self, chosen: Edges) -> Iterator[Judged]:
        """The evidence on each symmetry, where the score has more to say than its choice."""
        yield from ()

    @abstractmethod
    def steps_per_class(self) -> int:
        """Counted for each network that is trained."""

    @abstractmethod
    def _fit(
        self, edges: Edges, trying: str
    ) -> Generator[Event, None, tuple[ClassScored, InvariantModel]]: ...
