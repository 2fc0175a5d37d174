from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from asymmetry.engine.search.greedy import Search

NAMES = "abcd"
LATTICE = [edges for size in range(5) for edges in combinations(NAMES, size)]


def searched(score_of, depends, **options):
    asked, moves = [], []

    def scorer(edges, trying):
        asked.append(edges)
        return score_of(edges)

    chosen = Search(depends, scorer, moves.append).run(**options)
    return chosen, asked, [(move.phase, move.symmetry) for move in moves]


def test_it_adds_the_best_edge_first_and_removes_one_that_became_needless():
    scores = {"": 10, "a": 6, "b": 8, "c": 9, "ab": 5, "ac": 5.5, "abc": 2, "bc": 1}
    chosen, _, moves = searched(lambda edges: scores["".join(edges)], dict.fromkeys("abc", "auto"))
    assert chosen == ("b", "c")
    assert moves == [("start", ""), ("add", "a"), ("add", "b"), ("add", "c"), ("remove", "a")]


def test_a_tie_goes_to_the_more_invariant_class():
    assert searched(lambda edges: 1, dict.fromkeys("ab", "auto"), every_class=True)[0] == ()


def test_only_scoring_every_class_finds_edges_that_matter_together():
    def exclusive_or(edges):
        return len(edges) + (0 if {"a", "c"} <= set(edges) else 100)

    depends = dict.fromkeys(NAMES, "auto")
    assert searched(exclusive_or, depends)[0] == ()
    assert searched(exclusive_or, depends, every_class=True)[0] == ("a", "c")


@given(
    scores=st.permutations(range(16)),
    settings=st.tuples(*[st.sampled_from(["auto", "auto", "yes", "no"])] * 4),
    every_class=st.booleans(),
)
def test_no_class_is_scored_twice_or_against_the_user_s_word(scores, settings, every_class):
    table, depends = dict(zip(LATTICE, scores, strict=True)), dict(zip(NAMES, settings, strict=True))
    chosen, asked, _ = searched(table.get, depends, every_class=every_class)
    allowed = [
        edges
        for edges in LATTICE
        if all(
            setting == "auto" or (name in edges) == (setting == "yes") for name, setting in depends.items()
        )
    ]
    assert len(asked) == len(set(asked))
    assert set(asked) <= set(allowed)
    assert chosen == min(asked, key=table.get)
    if every_class:
        assert set(asked) == set(allowed)
