"""What is known of one symmetry. A result stores this, and a rule turns it into a verdict."""

from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict

Verdict = Literal["depends", "invariant", "unclear"]


class Affected(BaseModel):
    """What ignoring a symmetry costs the examples of one class."""

    model_config = ConfigDict(frozen=True)

    label: str
    confused_with: str
    """The class that gains most of the probability that they lose."""
    cost: float
    low: float
    """A lower bound that holds for all classes at once."""
    tolerance: float
    example: int
    """One that suffers most, counted from 0 among the labelled training examples."""


class Evidence(BaseModel):
    """The evidence on one symmetry. Costs are in nats an example."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    symmetry: str
    verdict: Verdict
    cost: float
    """The held-out loss that ignoring it adds. `low` and `high` bound it."""
    low: float
    high: float
    tolerance: float
    occurrence: float | None = None
    """From 0, where the data never shows this variation, to 1, where it shows all of it."""
    learnt: bool = True
    """Whether the network predicts better than the classes' shares alone."""
    undertrained: bool = False
    """Whether it still fitted its own examples poorly when training ended."""
    affected: tuple[Affected, ...] = ()
    """The classes that suffer most."""
    affected_classes: int = 0
    """How many suffer in all."""
    only_with: tuple[str, ...] = ()
    """Symmetries without whose edges its own is worth next to nothing, and the reverse."""
    stand_ins: tuple[str, ...] = ()
    """Symmetries whose edge would do as well in place of its own."""
    part_of: tuple[str, ...] = ()
    """Symmetries that include all its transformations."""
    shortcut: bool = False
    """It predicts the label, but differently in each environment. Its verdict is then invariant."""
    shift: float = 0.0
    """What its edge adds to the worth of knowing the environment."""
    gains: tuple[float | None, ...] = ()
    """Its cost within each environment."""


AnyEvidence = TypeVar("AnyEvidence", bound=Evidence)
