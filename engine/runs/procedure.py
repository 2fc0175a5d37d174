"""What a run does: it prepares the problem, searches, fits the final model, and compares."""

import math
import time
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any

from asymmetry.engine.baselines.comparison import Comparison
from asymmetry.engine.baselines.measurement import measured_in_full
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.device import choose_device
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.environments import environment_warnings
from asymmetry.engine.data.fingerprint import fingerprint
from asymmetry.engine.learners.features.resnet import ResNetFeatures
from asymmetry.engine.learners.features.resnet_weights import pretrained_weights
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.results.result import Result
from asymmetry.engine.runs import final
from asymmetry.engine.runs.pace import Pace
from asymmetry.engine.runs.sources import dataset_of, read_code, require_same_data
from asymmetry.engine.search.evidence import EvidenceScore
from asymmetry.engine.search.published import PublishedScore
from asymmetry.engine.search.score import Score
from asymmetry.engine.spec.candidates import with_candidates
from asymmetry.engine.spec.events import (
    Compared,
    CrossChecked,
    Edges,
    Event,
    Finished,
    HypothesisScored,
    Judged,
    Point,
    Progress,
    ScoreName,
    Started,
)
from asymmetry.engine.symmetries.kind import Context, refuse_code
from asymmetry.engine.training.assessment import Assessment
from asymmetry.engine.training.journal import Journal
from asymmetry.engine.training.problem import Problem

SCORES: dict[ScoreName, Callable[[Problem], Score]] = {"evidence": EvidenceScore, "published": PublishedScore}
NO_SYMMETRY = (
    "The experiment names no symmetry. Add a [[symmetry]] that may change later, or an environment under "
    "[data] that has two or more values."
)
PUBLISHED_POOLS = (
    "The published score pools the environments, and cannot see a shortcut. The evidence score can."
)


