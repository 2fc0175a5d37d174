"""Each real data set, with a test set. A seed picks the split where the data brings none."""

import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import real_tasks
import tasks

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.load import load_dataset
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.spec import DataSpec
from asymmetry.engine.examples.mnist import read_mnist
from asymmetry.engine.runs.fitting import prepared

MOST_ROWS, PHOTOGRAPHS = 6000, 200
RAREST = 40
"""A smaller class is left out, as it might fall wholly into the test set."""
HOSPITALS = ("cleveland", "hungarian", "switzerland", "va")


def _frame(archive: str, name: str) -> pd.DataFrame:
    with zipfile.ZipFile(real_tasks.folder() / "tabular" / archive) as files:
        return pd.read_csv(files.open(name))


def _parted(frame: pd.DataFrame, is_test: Any, label: str, environment: str | None = None) -> Dataset:
    test = frame[is_test].drop(columns=[environment] if environment else []), label
    return prepared(frame[~is_test], {"label": label, "environment": environment}, [], {}, test)[1]


def _at_random(frame: pd.DataFrame, seed: int, label: str, environment: str | None = None) -> Dataset:
    frame = frame.sample(min(len(frame), MOST_ROWS), random_state=seed)
    return _parted(frame, np.arange(len(frame)) % 3 == 0, label, environment)


def heart(hospital: str, seed: int) -> Dataset:
    frame = _frame("sites.zip", "heart.csv")
    return _parted(frame, frame.hospital == hospital, "disease", "hospital")


def gas(seed: int) -> Dataset:
    frame = _frame("sites.zip", "gas.csv")
    return _parted(frame, frame.batch > 3, "gas", "batch")


def molecules(seed: int) -> Dataset:
    frame = _frame("physics.zip", "molecules.csv")
    return _at_random(
        frame.assign(gap=np.where(frame.gap > frame.gap.median(), "wide", "narrow")), seed, "gap"
    )


def table(file: str, label: str, seed: int) -> Dataset:
    frame = pd.read_csv(real_tasks.folder() / "tabular" / file)
    frame = frame[frame.groupby(label)[label].transform("size") >= RAREST]
    return _at_random(frame.assign(**{label: "class " + frame[label].astype(str)}), seed, label)


def digits(seed: int) -> Dataset:
    train, test = (
        Examples(images[:, None], labels.astype(np.int64))
        for images, labels in (read_mnist(part, lambda *_: None, CancelToken()) for part in ("train", "t10k"))
    )
    schema = Schema(kind="images", shape=(1, 28, 28), classes=tuple("0123456789"), channels=("grey",))
    return real_tasks.sampled(Dataset(schema, train, test), 1000, 500, seed)


@cache
def _read(archive: str, **options: Any) -> Dataset:
    return load_dataset(DataSpec(path=real_tasks.folder() / archive, **options))


def files(archive: str, seed: int, **options: Any) -> Dataset:
    """A sample. Without a test set, a third of the examples are made one."""
    dataset = _read(archive, **options)
    if dataset.test is None:
        rows = np.random.default_rng(seed).permutation(len(dataset.train))
        test, train = map(dataset.train.take, np.split(rows, [len(rows) // 3]))
        dataset = replace(dataset, train=train, test=test)
    return real_tasks.sampled(dataset, PHOTOGRAPHS, PHOTOGRAPHS // 2, seed)


TASKS: dict[str, Callable[[int], Dataset]] = {
    **{name: lambda _, name=name: real_tasks.series(name) for name in real_tasks.SERIES},
    "watch": real_tasks.watch,
    **{name: lambda _, name=name: real_tasks.table(name) for name in real_tasks.TABLES},
    "balance-scale": partial(table, "balance_scale.csv", "class"),
    "tic-tac-toe": partial(table, "tic_tac_toe.csv", "class"),
    "penguins": partial(table, "penguins.csv", "species"),
    "poker": partial(table, "poker_hand.csv", "hand"),
    "molecules": molecules,
    **{f"heart-{name}": partial(heart, name) for name in HOSPITALS},
    "gas": gas,
    "bank": lambda seed: _at_random(_frame("sites.zip", "bank.csv"), seed, "subscribed", "month"),
    "arrows": partial(tasks.dataset_for, tasks.ARROWS),
    "mnist": digits,
    "steel": partial(files, "neu_steel.zip"),
    "cifar": partial(files, "cifar10/cifar10-subset.zip"),
    "actions": partial(files, "shortcuts/actions.zip"),
    "styles": partial(files, "shortcuts/styles.zip", environment=r"^([^/]+)/", label=r"([^/]+)/[^/]+$"),
    "chests": partial(files, "shortcuts/chests.zip"),
    "digits-spoken": partial(files, "spoken_digits.zip", label=r"(\d)_"),
}
