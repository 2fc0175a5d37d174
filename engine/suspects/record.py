"""What the search for suspects found. It needs no torch, so that a saved one opens at once."""

from typing import Annotated, Any, Literal, Self

from numpy.typing import NDArray
from pydantic import Field, SerializeAsAny, SkipValidation, WrapValidator

from asymmetry.engine.core.settings import Record
from asymmetry.engine.spec.experiment import of_its_kind
from asymmetry.engine.symmetries.kind import Kind

Alarm = Literal["", "meaningless", "stamped", "abrupt", "alone", "unstable"]
"""Why a suspect is more than something that a model ought to use: it should say nothing; it is the same in
every picture; it is on or off, and some examples clearly break its tie; it gives away far more than
all else; or its tie differs between environments."""


class WorstGroup(Record):
    """Of the examples of one class that show a suspect, or of those that do not. They were held out."""

    label: str
    shows: bool
    examples: int
    accuracy: float


class Strip(Record):
    """A few examples that show a suspect, made small. A table has none."""

    pictures: SkipValidation[NDArray[Any]]
    lit: SkipValidation[NDArray[Any]]
    """For each, a mask of its rows and columns, or of its channels and steps."""
    labels: tuple[str, ...]


class Suspect(Record):
    symmetry: Annotated[SerializeAsAny[Kind], WrapValidator(of_its_kind)]
    """Set to no, it makes a model ignore the suspect."""
    subject: str
    """What it is, to begin a sentence."""
    showing: str
    """What the examples that show it do, as in "have it" or "are above 300"."""
    columns: tuple[str, ...] = ()
    label: str
    """The class, or the range of a numeric label, that it goes with."""
    shares: dict[str, float]
    """By class, the share of the examples that show it."""
    others: float
    """That share among all classes but `label`."""
    tie: float
    """The share of the information about that class which it gives alone."""
    lean: float
    """The share of what sets that class apart in the model's outputs which runs through it."""
    alarm: Alarm = ""
    calmed: Alarm = ""
    """The alarm that it had, while it was only a trace of another suspect that the model now ignores."""
    kept: bool = False
    """The user has said that it belongs, so its alarm is answered."""
    by_environment: dict[str, float] = Field(default_factory=dict)
    """Where its tie differs between them: how much more often that class shows it than the others do."""
    before: WorstGroup | None = None
    after: WorstGroup | None = None
    """Once it is ignored."""
    hindrance: str = ""
    """Why it cannot be ignored, as a sentence."""
    strip: Strip | None = Field(default=None, exclude=True)
    examples: tuple[str, ...] = Field(default=(), exclude=True)
    """The training files that show it. Their names are not saved."""

    @property
    def name(self) -> str:
        return self.symmetry.name


class Suspects(Record):
    found: tuple[Suspect, ...] = ()
    """Those with an alarm first, and then by how much the model leans on them."""
    checked: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    seconds: float = 0.0

    def without_examples(self) -> Self:
        bare = (each.model_copy(update={"strip": None, "examples": ()}) for each in self.found)
        return self.model_copy(update={"found": tuple(bare)})

    def keeping(self, name: str) -> Self:
        found = (each.model_copy(update={"kept": each.kept or each.name == name}) for each in self.found)
        return self.model_copy(update={"found": tuple(found)})

    def named(self, name: str) -> Suspect | None:
        return next((each for each in self.found if each.name == name), None)
