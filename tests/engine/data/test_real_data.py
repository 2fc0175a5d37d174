"""The public sets load with no options."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from asymmetry.engine.data.split import split


@pytest.mark.parametrize(
    ("name", "label", "shape", "classes"),
    [
        ("tabular/penguins.csv", "species", (344, 7), 3),
        ("tabular/poker_hand.csv", "hand", (25010, 10), 10),
        ("tabular/tic_tac_toe.csv", "class", (958, 9), 2),
        ("tabular/balance_scale.csv", "class", (625, 4), 3),
        ("timeseries/GunPoint_TRAIN.ts", None, (50, 1, 150), 2),
        ("timeseries/GunPoint_TRAIN.tsv", "column1", (50, 1, 150), 2),
        ("timeseries/ArrowHead_TRAIN.ts", None, (36, 1, 251), 3),
        ("timeseries/ItalyPowerDemand_TRAIN.ts", None, (67, 1, 24), 2),
        ("timeseries/BasicMotions_TRAIN.ts", None, (40, 6, 100), 4),
        ("mnist/train-images-idx3-ubyte.gz", "y", (60000, 1, 28, 28), 10),
        ("gtsrb_arrows.zip", None, (900, 3, 32, 32), 6),
        ("cifar10/cifar10-subset.zip", None, (15000, 3, 32, 32), 10),
    ],
)
@pytest.mark.slow
def test_a_public_set(name, label, shape, classes, shared_data, load):
    data = load(shared_data / name)
    assert (data.schema.label, data.train.x.shape, len(data.schema.classes)) == (label, shape, classes)


def test_penguins_agree_with_pandas(shared_data, load):
    path = shared_data / "tabular/penguins.csv"
    data, frame = load(path), pd.read_csv(path)
    codes = {word: code for code, word in enumerate(data.schema.vocabulary)}
    expected = frame.assign(island=frame.island.map(codes), sex=frame.sex.map(codes)).iloc[:, 1:]
    assert_array_equal(data.train.x, expected.to_numpy(np.float32))


@pytest.mark.parametrize("name", ["GunPoint", "ArrowHead"])
def test_tsv_and_ts_agree(name, shared_data, load):
    stem = shared_data / "timeseries" / f"{name}_TRAIN"
    data = load(stem.with_suffix(".tsv"), test=stem.with_suffix(".ts"))
    assert_allclose(data.test.x, data.train.x, atol=1e-6)
    assert_array_equal(data.test.y, data.train.y)


def test_the_tracks_of_the_traffic_signs_stay_together(shared_data, load):
    data = load(shared_data / "gtsrb_arrows.zip", group=r"^(\d+)_")
    kept, held = split(data.train, 0.2, 0)
    assert not set(data.train.groups[kept]) & set(data.train.groups[held])
    assert set(data.train.y[held]) == set(range(6))
    assert 0.1 < len(held) / 900 < 0.3
    assert len(data.test) == 300
