"""Fits each method on the same split, and chooses its weight by the experiment's rule."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.baselines.descent import schedule_for_methods
from asymmetry.engine.baselines.fixed_features import FixedFeatures, LastLayer
from asymmetry.engine.baselines.measurement import measured_in_full
from asymmetry.engine.baselines.method import Method
from asymmetry.engine.baselines.registry import METHODS
from asymmetry.engine.baselines.selection import criterion, loss_of
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.modalities.registry import MODALITIES
from asymmetry.engine.data.tensors import spread_rows
from asymmetry.engine.learners.learner import Diverged, Learner
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.spec.events import Compared, Features, FitStarted, MethodName, Tried
from asymmetry.engine.spec.titles import TITLES, methods_for
from asymmetry.engine.training.assessment import Assessment
from asymmetry.engine.training.monitor import train_watched
from asymmetry.engine.training.problem import Problem

MOST_LEFT_OUT = 5
FIXED_WEIGHTS = (10, 100, 1000, 10_000)
"""On fixed features, a further weight costs next to nothing."""


@dataclass(frozen=True)
class Trained:
    method: MethodName
    assessed: Assessment
    criterion: float
    fit: int
    weight: float | None
    features: Features


def _wanted(problem: Problem, beside_a_model: bool) -> tuple[MethodName, ...]:
    """Unless they are named: all, but beside a model of images or series those would take far longer
    than it."""
    named, kind = problem.experiment.environments.methods, problem.data.schema.kind
    if named is None and (MODALITIES[kind].has_columns or not beside_a_model):
        return methods_for(kind)
    return named or ()


class Comparison:
    """Pooled training is among any methods: it is the plain network that the others are shown beside."""

    def __init__(self, problem: Problem, *, beside_a_model: bool) -> None:
        self._problem, self._settings = problem, problem.experiment.environments
        self._beside_a_model, self._wanted = beside_a_model, _wanted(problem, beside_a_model)
        self._schedule = schedule_for_methods(problem)
        self._steps = self._schedule.steps
        self._refuse_what_cannot_work()
        self._methods = [each for name, each in METHODS.items() if name in self._wanted]
        self._methods += [METHODS["erm"]] * (bool(self._wanted) and "erm" not in self._wanted)
        self.fitted: dict[MethodName, Trained] = {}
        fits = [
            (features, place)
            for method in self._methods
            for features, _ in self._trials(method)
            for place in (*self._left_out(method), None)
        ]
        self._fixed = {each: self._fixed_features(*each) for each in set(fits) if each[0] != "learnt"}
        steps = sum(each.steps_left for each in self._fixed.values())
        steps += self._steps * sum(features == "learnt" for features, _ in fits)
        self.views = steps * self._schedule.batch_size
        """The work of all the fits."""

    @property
    def best(self) -> Trained | None:
        """Among the methods that were asked for."""
        asked = (each for name, each in self.fitted.items() if name in self._wanted)
        return min(asked, key=lambda each: each.criterion, default=None)

    @property
    def chooses_by_oracle(self) -> bool:
        """Whether the best model owes anything to the test set."""
        has_choice = len(self._wanted) > 1 or any(METHODS[name].weights for name in self._wanted)
        return self._settings.selection == "oracle" and has_choice

    def run(self, on_best: Callable[[Trained], None] = lambda _: None) -> None:
        """`on_best` is told the best so far, before each method's result is."""
        tell = self._problem.meter.tell
        for method in self._methods:
            began, tried, best = time.perf_counter(), [], None
            for features, weight in self._trials(method):
                try:
                    fitted = self._try(method, features, weight)
                except Diverged:
                    tried.append(Tried(weight=weight, features=features))
                    continue
                tried.append(Tried(weight=weight, features=features, criterion=fitted.criterion))
                best = fitted if best is None or fitted.criterion < best.criterion else best
            if best is None:
                tell(Compared(method=method.name, fit=-1, tried=tuple(tried), diverged=True))
                continue
            self.fitted[method.name] = best
            if self.best:
                on_best(self.best)
            tell(
                Compared(
                    method=method.name,
                    fit=best.fit,
                    oracle=self._settings.selection == "oracle" and bool(method.weights),
                    weight=best.weight,
                    features=best.features,
                    tried=tuple(tried),
                    seconds=time.perf_counter() - began,
                    **measured_in_full(best.assessed),
                )
            )
        if not self._beside_a_model and self.best is None:
            raise InputError(
                f"{' and '.join(TITLES[name] for name in self._wanted)} diverged with every weight, so "
                "there is no model. Lower learning_rate under [training], or penalty_weights under "
                "[environments]."
            )

    def _refuse_what_cannot_work(self) -> None:
        settings, kind = self._settings, self._problem.data.schema.kind
        for name in self._wanted:
            if name not in methods_for(kind):
                raise InputError(
                    f'[environments]: {name} is for tables, but the data is {kind}. Take it out of "methods".'
                )
            if METHODS[name].warms_up and (settings.warm_up or 0) >= self._steps:
                raise InputError(
                    f'[environments]: "warm_up" is {settings.warm_up:,}, but there are only '
                    f"{self._steps:,} steps, so no penalty would ever count. Lower it, or raise steps "
                    "under [training]."
                )
        if settings.features == "columns" and not MODALITIES[kind].has_columns:
            raise InputError(
                f'[environments]: features = "columns" is for tables, but the data is {kind}. Use "frozen".'
            )
        if settings.features == "frozen" and settings.network == "linear":
            raise InputError(
                '[environments]: features = "frozen" needs a hidden layer, but the network is linear. '
                "Change one of the two."
            )
        if settings.selection == "oracle" and not self._problem.data.test:
            raise InputError(
                '[environments]: selection = "oracle" needs a test set. Set test under [data], or '
                "choose another rule."
            )

    def _features(self) -> tuple[Features, ...]:
        """The published training has no fixed features, and those of a linear network are fixed already."""
        settings = self._settings
        if settings.features != "auto":
            return (settings.features,)
        if settings.l2 is not None or settings.network == "linear":
            return ("learnt",)
        is_table = MODALITIES[self._problem.data.schema.kind].has_columns
        return ("learnt", "frozen", "columns") if is_table else ("learnt", "frozen")

    def _trials(self, method: Method) -> list[tuple[Features, float | None]]:
        if not method.weights:
            return [("learnt", None)]
        return [
            (features, weight)
            for features in (self._features() if method.penalty else ("learnt",))
            for weight in self._settings.penalty_weights
            or (method.weights if features == "learnt" else FIXED_WEIGHTS)
        ]

    def _rows_without(self, left_out: int | None) -> NDArray[np.int64]:
        train = self._problem.data.train
        return np.setdiff1d(np.arange(len(train)), [] if left_out is None else train.rows_in(left_out))

    def _fixed_features(self, features: Features, left_out: int | None) -> FixedFeatures:
        groups = self._problem.data.groups
        groups = None if groups is None else groups[self._rows_without(left_out)]
        return FixedFeatures(self._problem, groups, frozen=features == "frozen")

    def _left_out(self, method: Method) -> list[int]:
        """The environments to leave out in turn. None, where there is nothing to choose."""
        has_choice = len(self._trials(method)) > 1 or (not self._beside_a_model and len(self._wanted) > 1)
        if self._settings.selection != "leave-one-out" or not has_choice:
            return []
        present = [
            at
            for at in range(len(self._problem.data.environments))
            if len(self._problem.data.train.rows_in(at))
        ]
        return [present[at] for at in spread_rows(len(present), MOST_LEFT_OUT)] if len(present) > 1 else []

    def _try(self, method: Method, features: Features, weight: float | None) -> Trained:
        problem, losses = self._problem, []
        for place in self._left_out(method):
            _, model = self._fit(method, features, weight, place)
            unseen = problem.data.train.take(problem.data.train.rows_in(place))
            losses.append(loss_of(*Assessment(problem, model).on(unseen)))
        number, model = self._fit(method, features, weight, None)
        assessed = Assessment(problem, model)
        if assessed.validation and not assessed.validation[0].isfinite().all():
            raise Diverged
        if not np.isfinite(value := fmean(losses) if losses else criterion(assessed)):
            raise Diverged
        return Trained(method.name, assessed, value, number, weight, features)

    def _fit(
        self, method: Method, features: Features, weight: float | None, left_out: int | None
    ) -> tuple[int, InvariantModel]:
        problem, examples = self._problem, self._problem.data.train
        if left_out is not None:
            examples = examples.take(self._rows_without(left_out))
        learner: Learner
        if fixed := self._fixed.get((features, left_out)):
            assert method.penalty and weight
            learner, steps = LastLayer(fixed, method.penalty, weight), fixed.steps_left
        else:
            learner, steps = method.learner(problem, weight), self._steps
        started = FitStarted(
            fit=next(problem.journal.numbers),
            role="baseline"
            if method.name == "erm" and left_out is None and not self._beside_a_model
            else "method",
            edges=problem.experiment.names,
            steps=learner.steps,
            method=method.name,
            weight=weight,
            features=features,
            left_out="" if left_out is None else problem.data.environments[left_out],
        )
        train_watched(problem, started, learner, examples, self._schedule.batch_size * steps / learner.steps)
        return started.fit, learner.model
