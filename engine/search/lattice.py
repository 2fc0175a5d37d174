"""Held-out predictions of any class, from as few orbit models as will serve."""

import time
from collections.abc import Generator, Iterator
from functools import partial
from typing import Literal

import numpy as np
from torch import Tensor

from asymmetry.engine.events import ClassScored, Edges, Event, FitStarted, Judged, Point, measured
from asymmetry.engine.search import costs
from asymmetry.engine.search.costs import Floats
from asymmetry.engine.search.folds import folds_of
from asymmetry.engine.search.held_out import HeldOut
from asymmetry.engine.search.judge import Judge
from asymmetry.engine.search.orbit.model import OrbitModel
from asymmetry.engine.search.orbit.viewer import Shown
from asymmetry.engine.search.orbit.views import with_blanks, with_views
from asymmetry.engine.search.verdicts import tolerance_for
from asymmetry.engine.training.evaluate import figure
from asymmetry.engine.training.loop import Report
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import Labelled, as_array, spread_rows

SUSPICIOUS, OCCURS = 0.05, 0.15
SCORED_EXAMPLES, SHOWN_EXAMPLES, LIVE_EXAMPLES = 1000, 250, 128
FEWEST_SHOWN = 32
FEW_VARIED = 5
"""With more there are dozens of classes, whose accuracies are then shown for fewer examples."""


