"""What a run reports as it goes. The window, the progress bar and the result file read this one stream."""

from collections.abc import Callable
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.stats.evidence import Evidence

Edges = tuple[str, ...]
"""A hypothesis, as the symmetries with an edge to the label, in the experiment's order."""
ScoreName = Literal["evidence", "published"]
MethodName = Literal["erm", "robust", "adaptation", "irm", "vrex", "icp"]
LearnerName = Literal["network", "kernels", "trees", "pretrained"]
Selection = Literal["invariance", "validation", "leave-one-out", "oracle"]
Features = Literal["learnt", "frozen", "columns"]
Role = Literal[
    "class", "final", "baseline", "fold", "refit", "method", "orbit", "check", "gate", "test", "baseline test"
]
"""A hypothesis, a model that may be handed over, the plain one, a network again without a further fold or on
all the examples, a method for environments, the orbit model of formats 1 to 5, a symmetry's test, a hedged
model's gate, and the finished model and the plain one as they go through the test set."""
ByEnvironment = tuple[float | None, ...]
"""A value for each of `Started.environments`, and then one for the test set, if there is one."""


class Event(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants")

    saved: ClassVar[bool] = True
    """Whether a result keeps it."""


Tell = Callable[[Event], None]
"""The one callback through which a run reports."""


class Progress(Event):
    saved = False

    text: str
    fraction: float = 0.0
    seconds_left: float | None = None


class Repeats(BaseModel):
    """The examples that repeat others in one way: as copies, or as overlapping windows."""

    model_config = ConfigDict(frozen=True)

    examples: int = 0
    """That repeat another or are repeated, test examples included."""
    by_chance: int = 0
    """Those of them that merely coincide, as few values are possible. The fields below leave them out."""
    clusters: int = 0
    other_label: int = 0
    """Those in a cluster whose labels differ."""
    in_test: int = 0
    """The test examples that repeat a training example."""
    parted: int = 0
    """The training examples whose cluster could not be kept on one side of the splits."""
    pairs: tuple[tuple[NonNegativeInt, NonNegativeInt], ...] = ()
    """A few, counted from 0 through the labelled training examples and then the test examples."""


class Started(Event):
    data: Schema
    fingerprint: str
    train_examples: int
    validation_examples: int
    test_examples: int
    """Without any, held-out accuracy is that on the validation examples."""
    device: str
    notes: tuple[str, ...] = ()
    environments: tuple[str, ...] = ()
    """Those that are compared: none, or at least two."""
    copies: Repeats | None = None
    """None, as are the windows, in a run from before they were looked for."""
    windows: Repeats | None = None


class FitStarted(Event):
    fit: int
    """Counts from 0. The points and the score of this fit carry the same number."""
    role: Role
    edges: Edges
    steps: int
    trying: str = ""
    """The symmetry whose edge the search is trying to add or remove."""
    method: MethodName | None = None
    weight: float | None = None
    """Of the method's penalty."""
    features: Features = "learnt"
    """That the method's penalty works on."""
    left_out: str = ""
    """The environment that this fit does not see."""
    learner: str = ""
    """What the model is made of."""
    counts_examples: bool = False
    """Whether a step is an example seen, as for a learner that is solved in closed form."""

    @property
    def is_test(self) -> bool:
        """Whether a finished model goes through the test set."""
        return self.role in ("test", "baseline test")


class Measured(Event):
    """Has accuracies or, for a numeric label, root mean squared errors."""

    train_accuracy: float | None = None
    held_out_accuracy: float | None = None
    train_error: float | None = None
    held_out_error: float | None = None

    @property
    def train(self) -> float | None:
        return self.train_error if self.train_accuracy is None else self.train_accuracy

    @property
    def held_out(self) -> float | None:
        return self.held_out_error if self.held_out_accuracy is None else self.held_out_accuracy


def measured(schema: Schema, train: float, held_out: float | None) -> dict[str, Any]:
    """The fields of a Measured event."""
    measure = "error" if schema.amount else "accuracy"
    return {f"train_{measure}": train, f"held_out_{measure}": held_out}


class Point(Measured):
    """Running estimates from within a fit. The last of a fit that scores a hypothesis is that score."""

    fit: int
    step: int
    nll: float
    comp: float | None = None
    r: float | None = None
    risks: ByEnvironment = ()
    penalties: ByEnvironment = ()
    """That of IRMv1, whatever the method."""
    figures: ByEnvironment = ()
    """Accuracies, or errors."""

    @property
    def score(self) -> float | None:
        return None if self.comp is None or self.r is None else self.nll + self.comp + self.r


class Mistake(BaseModel):
    model_config = ConfigDict(frozen=True)

    example: NonNegativeInt
    """Counted from 0 among the test examples or, without any, the labelled training examples."""
    label: NonNegativeInt
    predicted: NonNegativeInt
    probability: float
    """That the hypothesis gave to its prediction."""


class HypothesisScored(Measured):
    fit: int
    edges: Edges
    examples: int
    nll: float
    comp: float
    r: float
    seconds: float
    shift: float = 0.0
    """The nats that knowing the environment would add to its held-out predictions."""
    env: float = 0.0
    """What it pays for them."""
    uncertainty: float | None = None
    """Half of a 95% interval for the score."""
    confusion: tuple[tuple[int, int, int], ...] = ()
    """A label, a prediction, and how many of the held-out examples had both."""
    mistakes: tuple[Mistake, ...] = ()
    """Those that it was surest of."""

    @property
    def score(self) -> float:
        return self.nll + self.comp + self.r + self.env


class Provisional(HypothesisScored):
    """A score that is read off a symmetry's test. That of a fit may yet replace it."""

    saved = False


class Raced(Event):
    """A learner's result on held-out examples, while it ignores nothing."""

    learner: LearnerName
    description: str
    examples: int
    """That it learnt from."""
    metric: float
    """The accuracy, or error."""
    chosen: bool = False


class Moved(Event):
    """The search has gone to a hypothesis. `best` is a jump to the lowest score so far, and `verdicts`
    one to the hypothesis that the evidence on each symmetry asks for."""

    phase: Literal["start", "add", "remove", "best", "verdicts"]
    symmetry: str = ""
    edges: Edges
    score: float


class Judged(Evidence, Event):
    """The evidence on one symmetry, and its verdict."""


class CrossChecked(Event):
    """What the other score chose."""

    score: ScoreName
    edges: Edges
    unclear: Edges = ()
    margins: dict[str, float] = {}
    """For each symmetry, by how many nats its score preferred that choice to the opposite one."""


class Accuracy(BaseModel):
    train: float | None = None
    validation: float | None = None
    test: float | None = None


class Tried(BaseModel):
    """One penalty weight of a method."""

    weight: float | None = None
    features: Features = "learnt"
    criterion: float | None = None
    """What the rule of selection made of it; lower is better. None where it diverged."""


class Curve(BaseModel):
    """The share of examples with a label, or a numeric label's mean, against the model's output h."""

    h: tuple[float, ...] = ()
    y: tuple[float, ...] = ()


class Compared(Event):
    """A method's chosen model, or that of the search, measured in each environment."""

    method: MethodName | Literal["search"]
    fit: int
    oracle: bool = False
    """Whether its settings were chosen on the test set."""
    weight: float | None = None
    features: Features = "learnt"
    tried: tuple[Tried, ...] = ()
    diverged: bool = False
    """Every weight diverged, so there is no model and no metric."""
    overall: Accuracy = Accuracy()
    figures: ByEnvironment = ()
    """Accuracies, or errors, on the validation examples."""
    shift: float | None = None
    """The nats an example that knowing the environment would add to its predictions."""
    curves: tuple[Curve, ...] = ()
    """In the order of `figures`."""
    coefficients: dict[str, float] = {}
    """Of a linear model of a numeric label, by column, in the data's units."""
    seconds: float = 0.0


class SubsetTested(Event):
    """Invariant causal prediction's test of one set of columns."""

    columns: tuple[str, ...]
    p_value: float
    accepted: bool


class Simulated(BaseModel):
    """Accuracy, or error, on held-out examples that we transformed ourselves, with their labels kept."""

    symmetry: str
    model: float
    baseline: float


class Finished(Event):
    """The last event. A stopped run reports the best hypothesis among those that it finished, if any."""

    stopped: bool = False
    depends: Edges = ()
    invariant: Edges = ()
    unclear: Edges = ()
    ignored: Edges = ()
    """What the model is invariant to, for every example."""
    hedged: Edges = ()
    """What it ignores only for examples that look changed."""
    kept: Edges = ()
    """What it heeds, although the label does not depend on it, since ignoring it cost too much."""
    if_exact: float | None = None
    """The held-out accuracy, or error, of a model that ignores all but the dependences, if too dear."""
    fits: tuple[int, int] | None = None
    """The numbers of the fits behind the model and the plain one."""
    accuracy: Accuracy = Accuracy()
    baseline_accuracy: Accuracy = Accuracy()
    balanced_accuracy: Accuracy = Accuracy()
    """The mean over the classes of the share that is recognised, on held-out examples."""
    baseline_balanced_accuracy: Accuracy = Accuracy()
    uneven: bool = False
    """Whether the classes differ so much in size that balanced accuracy is shown beside accuracy."""
    never_predicted: tuple[str, ...] = ()
    """Classes of the test examples or, without any, of the held-out ones."""
    only_majority: str = ""
    """The commonest class, where the model predicts it for every one of those examples."""
    guess: float | None = None
    """The accuracy of naming the commonest training class on those examples, or the error of the mean."""
    at_thresholds: tuple[tuple[int, int], ...] = ()
    """For two classes and each threshold from 0 to 99%: the held-out examples of either class that
    reach it."""
    error: Accuracy = Accuracy()
    """For a numeric label, root mean squared errors stand here in place of accuracies."""
    baseline_error: Accuracy = Accuracy()
    simulated: tuple[Simulated, ...] = ()
    invariance_error: dict[str, float | None] = {}
    """For each ignored symmetry, the most that it moved a prediction; None where that cannot be tried."""
    sampled: Edges = ()
    """The ignored symmetries that the model is only roughly invariant to."""
    not_lumpable: tuple[tuple[str, str], ...] = ()
    """Pairs of an ignored symmetry and one with an edge, between which invariance guarantees nothing."""
    shortcuts: Edges = ()
    """The invariant symmetries that predict the label, but differently in each environment."""
    method: MethodName | None = None
    """The method whose model was kept, where there was no search."""
    oracle: bool = False
    """Whether that model was chosen on the test set."""
    shrunk_batch: int | None = None
    """The smallest batch that training fell back to, where memory ran out."""
    learner: str = ""
    """What the model is made of."""
    lacking: str = ""
    """What the run had to do without, as a sentence."""
    cross_validated: bool = False
    """Whether the validation metrics are those of cross-validation over the training data."""
    worse_than_plain: Literal["", "validation", "test"] = ""
    """The examples on which the model is clearly worse than the plain one."""
    seconds: float

    @property
    def rows(self) -> list[tuple[str, float, float | None]]:
        """Each set of examples, with the metrics of the model and of the plain model."""
        ours, plain = self.metrics
        held_out = "Cross-validation" if self.cross_validated else "Validation"
        even, plain_even = (
            each if self.uneven else Accuracy()
            for each in (self.balanced_accuracy, self.baseline_balanced_accuracy)
        )
        every = [
            ("Training", ours.train, plain.train),
            (held_out, ours.validation, plain.validation),
            (f"{held_out}, balanced", even.validation, plain_even.validation),
            ("Test", ours.test, plain.test),
            ("Test, balanced", even.test, plain_even.test),
            *((f"Simulated: {each.symmetry}", each.model, each.baseline) for each in self.simulated),
        ]
        return [(title, model, baseline) for title, model, baseline in every if model is not None]

    @property
    def metrics(self) -> tuple[Accuracy, Accuracy]:
        """The accuracies, or else the errors, of the model and of the plain model."""
        return (
            (self.accuracy, self.baseline_accuracy)
            if self.error.train is None
            else (self.error, self.baseline_error)
        )
