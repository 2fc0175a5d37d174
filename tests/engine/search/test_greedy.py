from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from asymmetry.engine.search.greedy import Search

NAMES = "abcd"
LATTICE = [edges for size in range(5) for edges in combinations(NAMES, size)]


def searched(score_of, depends, **options):
    asked = []

    def scorer(edges, trying):
        asked.append(edges)
        yield from ()
        return score_of(edges)

    search = Search(depends, scorer, **options)
    moves = [(move.phase, move.symmetry) for move in search.run()]
    return search.current, asked, moves


def test_it_adds_the_best_edge_first_and_removes_one_that_became_needless():
    scores = {"": 10, "a": 6, "b": 8, "c": 9, "ab": 5, "ac": 5.5, "abc": 2, "bc": 1}
    chosen, _, moves = searched(lambda edges: scores["".join(edges)], dict.fromkeys("abc", "auto"))
    assert chosen == ("b", "c")
    assert moves == [("start", ""), ("add", "a"), ("add", "b"), ("add", "c"), ("remove", "a")]


def test_a_tie_goes_to_the_more_invariant_class():
    assert searched(lambda edges: 1, dict.fromkeys("ab", "auto"), every_class=True)[0] == ()


def test_only_a_search_from_both_ends_finds_edges_that_matter_together():
    def exclusive_or(edges):
        return len(edges) + (0 if {"a", "c"} <= set(edges) else 100)

    depends = dict.fromkeys(NAMES, "auto")
    assert searched(exclusive_or, depends)[0] == ()
    assert searched(exclusive_or, depends, from_both_ends=True)[0] == ("a", "c")


@given(
    scores=st.permutations(range(16)),
    settings=st.tuples(*[st.sampled_from(["auto", "auto", "yes", "no"])] * 4),
    every_class=st.booleans(),
    from_both_ends=st.booleans(),
)
def test_no_class_is_scored_twice_or_against_the_user_s_word(scores, settings, every_class, from_both_ends):
    table, depends = dict(zip(LATTICE, scores, strict=True)), dict(zip(NAMES, settings, strict=True))
    chosen, asked, _ = searched(table.get, depends, every_class=every_class, from_both_ends=from_both_ends)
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
    if from_both_ends:
        assert {edges for edges in allowed if len(set(edges) ^ set(chosen)) == 1} <= set(asked)
