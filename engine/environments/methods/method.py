"""What the comparison asks of a method."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import ClassVar

from asymmetry.engine.events import Event, FitStarted, MethodName
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import Labelled


class Diverged(Exception):
    """The fit has no model."""


class Method(ABC):
    """One fit, with one weight. A method knows the environments, and nothing of the symmetries."""

    name: ClassVar[MethodName]
    weights: ClassVar[tuple[float, ...]] = ()
    """Those that are chosen among by default. None, where it has nothing to weigh."""

    def __init__(self, problem: Problem, examples: Labelled, weight: float | None) -> None:
        self.problem, self.examples, self.weight = problem, examples, weight

    @abstractmethod
    def steps(self) -> int: ...

    @abstractmethod
    def fit(self, started: FitStarted) -> Generator[Event, None, InvariantModel]:
        """Reports as it goes. Raises Diverged."""
