"""What a run does: it prepares the problem, searches, fits the final model, and compares."""

import math
import time
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any, Literal

from asymmetry.engine.baselines.comparison import Comparison
from asymmetry.engine.baselines.measurement import measured_in_full
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.device import choose_device
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.files import home
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.environments import environment_warnings
from asymmetry.engine.data.fingerprint import fingerprint
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.learners.features.cache import FeatureCache, Shelf
from asymmetry.engine.learners.features.weights import Pretrained, fetched
from asymmetry.engine.learners.heads.recipe import Recipe, description_of
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.results.result import Result
from asymmetry.engine.runs import final
from asymmetry.engine.runs.final import Final, NetworkFit
from asymmetry.engine.runs.pace import Outcome, Pace
from asymmetry.engine.runs.race import Race
from asymmetry.engine.runs.sources import dataset_of, read_code, require_same_data
from asymmetry.engine.search.blend.score import BlendScore
from asymmetry.engine.search.evidence import EvidenceScore
from asymmetry.engine.search.published import PublishedScore
from asymmetry.engine.search.score import Score
from asymmetry.engine.spec.backbones import DEFAULT_BACKBONE, backbone_for, requires_backbone
from asymmetry.engine.spec.candidates import with_candidates
from asymmetry.engine.spec.events import (
    Compared,
    CrossChecked,
    Edges,
    Event,
    Finished,
    FitStarted,
    HypothesisScored,
    Judged,
    Point,
    Progress,
    ScoreName,
    Started,
)
from asymmetry.engine.symmetries.kind import Context, refuse_code
from asymmetry.engine.symmetries.symmetry import Property
from asymmetry.engine.training.assessment import Assessment
from asymmetry.engine.training.blending import Blending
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
        self._cache, self._lacking = FeatureCache(cancel, Shelf(home() / "features.sqlite")), ""
        self._leader: Callable[[], InvariantModel] | None = None
        """Makes the model of the best hypothesis so far, where that is not yet in the result."""
        self._method: dict[str, Any] = {}
        """The fields of Finished that say which method's model is kept, where there is no search."""

    def events(self) -> Generator[Event, None, None]:
        self._began = time.perf_counter()
        problem = yield from self._prepare()
        comparison = (
            Comparison(problem, after_search=_searches(problem)) if problem.data.environments else None
        )
        pace, ours, plain = Pace(), None, None
        if _searches(problem):
            blending, recipe, raced = yield from self._choose_learner(problem)
            pace = Pace()
            if blending and recipe:
                ours, plain = yield from self._with_blends(problem, pace, blending, recipe, comparison)
            else:
                ours, plain = yield from self._with_networks(problem, pace, raced, comparison)
        if comparison:
            for event in comparison.run():
                if not _searches(problem) and isinstance(event, Compared) and (best := comparison.best):
                    self._method = {"method": best.method, "oracle": comparison.chooses_by_oracle}
                    self._keep(best.assessed.model)
                yield from pace.following(event, comparison.steps_per_fit, comparison.steps_left)
            pooled = Final.of(comparison.plain) if comparison.plain else None
            if ours is None and (best := comparison.best):
                ours = pooled if best.assessed is comparison.plain else Final.of(best.assessed)
            plain = plain or pooled
        assert ours is not None
        tested = len(problem.data.test or ()) * (1 + ours.model.hypothesis.spec.join.views)
        yield pace.expect("Measuring the model", tested if ours.model.hypothesis.spec.members else 0)
        metrics = yield from pace.counting(final.report(problem, ours, plain))
        self._keep_beside(ours, plain)
        self.result.snapshots.clear()
        yield self.outcome(stopped=False).model_copy(update=metrics)

    def _choose_learner(
        self, problem: Problem
    ) -> Generator[Event, None, tuple[Blending | None, Recipe | None, NetworkFit | None]]:
        """The blend's recipe or, for the network, none; and the plain network, if the race trained it."""
        if _needs_networks(problem):
            return None, None, None
        blending, pace = Blending(problem, self._cache), Pace()
        race = Race(problem, blending, partial(self._fetch, problem))
        if race.is_contested:
            yield pace.expect("Choosing a learner", math.inf)
            yield from pace.counting(each for each in BlendScore(problem, blending, race.built_in).preview())
        recipe = yield from pace.through(race.run(), 0, lambda: 1)
        if not (recipe and recipe.costly):
            self.result.backbone = {}
        return blending, recipe, race.network

    def _with_blends(
        self, problem: Problem, pace: Pace, blending: Blending, recipe: Recipe, comparison: Comparison | None
    ) -> Generator[Event, None, tuple[Final, Final]]:
        names, score = problem.experiment.names, BlendScore(problem, blending, recipe)
        examples, tested = len(blending.pool.rows), len(problem.data.test or ())

        def views_after(edges: Edges) -> int:
            each = problem.hypotheses.of(edges).spec.join.views
            return blending.final_learner(recipe, edges).views + examples + (1 + each) * tested

        yield pace.expect("Weighing the symmetries", score.views + views_after(score.barest))
        chosen = yield from self._search(problem, pace, score, after=0)
        yield pace.expect("Fitting the final model", views_after(chosen))
        fits: list[Final] = []
        for edges in dict.fromkeys([chosen, names]):
            role: Literal["final", "baseline"] = "baseline" if fits else "final"
            started = FitStarted(
                fit=next(problem.journal.numbers),
                role=role,
                edges=edges,
                steps=examples,
                counts_examples=True,
            )
            fits.append((yield from pace.counting(final.blend_fit(problem, blending, recipe, started))))
            self._keep(fits[0].model)
            if comparison and role == "final":
                yield Compared(
                    method="search", fit=started.fit, **measured_in_full(Assessment(problem, fits[0].twin))
                )
        return fits[0], fits[-1]

    def _with_networks(
        self, problem: Problem, pace: Pace, raced: NetworkFit | None, comparison: Comparison | None
    ) -> Generator[Event, None, tuple[Final, Final | None]]:
        """A comparison trains a plain network of its own."""
        names, steps = problem.experiment.names, problem.schedules.final(problem.hypotheses.plain).steps
        later, refits = (
            comparison.steps_left() if comparison else 0,
            problem.experiment.search.score == "evidence",
        )
        score = SCORES[problem.experiment.search.score](problem)
        chosen = yield from self._search(problem, pace, score, after=(2 + refits) * steps + later)
        has_plain = chosen != names and not comparison
        # The plain network is refitted only where a test set compares it with the refitted model.
        refits_plain = has_plain and refits and bool(problem.data.test)
        fits_left = refits + (has_plain and not raced) + refits_plain

        def paced(events: Generator[Event, None, Outcome]) -> Generator[Event, None, Outcome]:
            nonlocal fits_left
            outcome = yield from pace.through(events, steps, lambda: later + steps * fits_left)
            fits_left -= 1
            return outcome

        fit = NetworkFit(problem, chosen)
        yield from paced(fit.run("final"))
        self._keep(fit.assessed.model)
        if comparison:
            yield Compared(method="search", fit=fit.number, **measured_in_full(fit.assessed))
        ours = (yield from paced(fit.refitted())) if refits else Final.of(fit.assessed)
        self._keep(ours.model)
        if not has_plain:
            return ours, None if comparison else ours
        if (plain := raced) is None:
            yield from paced((plain := NetworkFit(problem, names)).run("baseline"))
        return ours, (yield from paced(plain.refitted())) if refits_plain else Final.of(plain.assessed)

    def _fetch(self, problem: Problem) -> Generator[Event, None, bool]:
        try:
            problem.hypotheses.pretrained = yield from self._pretrained(problem.data.schema)
        except InputError as error:
            if requires_backbone(problem.experiment):
                raise
            self._lacking = (
                f"The run did without pretrained features, which often do far better on photographs. {error}"
            )
        return not self._lacking

    def _pretrained(self, schema: Schema) -> Generator[Event, None, Pretrained | None]:
        if (backbone := backbone_for(self.result.experiment, schema)) is None:
            return None
        is_here = self._earlier.backbone or backbone.local_file()
        yield Progress(
            text=f"Loading {backbone.name}"
            if is_here
            else f"Downloading {backbone.name} ({backbone.megabytes} MB)"
        )
        self.result.backbone = self._earlier.backbone or fetched(backbone, self._cancel)
        return Pretrained(self.result.backbone, choose_device(self._device), self._cache)

    def _prepare(self) -> Generator[Event, None, Problem]:
        experiment = self.result.experiment
        if not (experiment.symmetry or experiment.data.environment or experiment.data.generator):
            raise InputError(NO_SYMMETRY)
        device = choose_device(self._device)
        yield Progress(text="Reading the data")
        dataset = self._dataset or dataset_of(experiment, cancel=self._cancel)
        self.result.experiment = experiment = with_candidates(experiment, dataset)
        is_for_network = experiment.asks_for_network or not experiment.symmetry
        pretrained = (
            (yield from self._pretrained(dataset.schema))
            if is_for_network and requires_backbone(experiment)
            else None
        )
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

    def _search(
        self, problem: Problem, pace: Pace, score: Score, after: int
    ) -> Generator[Event, None, Edges]:
        """`after` is how many training steps follow it."""
        settings = problem.experiment.search
        other_name: ScoreName = "published" if settings.score == "evidence" else "evidence"
        other = SCORES[other_name](problem) if settings.cross_check else None

        def steps_left() -> int:
            return after + sum(each.steps_per_fit() * each.fits_left() for each in (score, other) if each)

        lowest = math.inf
        for event in score.choose():
            if isinstance(event, HypothesisScored) and event.saved and event.score < lowest:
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
        self.result.model, self.result.weights = model.hypothesis.spec, model.arrays()

    def _keep_beside(self, ours: Final, plain: Final | None) -> None:
        if plain and plain is not ours:
            self.result.baseline, self.result.baseline_weights = (
                plain.model.hypothesis.spec,
                plain.model.arrays(),
            )
        self.result.twins = {
            role: each.twin.classifier.arrays()
            for role, each in (("model", ours), ("baseline", None if plain is ours else plain))
            if each and each.twin is not each.model
        }

    def outcome(self, *, stopped: bool) -> Finished:
        names, model = self.result.experiment.names, self.result.model
        learner = (
            description_of(model, self.result.experiment.training.pretrained or DEFAULT_BACKBONE)
            if model
            else ""
        )
        if model is None or self._method:
            return Finished(
                stopped=stopped, learner=learner, unclear=names, seconds=self._seconds(), **self._method
            )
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
            learner=learner,
            lacking=self._lacking,
            seconds=self._seconds(),
        )

    def _seconds(self) -> float:
        before = self._earlier.finished.seconds if self._earlier.finished else 0
        return round(before + time.perf_counter() - self._began, 2)


def _needs_networks(problem: Problem) -> bool:
    """Unless told otherwise: one orbit model reads all sets of a table's columns off itself, where each would
    need a blend of its own; and properties are few numbers, on which a tiny network is quickest."""
    experiment, data = problem.experiment, problem.data
    if experiment.asks_for_network or experiment.training.learner != "auto" or requires_backbone(experiment):
        return experiment.asks_for_network
    has_properties = any(isinstance(each, Property) for each in problem.hypotheses.symmetries.values())
    return has_properties or (bool(data.environments) and data.schema.modality.has_columns)


def _searches(problem: Problem) -> bool:
    return problem.experiment.searches(has_environments=bool(problem.data.environments))
