"""The state of reading one file, and what a reader hands back."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.cancel import Cancelled, CancelToken
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.dataset import Origins
from asymmetry.engine.data.modalities.registry import MODALITIES
from asymmetry.engine.data.outline import Outline
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.spec import ALL_KINDS, DataKind, DataSpec
from asymmetry.engine.data.words import Words

Progress = Callable[[float, str], None]
_SECONDS_BETWEEN_REPORTS = 0.05


@dataclass(frozen=True)
class Dates:
    """When each example was recorded."""

    column: str
    times: NDArray[np.float64]
    """In any unit, with NaN where an example has none."""

    def take(self, keep: NDArray[Any]) -> "Dates":
        return Dates(self.column, self.times[keep])


@dataclass
class Batch:
    """Prepared examples, whose labels are still words. A schema learnt here has no classes yet."""

    schema: Schema
    x: NDArray[Any]
    labels: Words | None = None
    groups: Words | None = None
    environments: Words | None = None
    names: tuple[str, ...] | None = None
    origins: Origins | None = None
    """Where these are set, the labels, groups and environments may be those of whole recordings."""
    dates: Dates | None = None
    rows: NDArray[np.int32] | None = None
    """Where each example stands in its table."""

    def take(self, keep: NDArray[Any]) -> "Batch":
        labels, groups, environments = (
            each and each.take(keep) for each in (self.labels, self.groups, self.environments)
        )
        origins = self.origins and self.origins.take(keep)
        dates = self.dates and self.dates.take(keep)
        rows = None if self.rows is None else self.rows[keep]
        return Batch(self.schema, self.x[keep], labels, groups, environments, None, origins, dates, rows)


@dataclass(frozen=True)
class InMemory:
    """Stands in for a path."""

    name: str
    read: Callable[["Reading"], Batch]


@dataclass
class Reading:
    name: str
    """The file, as messages name it."""
    spec: DataSpec
    purpose: Literal["train", "test", "predict"] = "train"
    schema: Schema | None = None
    """What the examples must be made to fit. None for training data, where it is learnt."""
    kinds: Collection[DataKind] = ALL_KINDS
    for_network: bool = False
    """Whether our own network will learn from it, which takes small images."""
    progress: Progress | None = None
    cancel: CancelToken = field(default_factory=CancelToken)
    span: tuple[float, float] = (0.0, 1.0)
    """The part of the progress bar that the present stage fills."""

    notes: list[str] = field(default_factory=list)
    guesses: dict[str, Any] = field(default_factory=dict)
    outline: Outline = field(default_factory=Outline)
    has_test_part: bool = False
    """The file also holds test data, which its reader gives when the purpose is "test"."""
    split_column: str | None = None
    """The column that marks that part."""
    neighbours_are_alike: bool = False
    """Each row is an example, though the rows look like moments of a recording."""
    take_table: Callable[..., None] | None = None
    """Where the file is one of many, this gets its table, profiles and rows, and no examples are made."""
    code_page: str | None = None
    """That of text which is not Unicode, where the training data settles it."""
    _reported: float = 0.0

    def __post_init__(self) -> None:
        if self.schema:
            self.code_page = self.schema.code_page

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def error(self, problem: str, place: str = "") -> InputError:
        return InputError(f"{self.name}{', ' + place if place else ''}: {problem}")

    def check(self) -> None:
        self.cancel.check()

    def advance(self, share: float) -> None:
        """Report how much of the present stage is done, and stop if asked to."""
        self.check()
        now = time.monotonic()
        if self.progress and now - self._reported >= _SECONDS_BETWEEN_REPORTS:
            self._reported = now
            start, end = self.span
            self.progress(start + (end - start) * min(share, 1.0), f"Reading {self.name}")

    @contextmanager
    def stage(self, first: float, last: float) -> Iterator[None]:
        start, end = self.span
        self.span = (start + (end - start) * first, start + (end - start) * last)
        try:
            yield
        finally:
            self.span = (start + (end - start) * last, end)

    @contextmanager
    def parsing(self, form: str) -> Iterator[None]:
        """Libraries raise all manner of errors on a damaged file; the user needs one."""
        try:
            yield
        except (InputError, Cancelled, MemoryError, PermissionError):
            raise
        except Exception as error:
            raise self.error(
                f"this cannot be read as {form} ({error}). Save or download it again."
            ) from error

    def choose_kind(self, *possible: DataKind) -> DataKind:
        """Settle what the examples are. `possible` has the likeliest first."""
        self.outline.kinds = possible
        wanted = self.schema.kind if self.schema else self.spec.kind
        kind = wanted or next((kind for kind in possible if kind in self.kinds), possible[0])
        self.guesses["kind"] = kind
        if kind not in possible:
            held = " or ".join(MODALITIES[kind].noun for kind in possible)
            if self.schema:
                raise self.error(f"this holds {held}, but the training data held {MODALITIES[kind].noun}.")
            raise self.error(f'this holds {held}, but kind = "{kind}". Remove "kind" from [data].')
        return kind
