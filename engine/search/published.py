"""The score of Mouli and Ribeiro: S = NLL + COMP + R."""

import time
from collections.abc import Generator

import torch
from torch import Tensor

from asymmetry.engine.events import ClassScored, Edges, Event, FitStarted, Point
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.search.complexity import estimate_complexity, more_invariant_classes
from asymmetry.engine.search.score import HELD_OUT_EXAMPLES, Score
from asymmetry.engine.training.evaluate import best_scale, logits_of, share_right
from asymmetry.engine.training.fit import Fit
from asymmetry.engine.training.problem import Problem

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
        shape = (settings.draws or DRAWS[schema.kind], len(self._examples))
        random = torch.randint(
            self._classes, shape, generator=torch.Generator().manual_seed(problem.experiment.seed)
        )
        self._labels = torch.cat([self._examples.y[None], random.to(self._examples.y.device)])

    def steps_per_class(self) -> int:
        return self.problem.search_schedule(self.problem.plain_class).steps * len(self._labels)

    def _fit(self, edges: Edges, trying: str) -> Generator[Event, None, tuple[ClassScored, InvariantModel]]:
        problem, began = self.problem, time.perf_counter()
        model_class = problem.model_class(edges)
        schedule = problem.search_schedule(model_class)
        number, count, r = next(problem.fit_numbers), len(self._examples), more_invariant_classes(len(edges))
        yield FitStarted(fit=number, role="class", edges=edges, steps=schedule.steps, trying=trying)

        fit = Fit(model_class, self._examples.x, self._labels, schedule, problem.experiment.seed)
        model = fit.models[0]
        for report in fit.train(problem.cancel):
            nll, *random_nlls = (count * loss for loss in report.losses)
            yield Point(
                fit=number,
                step=report.step,
                nll=nll,
                comp=estimate_complexity(random_nlls, count, self._classes),
                r=r,
                train_accuracy=report.accuracy,
                held_out_accuracy=problem.live_accuracy(model),
            )

        logits = [logits_of(each, self._examples.x, problem.cancel) for each in fit.models]
        nll, *random_nlls = map(best_nll, logits, self._labels)
        scored = ClassScored(
            fit=number,
            edges=edges,
            examples=count,
            nll=nll,
            comp=estimate_complexity(random_nlls, count, self._classes),
            r=r,
            train_accuracy=share_right(logits[0], self._examples.y),
            held_out_accuracy=problem.held_out_accuracy(model, HELD_OUT_EXAMPLES),
            seconds=time.perf_counter() - began,
        )
        return scored, model
