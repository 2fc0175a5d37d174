"""Fits a blend under each hypothesis, and turns its rounds into points and scores."""

import time
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.learners.heads.learner import BlendLearner
from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.learners.learner import Report
from asymmetry.engine.search.held_out import HeldOut, judged_outputs
from asymmetry.engine.search.orbit_fits import mean_loss
from asymmetry.engine.search.out_of_fold import shift_penalty
from asymmetry.engine.spec.events import Edges, Event, FitStarted, HypothesisScored, Point, Provisional
from asymmetry.engine.stats.arrays import Floats
from asymmetry.engine.stats.costs import losses
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.problem import Problem

WATCHED, WATCHED_BRIEFLY = 128, 16
"""Test examples."""


class BlendFits:
    """The terms are as for the orbit model, from the loss on the examples fitted and that out of fold."""

    def __init__(
        self, problem: Problem, blending: Blending, recipe: Recipe, examples: int, *, is_preview: bool = False
    ) -> None:
        """A preview gives provisional scores, and nothing that a result keeps."""
        self._is_preview = is_preview
        self._problem, self._blending, self._recipe, self.examples = problem, blending, recipe, examples
        self.judge = blending.judge(examples)
        self.penalty = shift_penalty(problem, self.judge)
        self._test = HeldOut(problem, WATCHED_BRIEFLY if recipe.costly or is_preview else WATCHED)
        self.learners: dict[Edges, BlendLearner] = {}
        self.scored: dict[Edges, HypothesisScored] = {}
        self.logits: dict[Edges, Floats] = {}
        self._balanced: dict[Edges, Floats] = {}

    def together(self, wanted: Mapping[Edges, str]) -> Iterator[Event]:
        """Round by round, so that all have a score early. Each comes with the symmetry being tried."""
        rounds = []
        for edges, trying in wanted.items():
            if edges not in self.scored:
                number = -1 if self._is_preview else next(self._problem.journal.numbers)
                rounds.append(self._rounds(edges, number))
                if not self._is_preview:
                    yield FitStarted(
                        fit=number,
                        role="class",
                        edges=edges,
                        steps=self.examples,
                        trying=trying,
                        counts_examples=True,
                    )
        while rounds:
            for event in (own := rounds.pop(0)):
                if not (self._is_preview and event.saved):
                    yield event
                if isinstance(event, Provisional):
                    rounds.append(own)
                    break

    def balanced(self, edges: Edges) -> Floats:
        if edges not in self._balanced:
            self._balanced[edges] = self.judge.balanced(self.logits[edges])
        return self._balanced[edges]

    def loss(self, edges: Edges) -> float:
        return float(losses(self.balanced(edges), self.judge.labels).mean())

    def shift(self, edges: Edges, smaller: Iterable[Edges] = ()) -> float:
        """An environment may also weigh otherwise what the `smaller` hypotheses predict."""
        parts = [self.logits[each] for each in smaller]
        return self.penalty.shift(self.logits[edges], parts).nats if self.penalty else 0.0

    def shift_added(self, name: str, found: Edges) -> float:
        """By its edge, to the hypothesis that was found."""
        heeding = tuple(each for each in self._problem.experiment.names if each in (*found, name))
        ignoring = tuple(each for each in found if each != name)
        return self.shift(heeding, [ignoring]) - self.shift(ignoring)

    def _rounds(self, edges: Edges, number: int) -> Iterator[Event]:
        problem, began, count = self._problem, time.perf_counter(), self.examples
        hypothesis = self._blending.blends.hypothesis(self._recipe, edges)
        learner = BlendLearner(hypothesis, self._blending.solver, count, count)
        r = count * len(edges) * self.judge.tolerance
        for news in learner.fit(self._blending.pool.examples, problem.cancel):
            if isinstance(news, Event):
                yield news
            if not isinstance(news, Report):
                continue
            outputs, examples = self._blending.out_of_fold(learner)
            self.learners[edges], total, shift = learner, count * mean_loss(outputs, examples), 0.0
            if is_last := news.step == count:
                self.logits[edges] = as_array(outputs)
                total, shift = count * self.loss(edges), count * self.shift(edges)
            if problem.data.test:
                judged = self._test.judged(news.metric, partial(learner.predict, cancel=problem.cancel))
            else:
                judged = judged_outputs(
                    problem.data.schema, news.metric, outputs, examples, self._blending.pool.rows
                )
            nll = min(total, count * news.losses[0])
            fields = {"fit": number, "nll": nll, "comp": total - nll, "r": r, **judged}
            point = Point(step=news.step, **fields)
            env = shift * self.penalty.weight if self.penalty else 0.0
            fields |= {
                "edges": edges,
                "examples": count,
                "seconds": time.perf_counter() - began,
                "shift": shift,
                "env": env,
            }
            if is_last:
                self.scored[edges] = HypothesisScored(**fields)
            yield point
            yield Provisional(**fields)
