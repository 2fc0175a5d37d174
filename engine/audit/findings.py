"""What an audit found. It needs no torch, so that a saved one opens at once."""

from typing import Any, Literal

from numpy.typing import NDArray
from pydantic import Field, SkipValidation

from asymmetry.engine.core.settings import Record
from asymmetry.engine.stats.evidence import Verdict

Status = Literal["fragile", "blind", "sound", "unclear"]
FAULTS: tuple[Status, ...] = ("fragile", "blind")


class Shares(Record):
    changed: float
    """The share of predictions that differ from those on the untouched examples."""
    accuracy: float
    """Against the labels that the examples came with."""


class AtAmount(Shares):
    amount: float


class Measures(Shares):
    """Of all examples or one class's, under random transformations."""

    status: Status
    examples: int
    interval: tuple[float, float]
    """Of `changed`, at 95%."""
    fragility: float | None
    """The share of predictions that change where the label is known to hold. None where it nowhere is."""
    expected: float | None
    """About the least share of labels that change. None where none is known to."""
    curve: tuple[AtAmount, ...] = ()
    typical_flip: float | None = None
    """The median of the smallest flips, by how far they are from no change."""


class Worst(Record):
    example: int
    """Counted from 0 in the audited part of the data."""
    label: str
    before: str
    after: str
    confidence: float
    """In `after`."""
    amount: float | None = None


class Finding(Measures):
    """On one symmetry, or on the join of several."""

    name: str
    members: tuple[str, ...]
    verdict: Verdict
    """On the label, not on the model."""
    unseen: bool = False
    """The data never shows the change, so that the label holds is only supposed."""
    amount: str = ""
    """What its amounts are, with their unit."""
    is_factor: bool = False
    classes: dict[str, Measures]
    smallest_flip: tuple[float | None, ...] = ()
    """For each audited example, the smallest amount that changes its prediction, if any does."""
    worst: tuple[Worst, ...] = ()


class Performance(Shares):
    """`changed` and `accuracy` are under the join of the mended symmetries."""

    untouched: float
    """The accuracy on untouched examples."""
    calls: int
    """Of the user's model, for one prediction."""
    seconds: float
    """For one prediction."""


class Mending(Record):
    symmetries: tuple[str, ...]
    method: str
    sampled: tuple[str, ...]
    """Those that it is only roughly invariant to."""
    before: Performance
    after: Performance


class Audit(Record):
    model: str
    sha256: str | None = None
    """Of the model's file."""
    part: Literal["test", "train"]
    rows: tuple[int, ...]
    """The audited examples, counted from 0 in that part."""
    accuracy: float
    interval: tuple[float, float]
    tolerance: float
    symmetries: tuple[Finding, ...]
    joins: tuple[Finding, ...] = ()
    mending: Mending | None = None
    preprocessing: dict[str, Any] = Field(default_factory=dict)
    """The settings that were applied, whether stated or declared."""
    notes: tuple[str, ...] = ()
    seconds: float
    model_seconds: float
    """The part of `seconds` that the model itself took."""
    exhibits: SkipValidation[tuple[NDArray[Any], ...]] = Field(default=(), exclude=True)
    """For each of `findings`, its worst examples: each as it was and as it was changed, made small."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*self.symmetries, *self.joins)

    @property
    def mendable(self) -> list[str]:
        """The symmetries that the label ignores and the model does not: alone or, failing that, in a join."""
        fragile = [each for each in self.findings if each.status == "fragile" and each.verdict == "invariant"]
        return [each.name for each in fragile if each in self.symmetries] or list(
            fragile[0].members if fragile else ()
        )

    def failing(self, most_changed: float) -> list[Finding]:
        """Those that the model is blind to, or more fragile under than this."""
        return [
            each for each in self.findings if each.status == "blind" or (each.fragility or 0) > most_changed
        ]
