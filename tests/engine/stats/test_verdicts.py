"""The rule that results of formats 1 to 4 keep."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asymmetry.engine.results.findings import remarks
from asymmetry.engine.spec.events import Judged
from asymmetry.engine.stats.evidence import Affected
from asymmetry.engine.stats.held_out_cost import judged_again
from asymmetry.engine.stats.rules import HELD_OUT_COST

RARE_CLASS = Affected(label="6", confused_with="9", cost=2, low=1, tolerance=0.15, example=0)


def judged(low, cost, high, **more):
    fields = {"symmetry": "turn", "verdict": "unclear", "tolerance": 0.03, "occurrence": 1} | more
    return judged_again(Judged(low=low, cost=cost, high=high, **fields))


@pytest.mark.parametrize(
    ("evidence", "verdict"),
    [
        (judged(0.2, 0.3, 0.4), "depends"),
        (judged(0.01, 0.2, 0.4), "unclear"),
        (judged(0.01, 0.025, 0.04), "unclear"),
        (judged(-0.3, 0.1, 0.5), "unclear"),
        (judged(-0.1, 0, 0.05), "invariant"),
        (judged(0.01, 0.015, 0.02), "invariant"),
        (judged(0, 0.005, 0.01, affected=(RARE_CLASS,)), "depends"),
        (judged(0.2, 0.3, 0.4, learnt=False), "unclear"),
    ],
)
def test_the_rule(evidence, verdict):
    assert evidence.verdict == verdict


@given(st.lists(st.floats(-1, 1), min_size=3, max_size=3).map(sorted), st.floats(1, 100))
def test_more_tolerance_never_finds_a_new_dependence(interval, factor):
    evidence = judged(*interval, affected=(RARE_CLASS,))
    order = ["invariant", "unclear", "depends"].index
    assert order(judged_again(evidence, factor).verdict) <= order(evidence.verdict)


def test_an_unclear_verdict_says_what_would_settle_it():
    assert remarks(judged(0, 0, 0.24), HELD_OUT_COST) == [
        "What should settle turn: about 4 times the examples."
    ]
    assert "or longer training" in remarks(judged(0, 0, 0.24, undertrained=True), HELD_OUT_COST)[0]
    assert "far more examples" in remarks(judged(0, 0, 9), HELD_OUT_COST)[0]
    assert "lies at the tolerance" in remarks(judged(0.02, 0.03, 0.04), HELD_OUT_COST)[0]


def test_a_verdict_that_rests_on_one_class_says_so():
    lines = remarks(judged(0, 0, 0.01, affected=(RARE_CLASS,), affected_classes=1), HELD_OUT_COST)
    assert lines == [
        'Ignoring turn confuses "6" with "9".',
        'Its cost is slight in all, but 2.00 nats within "6", where 0.15 are tolerated.',
    ]
