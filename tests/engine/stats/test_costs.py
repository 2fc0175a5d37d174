import numpy as np
import pytest

from asymmetry.engine.stats.costs import classwise_bound, linear_change, paired, score_test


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
    return score_test(np.zeros((count, 2)), change, labels, np.arange(count))


def test_the_tested_cost_is_the_information_that_a_state_holds():
    information = np.log(2) + 0.7 * np.log(0.7) + 0.3 * np.log(0.3)
    intervals = [coin(seed, bias=0.2, noise=0) for seed in range(40)]
    assert np.mean([each.cost for each in intervals]) == pytest.approx(information, rel=0.05)
    assert sum(each.low < information < each.high for each in intervals) >= 34


def test_a_networks_noise_neither_hides_a_dependence_nor_makes_one():
    assert all(coin(seed, bias=0.12, noise=0.6).low > 0 for seed in range(20))
    assert sum(coin(seed, bias=0, noise=1, count=300).low > 0 for seed in range(200)) <= 10


def test_the_classwise_bound_widens_with_the_classes_and_needs_examples():
    values = np.random.default_rng(0).normal(size=11)
    error = values.std(ddof=1) / 11**0.5
    # Student's quantiles for 10 degrees of freedom, at 0.5% and 0.05%.
    for classes, quantile in ((2, 3.169), (20, 4.587)):
        bound = classwise_bound(values, np.arange(11), classes)
        assert (values.mean() - bound) / error == pytest.approx(quantile, rel=0.001)
    assert classwise_bound(values + 9, np.arange(11) % 3, 2) == -np.inf


def test_the_linear_change_finds_a_tilt_in_little_data_and_seldom_invents_one():
    def low(seed, tilt):
        rng, groups = np.random.default_rng(seed), np.arange(300)
        offsets = rng.normal(size=(300, 1)) * [1, -1, 0]
        labels = (rng.normal(size=300) < tilt * offsets[:, 0]).astype(np.int64)
        even = np.zeros((300, 2))
        return score_test(even, linear_change(even, offsets, labels, groups), labels, groups).low

    assert all(low(seed, 0.4) > 0 for seed in range(20))
    assert sum(low(seed, 0) > 0 for seed in range(200)) <= 10
