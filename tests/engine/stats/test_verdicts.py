import pytest
from hypothesis import given
from hypothesis import strategies as st

from asymmetry.engine.results.findings import remarks
from asymmetry.engine.spec.events import Judged
from asymmetry.engine.stats.evidence import Affected
from asymmetry.engine.stats.held_out_cost import has_edge, judged_again, tolerance_for
from asymmetry.engine.stats.rules import HELD_OUT_COST

RARE_CLASS = Affected(label="6", confused_with="9", cost=2, low=1, tolerance=0.15, example=0)


def judged(low, cost, high, **more):
    fields = {"symmetry": "turn", "verdict": "unclear", "tolerance": 0.03, "occurrence": 1} | more
    return judged_again(Judged(low=low, cost=cost, high=high, **fields))


@pytest.mark.parametrize(
    ("evidence", "verdict", "edge"),
    [
        (judged(0.2, 0.3, 0.4), "depends", True),
        (judged(0.01, 0.2, 0.4), "unclear", True),
        (judged(0.01, 0.025, 0.04), "unclear", False),
        (judged(-0.3, 0.1, 0.5), "unclear", True),
        (judged(-0.1, 0, 0.05), "invariant", False),
        (judged(0.01, 0.015, 0.02), "invariant", False),
        (judged(0, 0.005, 0.01, affected=(RARE_CLASS,)), "depends", True),
        (judged(0.2, 0.3, 0.4, learnt=False), "unclear", True),
    ],
)
def test_the_rule(evidence, verdict, edge):
    assert (evidence.verdict, has_edge(evidence)) == (verdict, edge)


@given(st.lists(st.floats(-1, 1), min_size=3, max_size=3).map(sorted), st.floats(1, 100))
def test_more_tolerance_never_finds_a_new_dependence(interval, factor):
    evidence = judged(*interval, affected=(RARE_CLASS,))
    order = ["invariant", "unclear", "depends"].index
    assert order(judged_again(evidence, factor).verdict) <= order(evidence.verdict)


def test_more_is_tolerated_where_the_variation_is_absent_and_the_task_is_hard():
    present, absent, hard = (tolerance_for(0.03, *each) for each in ((1, 2), (0.5, 0), (0.5, 2)))
    assert present == pytest.approx(0.003) and present < absent < hard
    assert tolerance_for(0.03, None, 2) == 0.03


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