class Procedure:
    """It puts its models into `result`, where its caller records the events. `earlier` is what it resumes."""

    def __init__(
        self,
        result: Result,
        earlier: Result,
        dataset: Dataset | None,
        device: str,
        allow_code: bool,
        cancel: CancelToken,
    ) -> None:
        self.result, self._earlier, self._dataset = result, earlier, dataset
        self._device, self._allow_code, self._cancel = device, allow_code, cancel
        self._leader: Callable[[], InvariantModel] | None = None
        """Makes the model of the best hypothesis so far, where that is not yet in the result."""
        self._method: dict[str, Any] = {}
        """The fields of Finished that say which method's model is kept, where there is no search."""

    def events(self) -> Generator[Event, None, None]:
        self._began = time.perf_counter()
        problem = yield from self._prepare()
        pace, searches = Pace(), _searches(problem)
        comparison = Comparison(problem, after_search=searches) if problem.data.environments else None
        ours = plain = None
        if searches:
            ours, plain = yield from self._search_and_fit(problem, pace, comparison)
        if comparison:
            for event in comparison.run():
                if not searches and isinstance(event, Compared) and (best := comparison.best):
                    ours = best.assessed
                    self._method = {"method": best.method, "oracle": comparison.chooses_by_oracle}
                    self._keep(ours.model)
                yield from pace.following(event, comparison.steps_per_fit, comparison.steps_left)
            plain = comparison.plain
        assert ours is not None
        yield pace.report("Measuring the model", left=0)
        metrics = final.report(ours, plain)
        if plain and plain is not ours:
            self.result.baseline = plain.model.hypothesis.spec
            self.result.baseline_weights = plain.model.classifier.arrays()
        self.result.snapshots.clear()
        yield self.outcome(stopped=False).model_copy(update=metrics)

    def _search_and_fit(
        self, problem: Problem, pace: Pace, comparison: Comparison | None
    ) -> Generator[Event, None, tuple[Assessment, Assessment]]:
        """The final model and the plain network. A comparison trains a plain network of its own."""
        names, per_final = problem.experiment.names, problem.schedules.final(problem.hypotheses.plain).steps
        later = comparison.steps_left() if comparison else 0
        chosen = yield from self._search(problem, pace, after=per_final + (later or per_final))
        fits = [final.FinalFit(problem, chosen, "final")]
        if chosen != names and not comparison:
            fits.append(final.FinalFit(problem, names, "baseline"))
        for fit in fits:
            for event in fit.run():
                yield from pace.following(
                    event, per_final, lambda: later + per_final * sum(not each.begun for each in fits)
                )
            self._keep(fits[0].model)
        assessed = [Assessment(problem, each.model) for each in fits]
        if comparison:
            yield Compared(method="search", fit=fits[0].number, **measured_in_full(assessed[0]))
        return assessed[0], assessed[-1]

    def _prepare(self) -> Generator[Event, None, Problem]:
        experiment = self.result.experiment
        if not (experiment.symmetry or experiment.data.environment or experiment.data.generator):
            raise InputError(NO_SYMMETRY)
        device = choose_device(self._device)
        yield Progress(text="Reading the data")
        dataset = self._dataset or dataset_of(experiment, cancel=self._cancel)
        self.result.experiment = experiment = with_candidates(experiment, dataset)
        pretrained = None
        if name := experiment.training.pretrained:
            yield Progress(text=f"Fetching {name}")
            self.result.backbone = self._earlier.backbone or pretrained_weights(name, dataset.schema)
            pretrained = ResNetFeatures(self.result.backbone, device, self._cancel)
        context = Context(dataset.schema, device, self._code_of if self._allow_code else refuse_code)
        require_same_data(self._earlier, dataset)
        journal = Journal(self.result.snapshots, self._earlier.all(Point))
        problem = Problem.of(experiment, dataset, context, self._cancel, pretrained, journal)
        if not (experiment.symmetry or problem.data.environments):
            raise InputError(" ".join([*environment_warnings(dataset), NO_SYMMETRY]))
        pools = problem.data.environments and _searches(problem) and experiment.search.score == "published"
        yield Started(
            data=dataset.schema,
            fingerprint=fingerprint(dataset.train),
            train_examples=len(problem.data.train),
            validation_examples=len(problem.data.validation or ()),
            test_examples=len(problem.data.test or ()),
            device=device,
            notes=(*dataset.notes, *([PUBLISHED_POOLS] if pools else [])),
            environments=problem.data.environments,
        )
        return problem

    def _search(self, problem: Problem, pace: Pace, after: int) -> Generator[Event, None, Edges]:
        """`after` is how many training steps follow it."""
        settings = problem.experiment.search
        score = SCORES[settings.score](problem)
        other_name: ScoreName = "published" if settings.score == "evidence" else "evidence"
        other = SCORES[other_name](problem) if settings.cross_check else None

        def steps_left() -> int:
            return after + sum(each.steps_per_fit() * each.fits_left() for each in (score, other) if each)

        lowest = math.inf
        for event in score.choose():
            if isinstance(event, HypothesisScored) and event.score < lowest:
                lowest, self._leader = event.score, partial(score.model_of, event.edges)
            yield from pace.following(event, score.steps_per_fit(), steps_left)
        self.result.exhibits = score.exhibits
        self._leader = partial(score.model_of, score.chosen)
        if other:
            events = []
            for event in other.choose():
                events.append(event)
                *_, last = pace.following(event, other.steps_per_fit(), steps_left)
                if isinstance(last, Progress):
                    yield last.model_copy(update={"text": f"Cross-checking with the {other_name} score"})
            yield CrossChecked(
                score=other_name,
                edges=other.chosen,
                unclear=tuple(
                    each.symmetry for each in events if isinstance(each, Judged) and each.verdict == "unclear"
                ),
                margins=other.search.margins(other.chosen),
            )
        return score.chosen

    def _code_of(self, file: Path) -> str:
        if file.as_posix() not in self.result.code:
            self.result.code[file.as_posix()] = read_code(file)
        return self.result.code[file.as_posix()]

    def with_leader(self) -> Result:
        if self._leader:
            self._keep(self._leader())
        return self.result

    def _keep(self, model: InvariantModel) -> None:
        self._leader = None
        self.result.model, self.result.weights = model.hypothesis.spec, model.classifier.arrays()

    def outcome(self, *, stopped: bool) -> Finished:
        names, model = self.result.experiment.names, self.result.model
        if model is None or self._method:
            return Finished(stopped=stopped, unclear=names, seconds=self._seconds(), **self._method)
        unclear = tuple(each.symmetry for each in self.result.all(Judged) if each.verdict == "unclear")
        ignored = tuple(name for name in names if name not in model.edges)
        return Finished(
            stopped=stopped,
            depends=tuple(name for name in model.edges if name not in unclear),
            invariant=tuple(name for name in ignored if name not in unclear),
            unclear=unclear,
            ignored=ignored,
            shortcuts=tuple(each.symmetry for each in self.result.all(Judged) if each.shortcut),
            sampled=model.join.sampled,
            seconds=self._seconds(),
        )

    def _seconds(self) -> float:
        before = self._earlier.finished.seconds if self._earlier.finished else 0
        return round(before + time.perf_counter() - self._began, 2)


def _searches(problem: Problem) -> bool:
    return problem.experiment.searches(has_environments=bool(problem.data.environments))
