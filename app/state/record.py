"""What is known of one run. Live events and those of a saved result are added in the same way."""

from bisect import insort
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from asymmetry.engine.frontend.events import (
    Compared,
    Edges,
    Event,
    Finished,
    FitStarted,
    HypothesisScored,
    Judged,
    Moved,
    Point,
    Progress,
    Provisional,
    Raced,
    Started,
    SubsetTested,
)
from asymmetry.engine.frontend.experiments import Experiment, fit_title
from asymmetry.engine.frontend.results import (
    Result,
    environment_names,
    suspect_words,
    with_threshold,
    with_tolerance,
)
from asymmetry.engine.frontend.search import Scoreboard, published

FIT_NAMES = {
    "orbit": "The orbit model",
    "baseline": "The plain model",
    "fold": "The same, without other examples",
    "refit": "The same, on all the examples",
    "gate": "The gate, which tells changed examples from recorded ones",
    "test": "The final model, on the test set",
    "baseline test": "The plain model, on the test set",
}


@dataclass
class FitRecord:
    started: FitStarted
    points: list[Point] = field(default_factory=list)


class RunRecord:
    def __init__(self, experiment: Experiment) -> None:
        self.asked = experiment
        """The settings that produced it."""
        self.experiment = experiment
        """The same, with any candidates that the run has added."""
        self.origin = object()
        """Shared by the records of one search, whose models differ by the user's choice."""
        self.progress = Progress(text="Starting")
        self.started: Started | None = None
        self.fits: dict[int, FitRecord] = {}
        self.scored: list[HypothesisScored] = []
        self.early: dict[Edges, Provisional] = {}
        """Of the hypotheses that await their final score. None outlives the search."""
        self.raced: list[Raced] = []
        self.evidence: list[Judged] = []
        self.compared: list[Compared] = []
        self.subsets: list[SubsetTested] = []
        self.moves: list[Moved] = []
        self.is_study = False
        self.runs: list[Result] = []
        """Those of a study. All else here is of its first run."""
        self.parts = [self]
        """A record for each run."""
        self._at_work = 0
        self._picked: int | None = None
        self.fitting: FitStarted | None = None
        """The fit in progress."""
        self.finished: Finished | None = None
        self.live = True
        self.result: Result | None = None
        """Set once the run is over, when no other thread writes to it."""
        self.shown: Result | None = None
        """The result, under the tolerance that the user has moved to."""
        self.failure = ""
        self.unsaved = False
        """The run could not save itself, and has not been exported."""
        self._events = self.revision = 0
        """Grows whenever there is something new to draw."""

    @classmethod
    def replaying(cls, result: Result) -> Self:
        record = cls(result.experiment)
        if result.others:
            record.plan_study([each.experiment for each in result.runs])
        record.end(result)
        return record

    def add(self, event: Event) -> None:
        match event:
            case Progress():
                self.progress = event
                return
            case Started():
                self.started = event
            case FitStarted():
                self.fits[event.fit], self.fitting = FitRecord(event), event
            case Point() if event.fit in self.fits:
                self.fits[event.fit].points.append(event)
            case Provisional():
                if all(each.edges != event.edges for each in self.scored):
                    self.early[event.edges] = event
            case HypothesisScored():
                self.early.pop(event.edges, None)
                self.scored.append(event)
            case Raced():
                self.raced.append(event)
            case Judged():
                places = {name: at for at, name in enumerate(self.experiment.names)}
                insort(self.evidence, event, key=lambda each: places.get(each.symmetry, 0))
            case Compared():
                self.compared.append(event)
            case SubsetTested():
                self.subsets.append(event)
            case Moved():
                self.moves.append(event)
            case Finished():
                self.finished = event
        self._events += event.saved
        self.revision += 1

    def plan_study(self, experiments: Sequence[Experiment]) -> None:
        self.is_study, self.parts = True, [RunRecord(each) for each in experiments]

    def add_to_part(self, place: int, event: Event) -> None:
        self.parts[place].add(event)
        self._at_work = place
        self.revision += 1

    def pick(self, place: int) -> None:
        self._picked = place
        self.revision += 1

    def show_runs(self, runs: list[Result], *, is_over: bool = False) -> None:
        self.runs = runs
        for part, run in zip(self.parts, runs, strict=True):
            if part.live and (is_over or run.failure or run.status == "finished"):
                part.end(replace(run, others=[]), run.failure)
        self.revision += 1

    def end(self, result: Result | None, failure: str = "") -> None:
        """What the result holds beyond the events so far is added."""
        if result:
            self.experiment, self.runs = result.experiment, result.runs
            known = self._events - (self.finished is not None)
            for event in result.events[known:] if len(result.events) > self._events else ():
                self.add(event)
            if self.is_study:
                self.show_runs(result.runs, is_over=True)
        for part in self.parts:
            part.live = False
        self.live, self.result, self.failure, self.fitting = False, result, failure, None
        self.unsaved = bool(failure and any(each.finished for each in self.runs)) and not (
            self.is_study and result and result.path
        )
        self.shown, self.early = result, {}
        self.revision += 1

    def judge_at(self, tolerance: float | None) -> None:
        """None goes back to the run's own."""
        if self.result and self.evidence:
            self.shown = self.result if tolerance is None else with_tolerance(self.result, tolerance)
            self.evidence, self.finished = self.shown.evidence, self.shown.finished
            self.revision += 1

    def move_threshold(self, threshold: float) -> None:
        if self.result and self.shown:
            is_moved = self.shown is not self.result
            self.result = with_threshold(self.result, threshold)
            self.shown = with_threshold(self.shown, threshold) if is_moved else self.result
            self.revision += 1

    def keep_suspect(self, name: str) -> bool:
        """False where the model heeds no suspect of that name that raises an alarm."""
        if not (self.result and self.shown and self.result.suspects):
            return False
        if name not in [each.name for each in suspect_words.alarming(self.result)]:
            return False
        self.result.suspects = self.shown.suspects = self.result.suspects.keeping(name)
        self.revision += 1
        return True

    @property
    def in_view(self) -> "RunRecord":
        """Of a study, the run that was picked, or else the one at work."""
        return self.parts[self._at_work if self._picked is None else self._picked]

    @property
    def board(self) -> Scoreboard:
        return Scoreboard(self.experiment, self.started, [*self.scored, *self.early.values()], self.finished)

    @property
    def pending(self) -> Edges | None:
        """The hypothesis that is being fitted, and has no score yet."""
        fit = self.fitting if self.live and not self.finished and self.searches else None
        is_new = fit and not fit.method and all(each.edges != fit.edges for each in self.board.scored)
        return fit.edges if fit and is_new else None

    @cached_property
    def paper_table(self) -> published.Table | None:
        """The one that its runs repeat."""
        return published.table_of([each.experiment for each in self.parts])

    @property
    def searches(self) -> bool:
        return self.experiment.searches(has_environments=bool(self.environments))

    @property
    def numeric(self) -> bool:
        return self.started is not None and self.started.data.amount is not None

    @property
    def environments(self) -> list[str]:
        """With the test set last. Empty where none are compared."""
        return environment_names(self.started) if self.started else []

    @property
    def held_out_name(self) -> str:
        return "Validation" if self.started and not self.started.test_examples else "Test"

    @property
    def telling_fit(self) -> FitRecord | None:
        """The fit in progress or, afterwards, that of the chosen hypothesis."""
        chosen = self.board.chosen
        if fit := next((self.fits.get(each.fit) for each in self.scored if each.edges == chosen), None):
            # The search's own fit of it may have been too quick for a curve.
            return (self.kept_fit or fit) if len(fit.points) == 1 else fit
        if not self.live and self.finished and self.finished.method:
            return self.kept_fit
        fits = list(self.fits.values())
        return next((fit for fit in reversed(fits) if fit.points), fits[-1] if fits else None)

    @property
    def kept_fit(self) -> FitRecord | None:
        """The one that trains the result's model."""
        if self.finished and self.finished.fits:
            return self.fits.get(self.finished.fits[0])
        method = self.finished.method if self.finished else None
        return next(
            (self.fits.get(each.fit) for each in self.compared if each.method == method), self.fit_of("final")
        )

    def name_of(self, fit: FitStarted) -> str:
        if fit.method:
            is_oracle = fit.weight is not None and self.experiment.environments.selection == "oracle"
            return fit_title(fit) + " (oracle)" * is_oracle
        if fit.role == "class":
            return f"{self.board.subject} {self.board.name_of(fit.edges)}"
        if (
            fit.role == "baseline"
            and fit.learner
            and any(
                each.started.role == "baseline"
                and each.started.learner != fit.learner
                and not each.started.method
                for each in self.fits.values()
            )
        ):
            return f"{FIT_NAMES['baseline']}: {fit.learner}"
        if self.kept_fit and self.kept_fit.started is fit and fit.role == "final":
            return "The final model"
        if fit.role == "final":
            return f"A model that heeds {self.board.name_of(fit.edges)}"
        return f"The test of {fit.trying}" if fit.role == "check" else FIT_NAMES[fit.role]

    def fit_of(self, role: str) -> FitRecord | None:
        return next((fit for fit in reversed(self.fits.values()) if fit.started.role == role), None)
