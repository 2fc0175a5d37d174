"""The test of a symmetry, with no model and no experiment."""

import numpy as np
import pytest
from scipy.special import expit

from asymmetry.engine.stats.contradiction import (
    copy_costs,
    explained_share,
    finding,
    findings_by_class,
    occurrence_of,
)


def mirrored(rng, count, *, effect=0.0, lean=0.0, usual=0.5):
    """A mirror flips a state, which is +1 in the `usual` share of the examples. The state moves the label's
    logit by `effect`, and the model's by `lean`. The gate knows how common each state is."""
    kept, state = rng.normal(size=count), np.where(rng.random(count) < usual, 1.0, -1.0)
    labels = (rng.logistic(size=count) < kept + effect * state).astype(np.int64)
    states = np.stack([state, -state])
    chances = expit(kept + lean * states)
    return np.stack([1 - chances, chances], axis=2), np.log(np.where(states > 0, usual, 1 - usual)), labels


def cost_of(*arrays):
    return finding(copy_costs(*arrays)[0], np.arange(len(arrays[2])))


def test_a_label_that_always_flips_costs_a_half():
    found = cost_of(*mirrored(np.random.default_rng(0), 100, effect=50, lean=50))
    assert found.is_real and found.interval.cost == pytest.approx(1 / 2)


def test_a_slight_dependence_costs_about_the_nats_that_it_holds():
    shares, realness, labels = mirrored(np.random.default_rng(0), 200_000, effect=0.4, lean=0.4)
    own = shares[:, np.arange(len(labels)), labels]
    nats = np.log(own[0] / own.mean(axis=0)).mean()
    assert cost_of(shares, realness, labels).interval.cost == pytest.approx(nats, rel=0.25)


@pytest.mark.parametrize("usual", [0.5, 0.8, 0.98])
def test_a_fragile_model_raises_no_alarm_however_rare_the_change(usual):
    rng = np.random.default_rng(0)
    found = [cost_of(*mirrored(rng, 500, lean=3, usual=usual)) for _ in range(300)]
    assert sum(each.is_real for each in found) <= 12
    assert abs(np.mean([each.interval.cost for each in found])) < 0.003


def test_an_invariant_model_makes_up_for_a_gate_that_sees_nothing_and_hides_no_dependence():
    labels, blind = np.arange(200) % 2, np.zeros((2, 200))
    right, leaning = np.eye(2)[labels], np.eye(2)[np.stack([labels, 1 - labels])]
    leaning[1, ::3] = leaning[0, ::3]
    assert cost_of(leaning, blind, labels).is_real
    assert cost_of(leaning, blind, labels, right).interval.cost == 0
    arrays = mirrored(np.random.default_rng(0), 5000, effect=1, lean=1)
    plain, centred = cost_of(*arrays), cost_of(*arrays, arrays[0].mean(axis=0))
    assert centred.is_real and centred.interval.cost == pytest.approx(plain.interval.cost, rel=0.15)


def test_a_dependence_within_one_class_is_laid_at_its_door_and_a_tiny_class_is_not_judged():
    labels = np.r_[np.arange(300) % 3, 3, 3, 3]
    shares = np.eye(4)[np.stack([labels, np.where(labels == 2, 0, labels)])]
    costs = copy_costs(shares, np.zeros((2, 303)), labels)[0]
    found = findings_by_class(costs, labels, np.arange(303))
    assert {label: each.is_real for label, each in found.items()} == {0: False, 1: False, 2: True}


def test_few_groups_give_the_wide_interval_of_students_distribution():
    values = np.random.default_rng(0).normal(size=11)
    interval = finding(values.repeat(5), np.arange(11).repeat(5)).interval
    assert (interval.high - interval.cost) / (values.std(ddof=1) / 11**0.5) == pytest.approx(2.228, rel=0.001)


def test_the_occurrence_leaves_out_examples_that_do_not_move():
    moved = np.array([[True, False]])
    assert occurrence_of(np.array([[20.0, 0], [0, 0]]), moved) == pytest.approx(0, abs=1e-6)
    assert occurrence_of(np.zeros((2, 2)), moved) == pytest.approx(1)


def test_a_lead_over_guessing_that_may_be_luck_explains_nothing():
    guessing, groups = np.full(100, 0.7), np.arange(100)
    assert explained_share(guessing / 2, guessing, groups) == pytest.approx(0.5)
    assert explained_share(np.tile([0.0, 1.2], 50), guessing, groups) == 0
