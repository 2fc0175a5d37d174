"""The evidence score: a class's held-out loss, plus a tolerance for each of its edges."""

import math
import time
from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.events import ClassScored, Edges, Event, FitStarted, Judged, Point, Progress
from asymmetry.engine.models.invariant import InvariantModel, ModelClass
from asymmetry.engine.search.folds import folds_of
from asymmetry.engine.search.occurrence import occurrences
from asymmetry.engine.search.score import HELD_OUT_EXAMPLES, Score
from asymmetry.engine.search.verdicts import mean_with_interval, tolerance_for, verdict_on
from asymmetry.engine.training.evaluate import best_scale, logits_of, share_right
from asymmetry.engine.training.fit import Fit, Schedule
from asymmetry.engine.training.problem import Problem, live_examples
from asymmetry.engine.training.tensors import Labelled

TRAIN_EXAMPLES = 500
MOST_EPOCHS = 40
DOUBT = 1e-3  # The share of each prediction that is spread evenly, so that one outlier decides nothing.


def _losses(logits: Tensor, labels: Tensor) -> NDArray[np.float64]:
    right = logits.softmax(dim=1).gather(1, labels[:, None])[:, 0].cpu().numpy().astype(np.float64)
    losses: NDArray[np.float64] = -np.log((1 - DOUBT) * right + DOUBT / logits.shape[1])
    return losses


class EvidenceScore(Score):
    """NLL is the training loss, COMP is what the held-out loss adds to it, and R is the edges' tolerances.
    All are per example, times the number of held-out examples, which are the same for every class."""

    from_both_ends = True

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._folds = folds_of(problem)
        self._labels = torch.cat([fold.held_out.y for fold in self._folds])
        self._groups = np.concatenate([fold.groups for fold in self._folds])
        self._occurrence: dict[str, float] = {}
        self._losses: dict[Edges, NDArray[np.float64]] = {}

    def prepare(self) -> Iterator[Event]:
        yield Progress(text="Looking for each variation in the data")
        self._occurrence = occurrences(self.problem, self._folds[0].fitted, self._folds[0].held_out)

    def steps_per_class(self) -> int:
        return self._schedule(self.problem.plain_class).steps * len(self._folds)

    def judge(self, chosen: Edges) -> Iterator[Judged]:
        names, learnt = self.problem.experiment.names, self._beats_guessing(chosen)
        for name in (each.name for each in self.problem.experiment.symmetry if each.depends == "auto"):
            ignoring = tuple(other for other in chosen if other != name)
            heeding = tuple(other for other in names if other in chosen or other == name)
            cost, low, high = mean_with_interval(self._losses[ignoring] - self._losses[heeding], self._groups)
            tolerance = self._tolerance(name)
            yield Judged(
                symmetry=name,
                verdict=verdict_on(name in chosen, low, high, tolerance) if learnt else "unclear",
                cost=cost,
                low=low,
                high=high,
                tolerance=tolerance,
                occurrence=self._occurrence.get(name),
                learnt=learnt,
            )

    def _fit(self, edges: Edges, trying: str) -> Generator[Event, None, tuple[ClassScored, InvariantModel]]:
        problem, began, count = self.problem, time.perf_counter(), len(self._labels)
        model_class = problem.model_class(edges)
        schedule, number = self._schedule(model_class), next(problem.fit_numbers)
        r = count * sum(map(self._tolerance, edges))
        yield FitStarted(fit=number, role="class", edges=edges, steps=schedule.steps, trying=trying)

        seed = problem.experiment.seed
        fits = [Fit(model_class, fold.fitted.x, fold.fitted.y[None], schedule, seed) for fold in self._folds]
        models = [fit.models[0] for fit in fits]
        watched = self._folds[0].held_out.sample(live_examples(model_class))
        for report, *_ in zip(*(fit.train(problem.cancel) for fit in fits), strict=True):
            held_out_loss = float(_losses(self._logits(models[0], watched), watched.y).mean())
            yield Point(
                fit=number,
                step=report.step,
                nll=count * report.losses[0],
                comp=count * max(0.0, held_out_loss - report.losses[0]),
                r=r,
                train_accuracy=report.accuracy,
                held_out_accuracy=problem.live_accuracy(models[0]),
            )

        logits = torch.cat(
            [self._logits(model, fold.held_out) for model, fold in zip(models, self._folds, strict=True)]
        )
        scale = best_scale(logits, self._labels)
        self._losses[edges] = _losses(logits * scale, self._labels)
        seen = self._folds[0].fitted.sample(TRAIN_EXAMPLES)
        seen_logits = self._logits(models[0], seen)
        total = float(self._losses[edges].sum())
        nll = min(total, count * float(_losses(seen_logits * scale, seen.y).mean()))
        scored = ClassScored(
            fit=number,
            edges=edges,
            examples=count,
            nll=nll,
            comp=total - nll,
            r=r,
            train_accuracy=share_right(seen_logits, seen.y),
            held_out_accuracy=problem.held_out_accuracy(models[0], HELD_OUT_EXAMPLES),
            seconds=time.perf_counter() - began,
        )
        return scored, models[0]

    def _logits(self, model: InvariantModel, examples: Labelled) -> Tensor:
        return logits_of(model, examples.x, self.problem.cancel)

    def _schedule(self, model_class: ModelClass) -> Schedule:
        usual = replace(self.problem.search_schedule(model_class), weight_decay=0.05)
        fewest = model_class.network_type.budget.search_steps[0]
        enough = max(fewest, math.ceil(MOST_EPOCHS * len(self._folds[0].fitted) / usual.batch_size))
        return (
            usual if self.problem.experiment.search.steps else replace(usual, steps=min(usual.steps, enough))
        )

    def _tolerance(self, name: str) -> float:
        return tolerance_for(self.problem.experiment.search.tolerance, self._occurrence.get(name))

    def _beats_guessing(self, edges: Edges) -> bool:
        """A network that has learnt nothing loses nothing by ignoring anything."""
        labels = self._labels.cpu().numpy()
        guessing = -np.log(np.bincount(labels)[labels] / len(labels))
        return mean_with_interval(guessing - self._losses[edges], self._groups)[1] > 0
