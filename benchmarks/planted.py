"""Truths that are planted in real series, tables and photographs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import peers
import real_tasks
import tasks
import torch
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.tensors import as_float
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.symmetries.symmetry import Transformations

HALVES = {
    "development": (
        *("Adiac", "ArrowHead", "BasicMotions", "Chinatown", "ECG200", "FaceFour", "GunPoint"),
        *("vehicle", "sonar", "spambase", "steel", "cifar"),
    ),
    "report": (
        *("CBF", "CricketX", "ECGFiveDays", "Fish", "ItalyPowerDemand", "watch"),
        *("pima", "phoneme", "segment", "arrows"),
    ),
}
"""The test's constants were set on the first half alone."""
ARCHIVES = {"steel": "neu_steel.zip", "cifar": "cifar10/cifar10-subset.zip"}

UNTOUCHED, RANDOM = "untouched", "changed at random"
ALL, ONE, WEAK = "part of every label", "part of one class's label", "weakly part of the label"
DEPENDENCES = (ALL, ONE, WEAK)
FEWEST, MOST, MOST_PHOTOGRAPHS, EXAMPLES_FOR_A_CLASS = 50, 1000, 300, 40
WEAK_NOISE, VISIBLE, GROUPED = 0.25, 0.8, 0.25


@dataclass(frozen=True)
class Case:
    dataset: Dataset
    experiment: Experiment
    roles: dict[str, str]
    states: dict[str, NDArray[np.bool_]]
    """Which examples were changed, or by the upper half of the amounts."""

    def counted(self) -> Iterator[str]:
        """A dependence counts where an ordinary classifier sees which examples were changed. Untouched data
        counts as invariant where it tells changed copies from real examples, since they then contradict none.
        """
        examples = self.dataset.train
        groups = np.arange(len(examples)) if examples.groups is None else examples.groups
        for name, role in self.roles.items():
            x, states, own = examples.x, self.states[name], groups
            if role == UNTOUCHED and self.experiment.data.path == Path("arrows"):
                continue  # Turned or mirrored, some arrows do become others.
            if role == UNTOUCHED:
                symmetry = _bound(self.experiment, self.dataset, name)
                x = np.where(states.reshape(-1, *[1] * (x.ndim - 1)), _changed(symmetry, x), x)
            if role == RANDOM or _is_visible(x, states, own):
                yield name


def case(source: str, number: int) -> Case:
    """One to four symmetries, of which at most one is part of the label."""
    rng = np.random.default_rng([number, *source.encode()])
    dataset = _sampled(_whole(source), rng)
    candidates = _candidates(dataset, rng)
    chosen = [candidates[at] for at in rng.permutation(len(candidates))[: rng.integers(1, 5)]]
    experiment = Experiment.model_validate({"data": {"path": source}, "symmetry": chosen})
    x, y, roles, states = dataset.train.x, dataset.train.labels, {}, {}
    for at, name in enumerate(experiment.names):
        symmetry = _bound(experiment, dataset, name)
        roles[name] = role = str(
            rng.choice(DEPENDENCES if at == 0 and rng.random() < 0.8 else (UNTOUCHED, RANDOM))
        )
        u = rng.random((len(x), symmetry.draws), np.float32)
        states[name] = state = u[:, 0] > 0.5
        if role != UNTOUCHED:
            x = _applied(symmetry, x, u)
        if role in DEPENDENCES:
            noise = rng.random(len(y)) < WEAK_NOISE * (role == WEAK)
            y = 2 * y + ((state ^ noise) & ((y == y[0]) | (role != ONE)))
    classes, y = np.unique(y, return_inverse=True)
    schema = dataset.schema.model_copy(update={"classes": tuple(map(str, classes))})
    return Case(Dataset(schema, Examples(x, y, dataset.train.groups)), experiment, roles, states)


