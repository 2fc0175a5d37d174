"""From stored evidence to a verdict."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asymmetry.engine.results.findings import remarks
from asymmetry.engine.spec.events import Judged
from asymmetry.engine.stats.evidence import judged_at


def judged(low, cost, high, **more):
    fields = {"symmetry": "turn", "verdict": "unclear", "tolerance": 0.03, "occurrence": 1} | more
    return judged_at(Judged(low=low, cost=cost, high=high, **fields), 0.03)


@pytest.mark.parametrize(
    ("evidence", "verdict"),
    [
        (judged(0.2, 0.3, 0.4, contradiction=3), "depends"),
        (judged(0.2, 0.3, 0.4, contradiction=3, learnt=False), "depends"),
        (judged(-0.3, 0.1, 0.5), "unclear"),
        (judged(-0.01, 0, 0.02), "invariant"),
        (judged(-0.01, 0, 0.02, explained=0.5), "unclear"),
        (judged(0.03, 0.04, 0.05, occurrence=0.3, excused=0.05), "invariant"),
        (judged(0, 0, 0, learnt=False), "unclear"),
        (judged(0, 0, 0, blind=True), "unclear"),
        (judged(0, 0, 0, learnt=False, inert=True), "invariant"),
    ],
)
def test_the_rule(evidence, verdict):
    assert evidence.verdict == verdict


@given(st.lists(st.floats(0, 1), min_size=3, max_size=3).map(sorted), st.floats(0, 1), st.floats(0.03, 10))
def test_more_tolerance_never_finds_a_new_dependence(interval, contradiction, tolerance):
    evidence, order = (
        judged(*interval, contradiction=contradiction),
        ["invariant", "unclear", "depends"].index,
    )
    assert order(judged_at(evidence, tolerance).verdict) <= order(evidence.verdict)


def test_an_unclear_verdict_says_what_would_settle_it():
    assert remarks(judged(-0.06, 0, 0.06)) == ["What should settle turn: about 4 times the examples."]
    assert "lies at what is tolerated" in remarks(judged(0.02, 0.03, 0.04))[0]
    assert "explains too little" in remarks(judged(0, 0, 0, learnt=False))[0]
