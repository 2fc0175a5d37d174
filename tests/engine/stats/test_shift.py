"""What knowing the environment would add: found where it is there, and not for a mere class balance."""

import numpy as np
import pytest
from scipy.special import logit, rel_entr

from asymmetry.engine.stats.shift import Sites

COUNT = 12_000
PLACES = np.arange(COUNT) % 2


def shift(labels, odds, parts=(), groups=None, places=PLACES):
    logits = [np.column_stack([np.zeros_like(each), each]) for each in (odds, *parts)]
    return Sites(labels.astype(int), None, places, groups, places.max() + 1).shift(logits[0], logits[1:])


def test_a_shortcut_is_worth_its_conditional_mutual_information():
    rng, agreement = np.random.default_rng(0), np.array([0.7, 0.9])
    labels = rng.integers(2, size=COUNT)
    colour = np.where(rng.random(COUNT) < agreement[PLACES], labels, 1 - labels)
    exact = (rel_entr(agreement, 0.8) + rel_entr(1 - agreement, 0.2)).mean()
    assert shift(labels, (2 * colour - 1) * logit(0.8)).nats == pytest.approx(exact, rel=0.2)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("cause", ["labels picked", "inputs moved", "site acts on the label"])
def test_class_balance_alone_is_worth_nothing(cause, seed):
    rng = np.random.default_rng(seed)
    if cause == "labels picked":
        labels = rng.random(COUNT) < np.array([0.1, 0.8])[PLACES]
        x = rng.normal(size=COUNT) + 2 * labels - 1
    else:
        x = rng.normal(size=COUNT) + (cause == "inputs moved") * (2 * PLACES - 1)
        labels = 2 * x + (cause != "inputs moved") * (2 * PLACES - 1) + rng.logistic(size=COUNT) > 0
    assert abs(labels[PLACES == 0].mean() - labels[PLACES == 1].mean()) > 0.2
    assert shift(labels, 2 * x).nats == 0


def test_an_offset_that_the_balance_cannot_explain_counts():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=COUNT)
    assert shift(labels, rng.normal(size=COUNT) + 2 * labels - 1 + 2 * PLACES - 1).nats > 0.002


def test_two_shortcuts_that_take_turns_show_only_in_the_parts():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=COUNT)
    first, second = (
        rng.normal(size=COUNT) + (2 * labels - 1) * np.where(at == PLACES, 1, 0.3) for at in (0, 1)
    )
    assert shift(labels, first + second).nats == 0
    assert shift(labels, first + second, [first, second]).nats > 0.02


def test_copies_within_a_group_are_one_observation():
    p_values = {"grouped": [], "not": []}
    for seed in range(20):
        rng, groups = np.random.default_rng(seed), np.repeat(np.arange(400), 30)
        x = rng.normal(size=400)
        labels = (x + rng.logistic(size=400) > 0)[groups]
        for name, given in (("grouped", groups), ("not", None)):
            p_values[name].append(shift(labels, x[groups], groups=given, places=groups % 2).p_value)
    assert np.mean(np.less(p_values["grouped"], 0.01)) <= 0.05 < 0.3 < np.mean(np.less(p_values["not"], 0.01))


def test_an_environment_with_one_class_or_no_mistake_raises_no_alarm():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=COUNT) * PLACES
    assert shift(labels, 2 * (rng.normal(size=COUNT) + 2 * labels - 1)).nats == 0
    labels = rng.integers(2, size=COUNT)
    assert shift(labels, (2 * labels - 1) * (12 + 4 * PLACES)).nats == 0


def test_for_an_amount_only_the_mean_counts():
    rng = np.random.default_rng(0)
    x, sites = rng.normal(size=(COUNT, 1)), lambda y: Sites(PLACES, y, PLACES, None, 2)
    noise = rng.normal(size=COUNT) * (1 + 2 * PLACES)
    assert sites(x[:, 0] + noise + PLACES).shift(x).nats == 0
    assert sites(x[:, 0] * (1 + PLACES) + noise).shift(x).nats > 0.01