@cache
def _whole(source: str) -> Dataset:
    if source == "arrows":
        return tasks.dataset_for(tasks.ARROWS, 0)
    if source in ARCHIVES:
        return real_tasks.photographs(ARCHIVES[source])
    if source == "watch":
        return real_tasks.watch(0)
    dataset = real_tasks.table(source) if source in real_tasks.TABLES else real_tasks.series(source)
    parts = [part for part in (dataset.train, dataset.test) if part]
    x = np.concatenate([each.x for each in parts])
    # In common units, any two columns can be swapped or turned. With one level and one size for all series, a
    # random gain or offset leaves nothing that the label could depend on.
    axes = 0 if x.ndim == 2 else (1, 2)
    x = (x - x.mean(axes, keepdims=True)) / (x.std(axes, keepdims=True) + 1e-9)
    columns = tuple(each.model_copy(update={"low": -4, "high": 4}) for each in dataset.schema.columns)
    return Dataset(
        dataset.schema.model_copy(update={"columns": columns}),
        Examples(x.astype(np.float32), np.concatenate([each.labels for each in parts])),
    )


def _sampled(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """Few examples come with few classes. Some samples get groups, each of one class."""
    examples, most = dataset.train, MOST_PHOTOGRAPHS if dataset.schema.modality.has_pixels else MOST
    count = round(FEWEST * (most / FEWEST) ** rng.random())
    order = rng.permutation(len(dataset.schema.classes))
    needed = np.searchsorted(np.bincount(examples.labels)[order].cumsum(), count) + 1
    classes = order[: max(2, needed, count // EXAMPLES_FOR_A_CLASS)]
    examples = examples.take(rng.permutation(np.flatnonzero(np.isin(examples.labels, classes)))[:count])
    if examples.groups is None and rng.random() < GROUPED:
        examples = replace(examples, groups=examples.labels.argsort(kind="stable").argsort() // 3)
    return Dataset(dataset.schema, examples)


def _candidates(dataset: Dataset, rng: np.random.Generator) -> list[dict[str, Any]]:
    schema = dataset.schema
    if schema.modality.has_pixels:
        colours: list[dict[str, Any]] = [{"kind": "hue"}] if np.ptp(dataset.train.x, axis=1).any() else []
        return [{"kind": "flip"}, {"kind": "rotate", "steps": 4}, {"kind": "invert"}, *colours]
    if not schema.modality.has_columns:
        if schema.channels == real_tasks.SENSORS:
            return [{"kind": "time_reverse"}, {"kind": "rotate_axes", "channels": schema.channels}]
        return [{"kind": kind} for kind in ("time_reverse", "negate", "gain", "offset")]
    names = rng.permutation([each.name for each in schema.columns]).tolist()
    return [
        {"name": f"{kind} {at}", "kind": kind, "columns": pair}
        | ({"to": pair[::-1]} if kind == "permute_columns" else {})
        for at, pair in enumerate(map(list, zip(names[0:8:2], names[1:8:2], strict=False)))
        for kind in [str(rng.choice(["permute_columns", "rotate_columns"]))]
    ]


def _bound(experiment: Experiment, dataset: Dataset, name: str) -> Transformations:
    symmetry = experiment.symmetry[experiment.names.index(name)].build(Context(dataset.schema))
    assert isinstance(symmetry, Transformations)
    return symmetry


def _applied(symmetry: Transformations, x: NDArray[Any], u: NDArray[np.float32]) -> NDArray[Any]:
    moved = symmetry.apply(as_float(torch.as_tensor(x)), torch.as_tensor(u))
    return (255 * moved).round().clamp(0, 255).byte().numpy() if x.dtype == np.uint8 else moved.numpy()


def _changed(symmetry: Transformations, x: NDArray[Any]) -> NDArray[Any]:
    """By any draw of the upper half, in which no finite group has its identity."""
    return _applied(
        symmetry, x, 0.5 + np.random.default_rng(0).random((len(x), symmetry.draws), np.float32) / 2
    )


def _is_visible(x: NDArray[Any], states: NDArray[np.bool_], groups: NDArray[np.int64]) -> bool:
    def accuracy(model: Any, features: NDArray[Any]) -> float:
        return float(cross_val_score(model, features, states, groups=groups, cv=GroupKFold(5)).mean())

    if accuracy(ExtraTreesClassifier(50, random_state=0), x.reshape(len(x), -1)) >= VISIBLE:
        return True
    probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    return x.dtype == np.uint8 and accuracy(probe, peers.backbone_features(x, 84)) >= VISIBLE
