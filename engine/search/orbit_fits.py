"""Trains the search's orbit models, and keeps what each says of the symmetries that it varies."""

from collections.abc import Generator, Iterator, Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from torch import Tensor

from asymmetry.engine.data.metrics import metric
from asymmetry.engine.data.tensors import Labelled, as_array, spread_rows
from asymmetry.engine.learners.learner import Report
from asymmetry.engine.search.folds import folds_of
from asymmetry.engine.search.held_out import HeldOut
from asymmetry.engine.search.lattice import Lattice
from asymmetry.engine.search.orbit.model import OrbitModel
from asymmetry.engine.spec.events import Edges, Event, FitStarted, Point, Provisional, measured
from asymmetry.engine.stats.arrays import Codes
from asymmetry.engine.stats.contradiction import SLIGHT
from asymmetry.engine.stats.costs import losses
from asymmetry.engine.stats.evidence import Evidence
from asymmetry.engine.stats.judge import Judge
from asymmetry.engine.training.problem import Problem

SCORED_EXAMPLES, LIVE_EXAMPLES = 1000, 128
EARLY_EXAMPLES, EARLY_LOOK_GROWTH = 32, 3


class OrbitFits:
    def __init__(self, problem: Problem, lattice: Lattice) -> None:
        self._problem, self._lattice, self.folds = problem, lattice, folds_of(problem)
        rows = np.concatenate([fold.held_out for fold in self.folds])
        self.judge = judge_of(problem, rows)
        """Of all held-out examples."""
        sampled = lattice.varied and not problem.data.environments
        self.scored_rows = rows[spread_rows(len(rows), SCORED_EXAMPLES)] if sampled else rows
        """The held-out examples that hypotheses are scored on."""
        self.models: dict[Edges, OrbitModel] = {}
        """Those that hypotheses are read off."""
        self.evidence: dict[OrbitModel, dict[str, Evidence]] = {}
        self.undertrained: dict[OrbitModel, bool] = {}
        self.numbers: dict[OrbitModel, int] = {}
        self._tolerances = dict.fromkeys(lattice.blanked, SLIGHT * self.judge.tolerance)

    def model_for(self, edges: Edges) -> OrbitModel:
        return self.models[self._lattice.serving(edges)]

    def add(self, edges: Edges, trying: str) -> Iterator[Event]:
        """Fits the model that serves this hypothesis."""
        lattice, serving = self._lattice, self._lattice.serving(edges)
        role: Literal["orbit", "class"] = "orbit" if lattice.read_off else "class"
        self.models[serving] = model = yield from self.fitted(
            serving, lattice.varied, role, "" if lattice.read_off else trying, lattice.blanked
        )
        for name, evidence in self.evidence[model].items():
            self._tolerances.setdefault(name, evidence.excused + SLIGHT * evidence.tolerance)

    def fitted(
        self,
        edges: Edges,
        varied: Edges,
        role: Literal["class", "orbit", "check"],
        trying: str,
        blanked: Edges = (),
    ) -> Generator[Event, None, OrbitModel]:
        model = OrbitModel(self._problem, self.folds, edges, varied, blanked)
        number = self.numbers[model] = next(self._problem.journal.numbers)
        yield FitStarted(fit=number, role=role, edges=edges, steps=model.fit.schedule.steps, trying=trying)
        yield from self._points(model, number, edges, serves=role == "orbit")
        model.settle()
        self.evidence[model] = {
            name: self.judge.evidence(name, each) for name, each in model.contrasts.items()
        }
        return model

    def r(self, edges: Edges) -> float:
        """The tolerances of these edges, over all scored examples."""
        return len(self.scored_rows) * sum(self._tolerances.get(name, self.judge.tolerance) for name in edges)

    def _points(self, model: OrbitModel, number: int, edges: Edges, *, serves: bool) -> Iterator[Event]:
        problem, count, lattice, fold = self._problem, len(self.scored_rows), self._lattice, self.folds[0]
        # COMP is a small difference of two losses, so it is watched on as many examples as are cheap.
        is_cheap = len(problem.hypotheses.of(edges).featurizer.shape) == 1 and not problem.hypotheses.costly
        live = SCORED_EXAMPLES if is_cheap else LIVE_EXAMPLES
        seen, watched = (
            problem.data.train.take(rows[spread_rows(len(rows), live)])
            for rows in (fold.fitted, fold.held_out)
        )
        unseen = HeldOut(problem, LIVE_EXAMPLES).examples

        def terms(dropped: Sequence[Edges], most: int) -> Iterator[dict[str, Any]]:
            """Of the hypotheses without each of these sets of edges, on so many examples."""
            parts = [each.sample(most) for each in (seen, watched, unseen or watched)]
            shown = [model.shown(each.x) for each in parts]
            for ignored in dropped:
                fitted, held_out, tested = (model.read(each, ignored) for each in shown)
                loss, schema = mean_loss(fitted, parts[0]), problem.data.schema
                yield {
                    "fit": number,
                    "nll": count * loss,
                    "comp": count * max(0.0, mean_loss(held_out, parts[1]) - loss),
                    "r": self.r(lattice.with_edges(edges, drop=ignored)),
                    **measured(schema, metric(fitted, parts[0], schema), metric(tested, parts[2], schema)),
                }

        def point_of(report: Report) -> Point:
            return Point(step=report.step, **next(terms([()], live)))

        dropped = list(dict.fromkeys([(), *((name,) for name in lattice.read_off), lattice.read_off]))
        due = 0
        for event in problem.journal.events(number, partial(model.fit.train, problem.cancel), point_of):
            yield event
            if isinstance(event, Point):
                self.undertrained[model] = event.nll > max(0.1 * count, 0.9 * (event.nll + (event.comp or 0)))
            if (
                serves
                and isinstance(event, Point)
                and due <= event.step == model.fit.step < model.fit.schedule.steps
            ):
                due = EARLY_LOOK_GROWTH * event.step
                for ignored, fields in zip(dropped, terms(dropped, EARLY_EXAMPLES), strict=True):
                    yield Provisional(
                        edges=lattice.with_edges(edges, drop=ignored), examples=count, seconds=0, **fields
                    )


def judge_of(problem: Problem, rows: Codes) -> Judge:
    """`rows` are those of the held-out examples, among those for training."""
    data = problem.data
    examples, groups = data.train.labels_of(rows), None if data.groups is None else data.groups[rows]
    return data.judge_of(examples, groups, data.rows[rows], problem.experiment.search.tolerance)


def mean_loss(logits: Tensor, examples: Labelled) -> float:
    return float(losses(as_array(logits), examples.y.cpu().numpy()).mean())
