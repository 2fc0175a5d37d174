"""A run, as far as it has got: its settings, its events, and its model as arrays. Needs no torch."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from numpy.typing import NDArray

from asymmetry.engine.events import Event, Finished, Started
from asymmetry.engine.experiment import Experiment
from asymmetry.engine.models.spec import ModelSpec

Reported = TypeVar("Reported", bound=Event)


@dataclass
class Result:
    experiment: Experiment
    created: str
    """When the run began, in ISO 8601."""
    versions: dict[str, str]
    events: list[Event] = field(default_factory=list)
    """Everything but progress, in order. Fed to the window, they replay the run."""
    model: ModelSpec | None = None
    weights: dict[str, NDArray[Any]] = field(default_factory=dict)
    exhibits: dict[str, NDArray[Any]] = field(default_factory=dict)
    """By symmetry, for each affected class: an example, and the view that it is confused through."""
    code: dict[str, str] = field(default_factory=dict)
    """The text of each Python file that the symmetries use, by its path."""
    path: Path | None = None
    """The file that it was last saved to or read from."""

    def all(self, kind: type[Reported]) -> list[Reported]:
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def started(self) -> Started | None:
        return next(iter(self.all(Started)), None)

    @property
    def finished(self) -> Finished | None:
        return next(iter(self.all(Finished)), None)

    @property
    def numeric(self) -> bool:
        """Whether the label is a number."""
        return self.started is not None and self.started.data.amount is not None

    @property
    def status(self) -> Literal["finished", "stopped", "unfinished"]:
        if self.finished is None:
            return "unfinished"
        return "stopped" if self.finished.stopped else "finished"
