import numpy as np
import pytest
import torch

from asymmetry.engine.api import CancelToken
from asymmetry.engine.learners.heads.solver import Solver
from asymmetry.engine.stats.contrast import Contrast, Orbits
from asymmetry.engine.stats.costs import paired
from asymmetry.engine.stats.gains import Gains, gains_of


def score_test(change, labels):
    """On a prediction that knows nothing."""
    even, doubt = np.zeros_like(change), np.full(len(labels), np.log(2))
    (gains,) = gains_of(
        Contrast(even, even, (change,), Orbits(doubt, doubt, even, doubt > 0, doubt > 0)), labels
    )
    return gains.within(labels >= 0, np.arange(len(labels)))


def test_copies_within_a_group_do_not_narrow_the_interval():
    values = np.random.default_rng(0).normal(size=50)
    alone = paired(values, np.arange(50))
    assert alone.high - alone.cost == pytest.approx(1.959964 * values.std(ddof=1) / 50**0.5)
    assert paired(np.repeat(values, 10), np.repeat(np.arange(50), 10)).high == pytest.approx(alone.high)


def coin(seed, bias, noise, count=2000):
    """A state that tilts a coin, and a network that sees the tilt through noise of its own."""
    rng = np.random.default_rng(seed)
    state = rng.choice([-1, 1], count)
    labels = (rng.random(count) < 0.5 + bias * state).astype(np.int64)
    change = (4 * bias * state + noise * rng.normal(size=count))[:, None] * np.array([-0.5, 0.5])
    return score_test(change, labels)


def test_the_tested_cost_is_the_information_that_a_state_holds():
    information = np.log(2) + 0.7 * np.log(0.7) + 0.3 * np.log(0.3)
    intervals = [coin(seed, bias=0.2, noise=0) for seed in range(40)]
    assert np.mean([each.cost for each in intervals]) == pytest.approx(information, rel=0.05)
    assert sum(each.low < information < each.high for each in intervals) >= 34


def test_a_networks_noise_neither_hides_a_dependence_nor_makes_one():
    assert all(coin(seed, bias=0.12, noise=0.6).low > 0 for seed in range(20))
    assert sum(coin(seed, bias=0, noise=1, count=300).low > 0 for seed in range(200)) <= 10


def test_few_groups_give_the_wide_interval_of_students_distribution():
    values = np.random.default_rng(0).normal(size=11)
    gain = Gains(values.repeat(5)).within(np.ones(55, bool), np.arange(11).repeat(5))
    assert (gain.high - gain.cost) / (values.std(ddof=1) / 11**0.5) == pytest.approx(2.228, rel=0.001)


def test_the_linear_change_finds_a_tilt_in_little_data_and_seldom_invents_one():
    def low(seed, tilt):
        rng = np.random.default_rng(seed)
        offsets = rng.normal(size=(300, 1)) * [1, -1, 0]
        labels = (rng.normal(size=300) < tilt * offsets[:, 0]).astype(np.int64)
        x, residuals = (torch.tensor(each).float() for each in (offsets, np.eye(2)[labels] - 0.5))
        change = Solver(5, 0, CancelToken()).corrections(x, residuals, torch.arange(300) % 5)
        return score_test(change.double().numpy(), labels).low

    assert all(low(seed, 0.4) > 0 for seed in range(20))
    assert sum(low(seed, 0) > 0 for seed in range(60)) <= 3
