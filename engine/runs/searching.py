"""The search, and then the fits of the hypothesis that it chose and of the plain one."""

import math
from collections.abc import Callable, Generator
from functools import partial
from typing import Literal

from asymmetry.engine.baselines.comparison import Comparison
from asymmetry.engine.baselines.measurement import measured_in_full
from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.runs import final
from asymmetry.engine.runs.final import Final, NetworkFit
from asymmetry.engine.runs.keeper import Keeper
from asymmetry.engine.runs.pace import Outcome, Pace
from asymmetry.engine.search.blend.score import BlendScore
from asymmetry.engine.search.evidence import EvidenceScore
from asymmetry.engine.search.published import PublishedScore
from asymmetry.engine.search.score import Score
from asymmetry.engine.spec.events import (
    Compared,
    CrossChecked,
    Edges,
    Event,
    FitStarted,
    HypothesisScored,
    Judged,
    Progress,
    ScoreName,
)
from asymmetry.engine.training.assessment import Assessment
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.problem import Problem

SCORES: dict[ScoreName, Callable[[Problem], Score]] = {"evidence": EvidenceScore, "published": PublishedScore}


class Searching:
    def __init__(self, problem: Problem, pace: Pace, keeper: Keeper, comparison: Comparison | None) -> None:
        self._problem, self._pace, self._keeper, self._comparison = problem, pace, keeper, comparison

    def with_blends(self, blending: Blending, recipe: Recipe) -> Generator[Event, None, tuple[Final, Final]]:
        problem, pace, comparison = self._problem, self._pace, self._comparison
        names, score = problem.experiment.names, BlendScore(problem, blending, recipe)
        examples, tested = len(blending.pool.rows), len(problem.data.test or ())

        def views_after(edges: Edges) -> int:
            each = blending.blends.join(recipe, edges).views
            return blending.final_learner(recipe, edges).views + examples + (1 + each) * tested

        yield pace.expect("Weighing the symmetries", score.views + views_after(score.barest))
        chosen = yield from self._search(score, after=0)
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
            self._keeper.keep(fits[0].model)
            if comparison and role == "final":
                yield Compared(
                    method="search", fit=started.fit, **measured_in_full(Assessment(problem, fits[0].twin))
                )
        return fits[0], fits[-1]

    def with_networks(self, raced: NetworkFit | None) -> Generator[Event, None, tuple[Final, Final | None]]:
        """A comparison trains a plain network of its own."""
        problem, pace, comparison = self._problem, self._pace, self._comparison
        names, steps = problem.experiment.names, problem.schedules.final(problem.hypotheses.plain).steps
        later, refits = (
            comparison.steps_left() if comparison else 0,
            problem.experiment.search.score == "evidence",
        )
        score = SCORES[problem.experiment.search.score](problem)
        chosen = yield from self._search(score, after=(2 + refits) * steps + later)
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
        self._keeper.keep(fit.assessed.model)
        if comparison:
            yield Compared(method="search", fit=fit.number, **measured_in_full(fit.assessed))
        ours = (yield from paced(fit.refitted())) if refits else Final.of(fit.assessed)
        self._keeper.keep(ours.model)
        if not has_plain:
            return ours, None if comparison else ours
        if (plain := raced) is None:
            yield from paced((plain := NetworkFit(problem, names)).run("baseline"))
        return ours, (yield from paced(plain.refitted())) if refits_plain else Final.of(plain.assessed)

    def _search(self, score: Score, after: int) -> Generator[Event, None, Edges]:
        """`after` is how many training steps follow it."""
        problem, pace = self._problem, self._pace
        settings = problem.experiment.search
        other_name: ScoreName = "published" if settings.score == "evidence" else "evidence"
        other = SCORES[other_name](problem) if settings.cross_check else None

        def steps_left() -> int:
            return after + sum(each.steps_per_fit() * each.fits_left() for each in (score, other) if each)

        lowest = math.inf
        for event in score.choose():
            if isinstance(event, HypothesisScored) and event.saved and event.score < lowest:
                lowest, self._keeper.leader = event.score, partial(score.model_of, event.edges)
            yield from pace.following(event, score.steps_per_fit(), steps_left)
        self._keeper.result.exhibits = score.exhibits
        self._keeper.leader = partial(score.model_of, score.chosen)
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
