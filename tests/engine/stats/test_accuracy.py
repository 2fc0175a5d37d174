import numpy as np
import pytest
from scipy.stats import binomtest

from asymmetry.engine.stats.accuracy import accuracy_interval, error_interval


@pytest.mark.parametrize(("right", "size"), [(171, 180), (30, 30), (0, 4), (1, 1)])
def test_independent_examples_get_the_interval_of_wilson(right, size):
    expected = binomtest(right, size).proportion_ci(method="wilson")
    hits = (np.arange(size) < right).astype(float)
    for groups in (None, np.arange(size)):
        assert accuracy_interval(hits, groups) == pytest.approx((right / size, *expected))


@pytest.mark.parametrize("right", [9, 10])
def test_copying_the_examples_of_a_group_does_not_narrow_the_interval(right):
    hits = (np.arange(10) < right).astype(float)
    copied = accuracy_interval(hits.repeat(50), np.arange(10).repeat(50))
    assert copied == pytest.approx(accuracy_interval(hits))


@pytest.mark.parametrize("groups", [4, 30])
def test_both_intervals_cover_the_truth_where_groups_differ(groups):
    rng, codes, covered = np.random.default_rng(0), np.arange(groups).repeat(25), []
    for _ in range(300):
        hits = rng.random(len(codes)) < rng.beta(4, 1, groups)[codes]
        _, low, high = accuracy_interval(hits.astype(float), codes)
        misses = 0.6 * rng.normal(size=groups)[codes] + 0.8 * rng.normal(size=len(codes))
        _, least, most = error_interval(misses, codes)
        covered.append((low <= 0.8 <= high, least <= 1 <= most))
    assert np.mean(covered, axis=0).min() > 0.9
