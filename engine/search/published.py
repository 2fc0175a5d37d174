"""The score of Mouli and Ribeiro: S = NLL + COMP + R."""

import time
from collections.abc import Generator

import torch
from torch import Tensor

from asymmetry.engine.events import ClassScored, Edges, Event, FitStarted, Point, measured
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.search.complexity import estimate_complexity, more_invariant_classes
from asymmetry.engine.search.held_out import HeldOut
from asymmetry.engine.search.score import Score
from asymmetry.engine.training.evaluate import best_scale, figure
from asymmetry.engine.training.fit import Fit
from asymmetry.engine.training.loop import Report
from asymmetry.engine.training.problem import Problem

HELD_OUT_EXAMPLES = 2000
DRAWS = {"table": 2, "series": 1, "images": 1}


def best_nll(logits: Tensor, labels: Tensor) -> float:
    """Scaling the logits stays within a class, and a short fit is mostly short of confidence."""
    return float(
        torch.nn.functional.cross_entropy(logits * best_scale(logits, labels), labels, reduction="sum")
    )


class PublishedScore(Score):
    """All classes get the same examples, random labels, batches and first weights, so that they differ by
    their invariance and not by luck."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        settings, schema = problem.experiment.search, problem.context.schema
        self._examples, self._classes = problem.train.sample(settings.examples), len(schema.classes)
        self._held_out = HeldOut(problem, HELD_OUT_EXAMPLES)
        self._models: dict[Edges, InvariantModel] = {}
        shape = (settings.draws or DRAWS[schema.kind], len(self._examples))
        random = torch.randint(
            self._classes, shape, generator=torch.Generator().manual_seed(problem.experiment.seed)
        )
        self._random_labels = random.to(self._examples.y.device)

    def steps_per_fit(self) -> int:
        return self.problem.search_schedule(self.problem.plain_class).steps * (1 + len(self._random_labels))

    def _score(self, edges: Edges, trying: str) -> Generator[Event, None, ClassScored]:
        problem, schema, began = self.problem, self.problem.context.schema, time.perf_counter()
        model_class = problem.model_class(edges)
        schedule = problem.search_schedule(model_class)
        number, count, r = next(problem.fit_numbers), len(self._examples), more_invariant_classes(len(edges))
        yield FitStarted(fit=number, role="class", edges=edges, steps=schedule.steps, trying=trying)

        fit = Fit(model_class, self._examples, schedule, problem.experiment.seed, self._random_labels)
        model = fit.models[0]

        def point_of(report: Report) -> Point:
            nll, *random_nlls = (count * loss for loss in report.losses)
            return Point(
                fit=number,
                step=report.step,
                nll=nll,
                comp=estimate_complexity(random_nlls, count, self._classes),
                r=r,
                **measured(schema, report.figure, problem.live_figure(model)),
            )

        yield from problem.journal.points(number, fit, point_of, problem.cancel)
        logits = fit.logits(self._examples.x, problem.cancel)
        nll, *random_nlls = map(best_nll, logits, [self._examples.y, *self._random_labels])
        self._models[edges] = model
        return ClassScored(
            fit=number,
            edges=edges,
            examples=count,
            nll=nll,
            comp=estimate_complexity(random_nlls, count, self._classes),
            r=r,
            **self._held_out.judged(
                figure(logits[0], self._examples, schema),
                lambda x: fit.logits(x, problem.cancel, models=1)[0],
            ),
            seconds=time.perf_counter() - began,
        )

    def model_of(self, edges: Edges) -> InvariantModel:
        return self._models[edges]