class Lattice:
    """One orbit model serves all classes that differ only in symmetries on auto that have views. Each choice
    among the others, such as properties, needs a model of its own. With environments, where every column
    may be a candidate, that one model also serves free columns, by blanking them."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self.folds = problem, folds_of(problem)
        viewable = with_views(problem.symmetries)
        self.free = tuple(each.name for each in problem.experiment.symmetry if each.depends == "auto")
        self.varied = tuple(name for name in self.free if name in viewable)
        self._blanks = with_blanks(problem.symmetries) if problem.environments else {}
        self.blanked = tuple(name for name in self.free if name in self._blanks)
        self.occurrences = dict.fromkeys(self.blanked, 1.0)
        """Of the symmetries that are judged by comparing two classes, where that is known."""
        rows = np.concatenate([fold.held_out for fold in self.folds])
        self.judge_of_all = self.judge = Judge(problem, rows)
        if self.varied and not problem.environments:
            self.judge = Judge(problem, rows[spread_rows(len(rows), SCORED_EXAMPLES)])
            """Of the held-out examples that classes are scored on."""
        shown = SHOWN_EXAMPLES if len(self.varied) <= FEW_VARIED else LIVE_EXAMPLES
        shown = FEWEST_SHOWN if problem.context.backbone else shown
        self._seen = problem.train.take(self.folds[0].fitted[spread_rows(len(self.folds[0].fitted), shown)])
        self._unseen = HeldOut(problem, 2 * shown)
        self._shown: dict[tuple[OrbitModel, str], list[Shown]] = {}
        self.models: dict[Edges, OrbitModel] = {}
        self.predictions: dict[Edges, Floats] = {}
        """With each environment's own class balance."""
        self.shifts: dict[Edges, float] = {}
        self._pooled: dict[Edges, Floats] = {}
        self.evidence: dict[OrbitModel, dict[str, Judged]] = {}
        """What each model says of each symmetry that it varies."""
        self.undertrained: dict[OrbitModel, bool] = {}
        self._fit_numbers: dict[OrbitModel, int] = {}
        self._tolerances = dict.fromkeys(
            self.blanked, tolerance_for(problem.experiment.search.tolerance, 1, 0)
        )

    @property
    def read_off(self) -> Edges:
        """The symmetries whose edges make no difference to which model serves a class."""
        return self.with_edges(self.varied, add=self.blanked)

    def with_edges(self, edges: Edges, add: Edges = (), drop: Edges = ()) -> Edges:
        return tuple(
            name for name in self._problem.experiment.names if name in (*edges, *add) and name not in drop
        )

    def model_for(self, edges: Edges) -> OrbitModel:
        return self.models[self.with_edges(edges, add=self.read_off)]

    def loss(self, edges: Edges) -> float:
        return float(costs.losses(self.predictions[edges], self.judge.labels).mean())

    def score(self, edges: Edges, trying: str) -> Generator[Event, None, ClassScored]:
        """NLL is the training loss, COMP is what the held-out loss adds to it, and R is the edges'
        tolerances. ENV is the charge for its shift. All are per example, times the number of examples that
        classes are scored on."""
        problem, began, count = self._problem, time.perf_counter(), len(self.judge.rows)
        while (base := self.with_edges(edges, add=self.read_off)) not in self.models:
            role: Literal["orbit", "class"] = "orbit" if self.read_off else "class"
            self.models[base] = yield from self.fitted(
                base, self.varied, role, "" if self.read_off else trying, self.blanked
            )
            for name, evidence in self.evidence[self.models[base]].items():
                self._tolerances.setdefault(name, evidence.tolerance)
            if problem.environments and len(self.models) == 1:
                self._stop_reading_off_suspects(base)
        model, schema = self.models[base], problem.context.schema
        ignored, charge = self.with_edges(self.read_off, drop=edges), self.judge.charge
        self.predictions[edges] = charge.balanced(self._held_out(edges))
        self.shifts[edges] = self._shift(edges)

        def read(part: str, x: Tensor) -> Tensor:
            return model.read(self._shown.setdefault((model, part), model.shown(x)), ignored)

        logits, total = read("seen", self._seen.x), count * self.loss(edges)
        nll = min(total, count * _mean_loss(logits, self._seen))
        return ClassScored(
            fit=self._fit_numbers[model],
            edges=edges,
            examples=count,
            nll=nll,
            comp=total - nll,
            r=self._r(edges),
            **self._unseen.judged(figure(logits, self._seen, schema), partial(read, "unseen")),
            seconds=time.perf_counter() - began,
            shift=count * self.shifts[edges],
            env=count * self.shifts[edges] * charge.weight,
        )

    def shift_added(self, name: str, found: Edges) -> float:
        """By its edge, to the class that was found; both sides have been scored. A column whose effect
        changes sign is of no use to a pooled model, so one without an edge is tried in each environment."""
        shift = self.shifts[self.with_edges(found, add=(name,))]
        if name in self.blanked and name not in found:
            x = self._problem.train.inputs(self.judge.rows)
            hidden = self._blanks[name](x).isnan().all(dim=0) & ~x.isnan().all(dim=0)
            shift = max(shift, self._shift(found, as_array(x[:, hidden])))
        return shift - self.shifts[self.with_edges(found, drop=(name,))]

    def fitted(
        self,
        edges: Edges,
        varied: Edges,
        role: Literal["class", "orbit", "check"],
        trying: str,
        blanked: Edges = (),
    ) -> Generator[Event, None, OrbitModel]:
        model = OrbitModel(self._problem, self.folds, edges, varied, blanked)
        number = self._fit_numbers[model] = next(self._problem.fit_numbers)
        yield FitStarted(fit=number, role=role, edges=edges, steps=model.fit.schedule.steps, trying=trying)
        yield from self._points(model, number, self._r(edges))
        model.settle()
        self.evidence[model] = {
            name: self.judge_of_all.within_one_model(name, each) for name, each in model.contrasts.items()
        }
        return model

    def _stop_reading_off_suspects(self, base: Edges) -> None:
        """In a sample of an orbit the observed view keeps some weight, so a shortcut would leak into classes
        that ignore it. Where there is a sign of one, such symmetries get models that truly ignore them."""
        model = self.models[base]
        if self.judge.charge.shift(self._held_out(base)).p_value > SUSPICIOUS:
            return
        kept: Edges = ()
        for name in self.varied:
            occurrence = model.contrasts[name].occurrence
            listed = (*(each for each in kept if model.contrasts[each].occurrence >= OCCURS), name)
            if occurrence < OCCURS or model.lists(listed):
                kept = (*kept, name)
            else:
                self.occurrences[name] = occurrence
        self.varied = kept

    def _held_out(self, edges: Edges) -> Floats:
        if edges not in self._pooled:
            model, ignored = self.model_for(edges), self.with_edges(self.read_off, drop=edges)
            if (model, "scored") not in self._shown:
                self._shown[model, "scored"] = model.held_out_among(self.judge.rows)
            self._pooled[edges] = as_array(model.read(self._shown[model, "scored"], ignored))
        return self._pooled[edges]

    def _shift(self, edges: Edges, columns: Floats | None = None) -> float:
        """Each edge alone gives a part of the prediction, which an environment may weigh otherwise."""
        if not self._problem.environments:
            return 0.0
        bare = self.with_edges(edges, drop=self.read_off)
        smaller = {bare, *(self.with_edges(bare, add=(name,)) for name in edges)} - {edges}
        parts = [self._held_out(each) for each in sorted(smaller)]
        return self.judge.charge.shift(self._held_out(edges), parts, columns).nats

    def _points(self, model: OrbitModel, number: int, r: float) -> Iterator[Point]:
        problem, count, first = self._problem, len(self.judge.rows), self.folds[0].held_out
        schema, watched = (
            problem.context.schema,
            problem.train.take(first[spread_rows(len(first), LIVE_EXAMPLES)]),
        )
        unseen = HeldOut(problem, LIVE_EXAMPLES).examples

        def point_of(report: Report) -> Point:
            loss, held_out_loss = (
                report.losses[0],
                _mean_loss(model.read(model.shown(watched.x), ()), watched),
            )
            held_out = figure(model.read(model.shown(unseen.x), ()), unseen, schema) if unseen else None
            return Point(
                fit=number,
                step=report.step,
                nll=count * loss,
                comp=count * max(0.0, held_out_loss - loss),
                r=r,
                **measured(schema, report.figure, held_out),
            )

        for point in problem.journal.points(number, model.fit, point_of, problem.cancel):
            self.undertrained[model] = point.nll > max(0.1 * count, 0.9 * (point.nll + (point.comp or 0)))
            yield point

    def _r(self, edges: Edges) -> float:
        unknown = tolerance_for(self._problem.experiment.search.tolerance, None, 0)
        return len(self.judge.rows) * sum(self._tolerances.get(name, unknown) for name in edges)


def _mean_loss(logits: Tensor, examples: Labelled) -> float:
    return float(costs.losses(as_array(logits), examples.y.cpu().numpy()).mean())
