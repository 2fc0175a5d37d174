"""Held-out predictions of any class, from as few orbit models as will serve."""

import time
from collections.abc import Generator, Iterator
from typing import Literal

import numpy as np
from torch import Tensor

from asymmetry.engine.events import ClassScored, Edges, Event, FitStarted, Judged, Point, measured
from asymmetry.engine.search import costs
from asymmetry.engine.search.costs import Floats
from asymmetry.engine.search.folds import folds_of
from asymmetry.engine.search.judge import Judge, as_array
from asymmetry.engine.search.orbit.model import OrbitModel
from asymmetry.engine.search.orbit.views import with_views
from asymmetry.engine.search.verdicts import tolerance_for
from asymmetry.engine.training.evaluate import figure
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import Labelled, spread_rows

SCORED_EXAMPLES, SHOWN_EXAMPLES, LIVE_EXAMPLES = 1000, 250, 128


class Lattice:
    """One orbit model serves all classes that differ only in symmetries on auto that have views. Each choice
    among the others, such as properties, needs a model of its own."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self.folds = problem, folds_of(problem)
        viewable = with_views(problem.symmetries)
        self.free = tuple(each.name for each in problem.experiment.symmetry if each.depends == "auto")
        self.varied = tuple(name for name in self.free if name in viewable)
        rows = np.concatenate([fold.held_out for fold in self.folds])
        self.judge_of_all = Judge(problem, rows)
        self.judge = Judge(problem, rows[spread_rows(len(rows), SCORED_EXAMPLES)] if self.varied else rows)
        """Of the held-out examples that classes are scored on."""
        self.models: dict[Edges, OrbitModel] = {}
        self.predictions: dict[Edges, Floats] = {}
        self.evidence: dict[OrbitModel, dict[str, Judged]] = {}
        """What each model says of each symmetry that it varies."""
        self.undertrained: dict[OrbitModel, bool] = {}
        self._fit_numbers: dict[OrbitModel, int] = {}
        self._tolerances: dict[str, float] = {}

    def with_edges(self, edges: Edges, add: Edges = (), drop: Edges = ()) -> Edges:
        return tuple(
            name for name in self._problem.experiment.names if name in (*edges, *add) and name not in drop
        )

    def model_for(self, edges: Edges) -> OrbitModel:
        return self.models[self.with_edges(edges, add=self.varied)]

    def loss(self, edges: Edges) -> float:
        return float(costs.losses(self.predictions[edges], self.judge.labels).mean())

    def score(self, edges: Edges, trying: str) -> Generator[Event, None, ClassScored]:
        """NLL is the training loss, COMP is what the held-out loss adds to it, and R is the edges'
        tolerances. All are per example, times the number of examples that classes are scored on."""
        problem, began, count = self._problem, time.perf_counter(), len(self.judge.rows)
        if (base := self.with_edges(edges, add=self.varied)) not in self.models:
            role: Literal["orbit", "class"] = "orbit" if self.varied else "class"
            self.models[base] = yield from self.fitted(base, self.varied, role, "" if self.varied else trying)
            for name, evidence in self.evidence[self.models[base]].items():
                self._tolerances.setdefault(name, evidence.tolerance)
        model, schema = self.models[base], problem.context.schema
        ignored = tuple(name for name in self.varied if name not in edges)
        self.predictions[edges] = as_array(model.held_out(ignored, self.judge.rows))
        seen = problem.train.take(
            self.folds[0].fitted[spread_rows(len(self.folds[0].fitted), SHOWN_EXAMPLES)]
        )
        logits, total = model.read(seen.x, ignored), count * self.loss(edges)
        nll = min(total, count * _mean_loss(logits, seen))
        return ClassScored(
            fit=self._fit_numbers[model],
            edges=edges,
            examples=count,
            nll=nll,
            comp=total - nll,
            r=self._r(edges),
            **measured(
                schema, figure(logits, seen, schema), self._test_figure(model, ignored, 2 * SHOWN_EXAMPLES)
            ),
            seconds=time.perf_counter() - began,
        )

    def fitted(
        self, edges: Edges, varied: Edges, role: Literal["class", "orbit", "check"], trying: str
    ) -> Generator[Event, None, OrbitModel]:
        model = OrbitModel(self._problem, self.folds, edges, varied)
        number = self._fit_numbers[model] = next(self._problem.fit_numbers)
        yield FitStarted(fit=number, role=role, edges=edges, steps=model.fit.schedule.steps, trying=trying)
        yield from self._points(model, number, self._r(edges))
        model.settle()
        self.evidence[model] = {
            name: self.judge_of_all.within_one_model(name, each) for name, each in model.contrasts.items()
        }
        return model

    def _points(self, model: OrbitModel, number: int, r: float) -> Iterator[Point]:
        count, first = len(self.judge.rows), self.folds[0].held_out
        watched = self._problem.train.take(first[spread_rows(len(first), LIVE_EXAMPLES)])
        for report in model.fit.train():
            loss, held_out_loss = report.losses[0], _mean_loss(model.read(watched.x, ()), watched)
            self.undertrained[model] = loss > max(0.1, 0.9 * held_out_loss)
            yield Point(
                fit=number,
                step=report.step,
                nll=count * loss,
                comp=count * max(0.0, held_out_loss - loss),
                r=r,
                **measured(
                    self._problem.context.schema, report.figure, self._test_figure(model, (), LIVE_EXAMPLES)
                ),
            )

    def _r(self, edges: Edges) -> float:
        unknown = tolerance_for(self._problem.experiment.search.tolerance, None, 0)
        return len(self.judge.rows) * sum(self._tolerances.get(name, unknown) for name in edges)

    def _test_figure(self, model: OrbitModel, ignored: Edges, most: int) -> float | None:
        if not (examples := self._problem.test or self._problem.validation):
            return None
        examples = examples.sample(most)
        return figure(model.read(examples.x, ignored), examples, self._problem.context.schema)


def _mean_loss(logits: Tensor, examples: Labelled) -> float:
    return float(costs.losses(as_array(logits), examples.y.cpu().numpy()).mean())
