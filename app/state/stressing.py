"""The stress test of the result on show, and both models' predictions for a few examples under it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from asymmetry.app.state.jobs import Job, Jobs, Latest
from asymmetry.app.state.torch_import import wait_for_torch
from asymmetry.engine.frontend.data import Dataset, load_new
from asymmetry.engine.frontend.experiments import varied_examples
from asymmetry.engine.frontend.report import MODEL, PLAIN
from asymmetry.engine.frontend.results import Result, percent

if TYPE_CHECKING:
    from asymmetry.engine.frontend.work import Predictor, StressCurve, StressTest

TRIED = 4


@dataclass(frozen=True)
class Tried:
    names: list[str]
    x: NDArray[Any]
    models: Mapping[str, Predictor]
    """Those that are handed over or, for held-out examples, the same as fitted without them."""


@dataclass(frozen=True)
class Trial:
    tried: Tried
    moved: NDArray[Any]
    predictions: dict[str, list[str]]
    """By model, what it makes of each moved example."""


class Stressing:
    def __init__(self, jobs: Jobs) -> None:
        self.stress: Latest[StressTest] = Latest(jobs)
        self.curve: Latest[StressCurve] = Latest(jobs)
        self.tried: Latest[Tried] = Latest(jobs)
        self.trial: Latest[Trial] = Latest(jobs)
        self.file: Path | None = None
        """New examples, to try in place of held-out ones."""
        self.curves: dict[str, StressCurve] = {}
        self._result: Result | None = None

    @property
    def parts(self) -> tuple[Latest[Any], ...]:
        return self.stress, self.curve, self.tried, self.trial

    def curves_of(self, result: Result) -> list[StressCurve]:
        return list(self.curves.values()) if result is self._result else []

    def follow(self, result: Result | None, dataset: Dataset | None, allow_code: bool) -> None:
        """`dataset` is the run's own, where that is at hand."""
        if result is not self._result:
            self._result, self.file, self.curves = result, None, {}
            for each in self.parts:
                each.forget()
        if result is None:
            return
        self.stress.want(allow_code, lambda job: _loaded(result, allow_code, job))
        if stress := self.stress.value:
            file = self.file
            if file or dataset:
                self.tried.want(
                    file or id(dataset), lambda _: _tried(stress, result, dataset, file, allow_code)
                )

    def want(self, dataset: Dataset | None, name: str, stop: int) -> None:
        if (stress := self.stress.value) is None:
            return
        if self.curve.value:
            self.curves[self.curve.value.symmetry] = self.curve.value
        if dataset and name in stress.magnitudes and name not in self.curves:
            self.curve.want(name, lambda job: stress.curve(stress.held_out(dataset), name, job.token))
        if tried := self.tried.value:
            self.trial.want((id(tried), name, stop), lambda _: _trial(stress, tried, name, stop))


def _loaded(result: Result, allow_code: bool, job: Job) -> StressTest:
    wait_for_torch(job.token)
    from asymmetry.engine.frontend.work import StressTest

    return StressTest(result, allow_code=allow_code)


def _tried(
    stress: StressTest, result: Result, dataset: Dataset | None, file: Path | None, allow_code: bool
) -> Tried:
    from asymmetry.engine.frontend.work import load_model

    if file:
        new = load_new(file, stress.schema, result.experiment.data)
        names = new.names or [f"{file.name}, {at + 1}" for at in range(min(TRIED, len(new.x)))]
        models = {
            name: load_model(result, allow_code=allow_code, plain=name == PLAIN) for name in (MODEL, PLAIN)
        }
        return Tried([Path(each).name for each in names[:TRIED]], new.x[:TRIED], models)
    assert dataset is not None
    examples = varied_examples(stress.held_out(dataset), TRIED)
    labels = [examples.label_text(stress.schema, at) for at in range(len(examples))]
    return Tried(labels, examples.x, stress.predictors)


def _trial(stress: StressTest, tried: Tried, name: str, stop: int) -> Trial:
    from asymmetry.engine.frontend.work import amounts, probabilities

    moved, predictions = stress.moved(tried.x, name, stop) if name else tried.x, {}
    for role, model in tried.models.items():
        if stress.schema.amount:
            predictions[role] = [f"{each:.4g}" for each in amounts(model, moved)]
        else:
            rows = probabilities(model, moved)
            predictions[role] = [
                f"{stress.schema.classes[at]} ({percent(row[at])})"
                for at, row in zip(stress.schema.named(rows), rows, strict=True)
            ]
    return Trial(tried, moved, predictions)
