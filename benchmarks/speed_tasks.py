"""A table, series and images, each with twelve symmetries of which any number can be the candidates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import problems

from asymmetry.engine.api import load_experiment
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.runs.sources import dataset_of
from asymmetry.engine.spec.events import Edges
from asymmetry.engine.spec.experiment import Experiment

SIDE_CHANNELS = ["x", "y", "z"]
MORE_FOR_SERIES = [
    {"kind": "offset"},
    {"kind": "time_shift"},
    {"kind": "time_warp"},
    {"kind": "permute_channels", "channels": SIDE_CHANNELS},
    {"kind": "rotate_axes", "channels": SIDE_CHANNELS},
    *({"name": f"sign of {name}", "kind": "negate", "channels": [name]} for name in "xy"),
    *({"name": f"gain of {name}", "kind": "gain", "channels": [name]} for name in "yz"),
]
MORE_FOR_IMAGES = (
    "brightness",
    "translate",
    "scale",
    "noise",
    "contrast",
    "shear",
    "blur",
    "erase",
    "invert",
)


@dataclass(frozen=True)
class Task:
    experiment: Experiment
    dataset: Dataset
    truth: Edges

    def changed(self, table: str, **settings: Any) -> "Task":
        own = getattr(self.experiment, table).model_copy(update=settings)
        return replace(self, experiment=self.experiment.model_copy(update={table: own}))


def task(name: str, symmetries: int, examples: int = 10_000) -> Task:
    """The data is the same whatever the number of symmetries. It has no test set."""
    makers = {"table": _table, "series": _series, "images": _images, "pendulum": _pendulum}
    whole = makers[name](examples)
    experiment = whole.experiment.model_copy(update={"symmetry": whole.experiment.symmetry[:symmetries]})
    truth = tuple(each for each in whole.truth if each in experiment.names)
    return Task(experiment, replace(whole.dataset, test=None), truth)


def _table(examples: int) -> Task:
    roles = [problems.STRONG, problems.PRESENT, problems.ABSENT, problems.PRESENT] * 3
    made = problems.problem_of(np.random.default_rng(0), examples, roles, ["swap", "turn", "cycle"] * 4)
    truth = tuple(name for name, role in zip(made.experiment.names, roles, strict=True) if role == roles[0])
    return Task(made.experiment, made.dataset, truth)


def _series(examples: int) -> Task:
    """The pulses, beside three channels of noise."""
    pulses = _example("pulses", examples, MORE_FOR_SERIES)
    signal = pulses.dataset.train.x
    noise = np.random.default_rng(0).normal(0, 0.1, (len(signal), len(SIDE_CHANNELS), signal.shape[2]))
    x = np.concatenate([signal, noise.astype(np.float32)], axis=1)
    return _with_examples(pulses, x, channels=("signal", *SIDE_CHANNELS))


def _images(examples: int) -> Task:
    """Digits 3 and 4 with their colour, at half size."""
    digits = _example("mnist34-colour", examples, [{"kind": kind} for kind in MORE_FOR_IMAGES])
    x = digits.dataset.train.x
    return _with_examples(digits, x.reshape(len(x), 3, 14, 2, 14, 2).mean(axis=(3, 5)).astype(np.uint8))


def _pendulum(examples: int) -> Task:
    return _example("pendulum", examples, [])


def _example(name: str, examples: int, more: list[dict[str, Any]]) -> Task:
    settings = load_experiment(f"example:{name}").model_dump(exclude_none=True)
    settings["data"]["examples"] = examples
    experiment = Experiment.model_validate(settings | {"symmetry": [*settings["symmetry"], *more]})
    return Task(experiment, dataset_of(experiment), experiment.data.truth)


def _with_examples(task: Task, x: np.ndarray[Any, Any], **schema: Any) -> Task:
    dataset = task.dataset
    changed = dataset.schema.model_copy(update={"shape": x.shape[1:], **schema})
    return replace(task, dataset=replace(dataset, schema=changed, train=replace(dataset.train, x=x)))
