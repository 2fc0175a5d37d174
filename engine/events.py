"""What a run reports as it goes. The window, the progress bar and the result file read this one stream."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from asymmetry.engine.data.schema import Schema

Edges = tuple[str, ...]
"""A class of models, as the symmetries with an edge to the label, in the experiment's order."""


class Event(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")


class Progress(Event):
    """The only event that is not saved."""

    text: str
    fraction: float = 0.0
    seconds_left: float | None = None


class Started(Event):
    data: Schema
    fingerprint: str
    train_examples: int
    validation_examples: int
    test_examples: int
    """Without any, held-out accuracy is that on the validation examples."""
    device: str
    notes: tuple[str, ...] = ()


class FitStarted(Event):
    fit: int
    """Counts from 0. The points and the score of this fit carry the same number."""
    role: Literal["class", "final", "baseline"]
    edges: Edges
    steps: int
    trying: str = ""
    """The symmetry whose edge the search is trying to add or remove."""


class Point(Event):
    """Running figures from within a fit, taken from its batches and from a sample of held-out examples."""

    fit: int
    step: int
    nll: float
    comp: float | None = None
    r: float | None = None
    train_accuracy: float
    held_out_accuracy: float | None = None

    @property
    def score(self) -> float | None:
        return None if self.comp is None or self.r is None else self.nll + self.comp + self.r


class ClassScored(Event):
    fit: int
    edges: Edges
    examples: int
    nll: float
    comp: float
    r: float
    train_accuracy: float
    held_out_accuracy: float | None = None
    seconds: float

    @property
    def score(self) -> float:
        return self.nll + self.comp + self.r


class Moved(Event):
    """The search has gone to a class. `best` is a jump to the lowest score so far."""

    phase: Literal["start", "add", "remove", "best"]
    symmetry: str = ""
    edges: Edges
    score: float


class Judged(Event):
    """The evidence on one symmetry, with the other edges as chosen. Costs are in nats an example."""

    symmetry: str
    verdict: Literal["depends", "invariant", "unclear"]
    cost: float
    """The held-out loss that ignoring it adds. `low` and `high` bound it at 95%."""
    low: float
    high: float
    tolerance: float
    occurrence: float | None = None
    """From 0, where the data never shows this variation, to 1, where it shows all of it."""
    learnt: bool = True
    """Whether the chosen class predicts better than the classes' shares alone."""


class Accuracy(BaseModel):
    train: float | None = None
    validation: float | None = None
    test: float | None = None


class Simulated(BaseModel):
    """Accuracy on held-out examples that we transformed ourselves, with their labels kept."""

    symmetry: str
    model: float
    baseline: float


class Finished(Event):
    """The last event. A stopped run reports the best class among those that it finished, if any."""

    stopped: bool = False
    depends: Edges = ()
    invariant: Edges = ()
    unclear: Edges = ()
    ignored: Edges = ()
    """What the model is invariant to: the invariant symmetries, and some of the unclear ones."""
    accuracy: Accuracy = Accuracy()
    baseline_accuracy: Accuracy = Accuracy()
    simulated: tuple[Simulated, ...] = ()
    invariance_error: dict[str, float | None] = {}
    """For each ignored symmetry, the most that it moved a prediction; None where that cannot be tried."""
    sampled: Edges = ()
    """The ignored symmetries that the model is only roughly invariant to."""
    not_lumpable: tuple[tuple[str, str], ...] = ()
    """Pairs of an ignored symmetry and one with an edge, between which invariance guarantees nothing."""
    seconds: float
