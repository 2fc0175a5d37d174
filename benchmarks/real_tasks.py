"""Real data sets, from the folder that ASYMMETRY_DATA names."""

import os
import tempfile
import zipfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.transform import Rotation

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.load import load_dataset
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.spec import DataSpec

ZIPPED_SERIES = ("Adiac", "CBF", "Chinatown", "CricketX", "ECG200", "ECGFiveDays", "FaceFour", "Fish")
SERIES = (*ZIPPED_SERIES, "ArrowHead", "BasicMotions", "GunPoint", "ItalyPowerDemand")
TABLES = ("vehicle", "pima", "sonar", "phoneme", "spambase", "segment")
SENSORS, WINDOW = ("ax", "ay", "az", "wx", "wy", "wz"), 100


def folder() -> Path:
    return Path(os.environ["ASYMMETRY_DATA"])


def _unzipped(archive: str, train: str, test: str, **options: Any) -> Dataset:
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(folder() / archive) as files:
        path, test_path = (Path(files.extract(each, scratch)) for each in (train, test))
        return load_dataset(DataSpec(path=path, test=test_path, label_type="class", **options))


def series(name: str) -> Dataset:
    if name in ZIPPED_SERIES:
        return _unzipped("timeseries/ucr.zip", f"{name}_TRAIN.tsv", f"{name}_TEST.tsv", kind="series")
    train, test = (folder() / "timeseries" / f"{name}_{part}.ts" for part in ("TRAIN", "TEST"))
    return load_dataset(DataSpec(path=train, test=test, label_type="class"))


def table(name: str) -> Dataset:
    return _unzipped("tabular/uci.zip", f"{name}_train.csv", f"{name}_test.csv", kind="table", label="label")


@cache
def photographs(archive: str) -> Dataset:
    return load_dataset(DataSpec(path=folder() / archive))


def sampled(dataset: Dataset, train: int, test: int, seed: int) -> Dataset:
    assert dataset.test
    rng = np.random.default_rng(seed)
    first, second = (
        part.take(rng.permutation(len(part))[:most])
        for part, most in ((dataset.train, train), (dataset.test, test))
    )
    return replace(dataset, train=first, test=second)


def turned_and_dimmed(dataset: Dataset, seed: int) -> Dataset:
    """Each test image by one to three quarter turns, and to between half and four fifths of its light."""
    assert dataset.test
    rng = np.random.default_rng(seed)
    x = np.stack(
        [np.rot90(each, rng.integers(1, 4), (1, 2)) * rng.uniform(0.5, 0.8) for each in dataset.test.x]
    )
    return replace(dataset, test=replace(dataset.test, x=x.round().astype(np.uint8)))


def turned_freely(dataset: Dataset, seed: int) -> Dataset:
    """Each test image by any angle, which leaves its corners black."""
    assert dataset.test
    rng = np.random.default_rng(seed)
    x = [ndimage.rotate(each, rng.uniform(0, 360), (1, 2), reshape=False, order=1) for each in dataset.test.x]
    return replace(dataset, test=replace(dataset.test, x=np.stack(x)))


def watch(seed: int) -> Dataset:
    """Windows of two seconds. The seed picks three of the ten people for the test."""
    frame = pd.read_csv(folder() / "timeseries" / "watch_exercises.zip")
    windows = [
        recording[start : start + WINDOW]
        for _, recording in frame.groupby("recording")
        for start in range(0, len(recording) - WINDOW + 1, WINDOW)
    ]
    x = np.stack([each[list(SENSORS)].to_numpy(np.float32).T for each in windows])
    (classes, y), (_, people) = (
        np.unique([each[key].iloc[0] for each in windows], return_inverse=True)
        for key in ("exercise", "subject")
    )
    examples, is_new = (
        Examples(x, y, people),
        np.isin(people, np.random.default_rng(seed).permutation(10)[:3]),
    )
    schema = Schema(kind="series", shape=x.shape[1:], classes=tuple(classes), channels=SENSORS)
    return Dataset(schema, examples.take(np.flatnonzero(~is_new)), examples.take(np.flatnonzero(is_new)))


def remounted(x: NDArray[np.float32], seed: int) -> NDArray[np.float32]:
    turns = Rotation.random(len(x), random_state=seed).as_matrix().astype(np.float32)
    return np.asarray((turns[:, None] @ x.reshape(len(x), 2, 3, -1)).reshape(x.shape))
