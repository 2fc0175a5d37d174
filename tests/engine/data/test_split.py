import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.dataset import Examples
from asymmetry.engine.data.split import split


def examples(y, groups=None):
    return Examples(np.zeros((len(y), 1)), np.array(y), None if groups is None else np.array(groups))


def test_each_class_gives_its_share():
    y = np.repeat([0, 1, 2, 4], [1000, 50, 2, 1])
    _, held = split(examples(y), 0.2, 0)
    assert np.bincount(y[held], minlength=5).tolist() == [200, 10, 1, 0, 0]


def test_the_seed_alone_decides():
    data = examples(np.arange(100) % 3)
    assert_array_equal(split(data, 0.2, 1)[1], split(data, 0.2, 1)[1])
    assert set(split(data, 0.2, 1)[1]) != set(split(data, 0.2, 2)[1])


@pytest.mark.parametrize("mixed", [False, True], ids=["one class a group", "every class in a group"])
def test_groups_are_stratified_too(mixed):
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 200, 5000)
    y = rng.choice(3, 5000, p=[0.7, 0.2, 0.1]) if mixed else np.digitize(groups, [140, 180])
    _, held = split(examples(y, groups), 0.2, 0)
    assert np.bincount(y[held]) / np.bincount(y) == pytest.approx([0.2] * 3, abs=0.04)


def test_one_huge_group_is_kept():
    groups = np.r_[np.zeros(80, int), np.arange(1, 21)]
    for seed in range(10):
        assert split(examples(np.zeros(100, int), groups), 0.2, seed)[1].tolist() == list(range(80, 100))


@settings(max_examples=200)
@given(
    pairs=st.lists(st.tuples(st.integers(0, 4), st.integers(0, 9)), max_size=40),
    share=st.floats(0.01, 0.5),
    seed=st.integers(0, 99),
)
def test_groups_stay_whole_and_classes_stay_kept(pairs, share, seed):
    y, groups = np.array([*pairs, (5, 100), (5, 101)]).T
    kept, held = split(examples(y, groups), share, seed)
    assert sorted([*kept, *held]) == list(range(len(y)))
    assert len(held)
    assert not set(groups[kept]) & set(groups[held])
    assert set(y[kept]) == set(y)


def test_nothing_to_hold_out_is_said():
    with pytest.raises(InputError, match="only group"):
        split(examples([0, 0, 1, 1], [0, 0, 1, 1]), 0.2, 0)
