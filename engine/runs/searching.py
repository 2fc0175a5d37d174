"""The search, with any cross-check, and then the final fits."""

import math
from collections.abc import Callable, Generator
from functools import partial

from asymmetry.engine.baselines.comparison import Comparison
from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.runs.final import Final, NetworkFit
from asymmetry.engine.runs.final_fits import FinalBlends, FinalNetworks
from asymmetry.engine.runs.keeper import Keeper
from asymmetry.engine.runs.pace import Pace
from asymmetry.engine.search.blend.score import BlendScore
from asymmetry.engine.search.evidence import EvidenceScore
from asymmetry.engine.search.published import PublishedScore
from asymmetry.engine.search.score import Score
from asymmetry.engine.spec.events import (
    CrossChecked,
    Edges,
    Event,
    HypothesisScored,
    Judged,
    Progress,
    ScoreName,
)
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.problem import Problem

SCORES: dict[ScoreName, Callable[[Problem], Score]] = {"evidence": EvidenceScore, "published": PublishedScore}


class Searching:
    def __init__(self, problem: Problem, pace: Pace, keeper: Keeper, comparison: Comparison | None) -> None:
        self._problem, self._pace, self._keeper, self._comparison = problem, pace, keeper, comparison

    def with_blends(self, blending: Blending, recipe: Recipe) -> Generator[Event, None, tuple[Final, Final]]:
        problem, pace = self._problem, self._pace
        score = BlendScore(problem, blending, recipe)
        fits = FinalBlends(problem, pace, self._keeper, blending, recipe)
        yield pace.expect("Weighing the symmetries", score.views + fits.views(score.barest))
        return (yield from fits.run((yield from self._search(score, after=0))))

    def with_networks(self, raced: NetworkFit | None) -> Generator[Event, None, tuple[Final, Final | None]]:
        problem = self._problem
        fits = FinalNetworks(problem, self._pace, self._keeper, self._comparison)
        chosen = yield from self._search(SCORES[problem.experiment.search.score](problem), after=fits.steps)
        return (yield from fits.run(chosen, raced))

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
