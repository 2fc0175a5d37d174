"""Trains the search's orbit models, and keeps what each says of the symmetries that it varies."""

from collections.abc import Generator, Iterator
from functools import partial
from typing import Literal

import numpy as np
from torch import Tensor

from asymmetry.engine.data.metrics import metric
from asymmetry.engine.data.tensors import Labelled, as_array, spread_rows
from asymmetry.engine.learners.learner import Report
from asymmetry.engine.search.folds import folds_of
from asymmetry.engine.search.held_out import HeldOut
from asymmetry.engine.search.lattice import Lattice
from asymmetry.engine.search.orbit.model import OrbitModel
from asymmetry.engine.spec.events import Edges, Event, FitStarted, Point, measured
from asymmetry.engine.stats.arrays import Codes
from asymmetry.engine.stats.costs import losses
from asymmetry.engine.stats.evidence import Evidence
from asymmetry.engine.stats.held_out_cost import tolerance_for
from asymmetry.engine.stats.judge import Judge
from asymmetry.engine.training.problem import Problem

SCORED_EXAMPLES, LIVE_EXAMPLES = 1000, 128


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
        self._tolerances = dict.fromkeys(lattice.blanked, tolerance_for(self.judge.tolerance, 1, 0))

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
            self._tolerances.setdefault(name, evidence.tolerance)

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
        yield from self._points(model, number, self.r(edges))
        model.settle()
        self.evidence[model] = {
            name: self.judge.within_one_model(name, each) for name, each in model.contrasts.items()
        }
        return model

    def r(self, edges: Edges) -> float:
        """The tolerances of these edges, over all scored examples."""
        unknown = tolerance_for(self.judge.tolerance, None, 0)
        return len(self.scored_rows) * sum(self._tolerances.get(name, unknown) for name in edges)

    def _points(self, model: OrbitModel, number: int, r: float) -> Iterator[Event]:
        problem, count, first = self._problem, len(self.scored_rows), self.folds[0].held_out
        schema, unseen = problem.data.schema, HeldOut(problem, LIVE_EXAMPLES).examples
        watched = problem.data.train.take(first[spread_rows(len(first), LIVE_EXAMPLES)])

        def point_of(report: Report) -> Point:
            loss, held_out_loss = report.losses[0], mean_loss(model.read(model.shown(watched.x), ()), watched)
            held_out = metric(model.read(model.shown(unseen.x), ()), unseen, schema) if unseen else None
            return Point(
                fit=number,
                step=report.step,
                nll=count * loss,
                comp=count * max(0.0, held_out_loss - loss),
                r=r,
                **measured(schema, report.metric, held_out),
            )

        for event in problem.journal.events(number, partial(model.fit.train, problem.cancel), point_of):
            if isinstance(event, Point):
                self.undertrained[model] = event.nll > max(0.1 * count, 0.9 * (event.nll + (event.comp or 0)))
            yield event


def judge_of(problem: Problem, rows: Codes) -> Judge:
    """`rows` are those of the held-out examples, among those for training."""
    data = problem.data
    examples, groups = data.train.labels_of(rows), None if data.groups is None else data.groups[rows]
    return Judge(
        labels=examples.y.cpu().numpy(),
        groups=rows if groups is None else groups,
        examples=data.rows[rows],
        classes=data.schema.classes,
        tolerance=problem.experiment.search.tolerance,
        sites=data.sites_of(examples, groups) if data.environments else None,
    )


def mean_loss(logits: Tensor, examples: Labelled) -> float:
    return float(losses(as_array(logits), examples.y.cpu().numpy()).mean())
