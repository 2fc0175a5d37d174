"""What a run does: it prepares the problem, searches, fits the final model, and compares."""

import math
import time
from collections.abc import Generator
from functools import partial
from typing import Any

from asymmetry.engine.baselines.comparison import Comparison
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.learners.heads.recipe import Recipe, description_of
from asymmetry.engine.results.result import Result
from asymmetry.engine.runs import final
from asymmetry.engine.runs.final import Final, NetworkFit
from asymmetry.engine.runs.grading import detector_for, report_card
from asymmetry.engine.runs.illustrations import illustrations
from asymmetry.engine.runs.keeper import Keeper
from asymmetry.engine.runs.pace import Pace
from asymmetry.engine.runs.preparation import Preparation
from asymmetry.engine.runs.race import Race
from asymmetry.engine.runs.searching import Searching
from asymmetry.engine.search.blend.score import BlendScore
from asymmetry.engine.spec.backbones import backbone_name
from asymmetry.engine.spec.events import (
    Compared,
    Event,
    Finished,
    Judged,
)
from asymmetry.engine.spec.learners import needs_networks
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.problem import Problem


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
        self.result, self._earlier, self._keeper = result, earlier, Keeper(result)
        self._preparation = Preparation(result, earlier, dataset, device, allow_code, cancel)
        self._method: dict[str, Any] = {}
        """The fields of Finished that say which method's model is kept, where there is no search."""

    def events(self) -> Generator[Event, None, None]:
        self._began = time.perf_counter()
        problem = yield from self._preparation.problem()
        ours, plain, pace = yield from self._models(problem)
        tested = len(problem.data.test or ()) * (1 + ours.model.hypothesis.spec.join.views)
        yield pace.expect("Measuring the model", tested if ours.model.hypothesis.spec.members else 0)
        metrics, test_outputs = yield from pace.counting(final.report(problem, ours, plain))
        graded, novelty = report_card(problem, ours, test_outputs), detector_for(problem, ours)
        self.result.card, self.result.mistaken = graded
        self.result.novelty = novelty
        self.result.exhibits = illustrations(problem) | self.result.exhibits
        self._keeper.keep_beside(ours, plain)
        self.result.snapshots.clear()
        yield self.outcome(stopped=False).model_copy(update=metrics)

    def _models(self, problem: Problem) -> Generator[Event, None, tuple[Final, Final | None, Pace]]:
        """The one to hand over, and the plain one."""
        comparison = Comparison(problem, after_search=problem.searches) if problem.data.environments else None
        pace, ours, plain = Pace(), None, None
        if problem.searches:
            blending, recipe, raced = yield from self._choose_learner(problem)
            searching = Searching(problem, pace := Pace(), self._keeper, comparison)
            ours, plain = yield from (
                searching.with_blends(blending, recipe)
                if blending and recipe
                else searching.with_networks(raced)
            )
        if comparison:
            for event in comparison.run():
                if not problem.searches and isinstance(event, Compared) and (best := comparison.best):
                    self._method = {"method": best.method, "oracle": comparison.chooses_by_oracle}
                    self._keeper.keep(best.assessed.model)
                yield from pace.following(event, comparison.steps_per_fit, comparison.steps_left)
            pooled = Final.of(comparison.plain) if comparison.plain else None
            if ours is None and (best := comparison.best):
                ours = pooled if best.assessed is comparison.plain else Final.of(best.assessed)
            plain = plain or pooled
        assert ours is not None
        return ours, plain, pace

    def _choose_learner(
        self, problem: Problem
    ) -> Generator[Event, None, tuple[Blending | None, Recipe | None, NetworkFit | None]]:
        """The blend's recipe or, for the network, none; and the plain network, if the race trained it."""
        data, symmetries = problem.data, problem.hypotheses.symmetries
        if needs_networks(
            problem.experiment, data.schema, symmetries, has_environments=bool(data.environments)
        ):
            return None, None, None
        blending, pace = Blending(problem, self._preparation.cache), Pace()
        race = Race(problem, blending, partial(self._preparation.fetch, problem))
        if race.is_contested:
            yield pace.expect("Choosing a learner", math.inf)
            yield from pace.counting(each for each in BlendScore(problem, blending, race.built_in).preview())
        recipe = yield from pace.through(race.run(), 0, lambda: 1)
        if not (recipe and recipe.costly):
            self.result.backbone = {}
        return blending, recipe, race.network

    def with_leader(self) -> Result:
        return self._keeper.with_leader()

    def outcome(self, *, stopped: bool) -> Finished:
        names, model = self.result.experiment.names, self.result.model
        learner = (
            description_of(model, backbone_name(self.result.experiment, self.result.started.data))
            if model and self.result.started
            else ""
        )
        if model is None or self._method:
            return Finished(
                stopped=stopped, learner=learner, unclear=names, seconds=self._seconds(), **self._method
            )
        verdicts = {name: "depends" if name in model.edges else "invariant" for name in names}
        # A model that was switched need not follow the evidence.
        assumed = self.result.assumed
        verdicts |= {
            each.symmetry: each.verdict
            for each in self.result.all(Judged)
            if each.verdict == "unclear" or each.symmetry in assumed
        }
        return Finished(
            stopped=stopped,
            depends=tuple(name for name in names if verdicts[name] == "depends"),
            invariant=tuple(name for name in names if verdicts[name] == "invariant"),
            unclear=tuple(name for name in names if verdicts[name] == "unclear"),
            ignored=tuple(name for name in names if name not in model.edges),
            shortcuts=tuple(each.symmetry for each in self.result.all(Judged) if each.shortcut),
            sampled=model.join.sampled,
            learner=learner,
            lacking=self._preparation.lacking,
            seconds=self._seconds(),
        )

    def _seconds(self) -> float:
        before = self._earlier.finished.seconds if self._earlier.finished else 0
        return round(before + time.perf_counter() - self._began, 2)
