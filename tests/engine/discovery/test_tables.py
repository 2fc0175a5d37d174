"""What is proposed for a table, and how it is said."""

import numpy as np
import pandas as pd
import pytest
import torch

from asymmetry.engine.core.cancel import Cancelled, CancelToken
from asymmetry.engine.discovery.pictures import picture_of
from asymmetry.engine.discovery.sentences import law_of, sentence
from asymmetry.engine.discovery.simplest import sparsest
from asymmetry.engine.discovery.tables import proposed
from asymmetry.engine.examples import games
from asymmetry.engine.examples.order import Order
from asymmetry.engine.runs.discovery import discovery_in
from asymmetry.engine.runs.fitting import prepared
from asymmetry.engine.symmetries.kind import Context, bind

ORDER = Order(frozenset(), None, 0, lambda *_: None, CancelToken())


def table(names, label, draw=lambda rng, shape: rng.uniform(1, 5, shape), rows=400):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(draw(rng, (rows, len(names))), columns=list(names))
    y = label(x, rng.normal(1, 0.02, rows))
    return prepared(x, {"label": np.asarray(y)}, (), {"data": {"kind": "table"}})[1]


def kinds_in(dataset, check=lambda: None):
    kinds = proposed(dataset.train, dataset.schema, 0, lambda _: None, check)
    bind(kinds, Context(dataset.schema))
    return kinds


def said(dataset):
    kinds = kinds_in(dataset)
    return {sentence(each, kinds, dataset.schema) for each in kinds}


def test_a_law_comes_out_with_its_exponents_and_its_difference():
    dataset = table("rlabw", lambda x, noise: x.r**4 * (6 + x.a - x.b) / np.sqrt(x.l) * noise)
    kinds = kinds_in(dataset)
    assert {sentence(each, kinds, dataset.schema) for each in kinds} == {
        "Scaling r by a scales label by a^4.",
        "Scaling l by a scales label by a^-0.5.",
        "Of a and b, only a − b matters: adding t to a and t to b leaves label as it is.",
        "The column w does not matter, given the others.",
    }
    assert (
        law_of(kinds, dataset.schema) == "label is proportional to r⁴ / l^0.5, times a function of a and b."
    )
    picture = picture_of(kinds[0], dataset.train, dataset.schema)
    assert (picture.x_title, picture.y_title, picture.logarithmic) == ("r", "label", True)
    slopes = [np.polyfit(*np.log(each).T, 1)[0] for each in picture.paths if len(each) > 1]
    assert slopes and slopes == pytest.approx([4] * len(slopes))


@pytest.mark.parametrize("seed", [14, 17, 21])
def test_a_true_power_is_not_retracted_for_a_freer_fit_that_gains_a_nat(seed):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.uniform(1, 3, (800, 4)), columns=list("abcd"))
    y = np.sqrt(x.a) * x.b**2 / x.c**3 * rng.normal(1, 0.02, 800)
    found = discovery_in(*prepared(x, {"label": np.asarray(y)}, (), {}), device="cpu")
    assert found.law == "label is proportional to a^0.5 × b² / c³."


def test_classes_of_correlated_columns_with_gaps_give_their_one_ratio():
    def people(rng, shape):
        height = rng.normal(1.72, 0.1, shape[0])
        return np.column_stack([rng.normal(75, 12, shape[0]) + 60 * (height - 1.72), height])

    dataset = table(["mass", "height"], lambda x, noise: x.mass / x.height**2 * noise > 25, people, 800)
    dataset.train.x[::20, 0] = np.nan
    assert said(dataset) == {
        "Only mass / height² matters: scaling mass by a^2 and height by a leaves label as it is."
    }


def test_an_exponent_that_is_no_fraction_is_not_rounded_to_one():
    (kind,) = kinds_in(table("xt", lambda x, noise: x.x**1.85 * (2 + np.sin(x.t)) * noise))
    assert (kind.columns, kind.label_exponent) == (("x",), pytest.approx(1.85, abs=0.01))


def test_columns_that_change_sign_show_a_rotation_and_a_mirror():
    dataset = table(
        "uvw",
        lambda x, noise: np.tanh(x.w) * (1 + np.hypot(x.u, x.v)) * noise,
        lambda rng, shape: rng.normal(size=shape),
    )
    assert said(dataset) == {
        "Of u and v, only u² + v² matters: rotating them leaves label as it is.",
        "Negating w negates label.",
    }


def test_the_few_columns_that_matter_are_found_among_many():
    dataset = table([f"c{at}" for at in range(60)], lambda x, noise: x.c7**2 / x.c41 * noise)
    *scalings, unused = kinds_in(dataset)
    assert [(each.columns, each.label_exponent) for each in scalings] == [(("c7",), 2), (("c41",), -1)]
    assert len(unused.columns) == 58


@pytest.mark.parametrize(
    "label",
    [lambda x, noise: noise, lambda x, noise: (np.sin(x.a) * x.b + np.cos(x.b) + 7) * noise],
    ids=["noise", "no symmetry"],
)
def test_nothing_is_proposed_where_nothing_holds(label):
    assert kinds_in(table("ab", label)) == []


def test_a_board_shows_its_eight_symmetries_in_any_order_of_columns():
    dataset = games.tic_tac_toe(ORDER)
    assert [each.name for each in kinds_in(dataset)] == ["turn", "mirror"]
    order = [4, 0, 7, 2, 5, 8, 1, 3, 6]
    dataset.train.x[:] = dataset.train.x[:, order]
    moves = [each.generators[0] for each in bind(kinds_in(dataset), Context(dataset.schema)).values()]
    boards = [torch.tensor([order])]
    for board in boards:
        for new in (move(board) for move in moves):
            boards += [] if any(map(new.equal, boards)) else [new]
    lines = {frozenset(each) for each in games.LINES}
    assert len(boards) == 8
    for board in boards:
        image = dict(zip(order, board[0].tolist(), strict=True))
        assert {frozenset(map(image.get, each)) for each in lines} == lines


def test_weight_is_exchanged_with_distance_and_the_sides_are_not():
    exchanges = {each for each in said(games.balance_scale(ORDER)) if not each.startswith("Only")}
    assert exchanges == {
        f"Exchanging {side}_weight with {side}_distance leaves the label as it is."
        for side in ("left", "right")
    }


@pytest.mark.slow
def test_cards_have_no_order_and_suits_no_names_but_ranks_do():
    kinds = kinds_in(games.poker(ORDER))
    assert kinds[0].blocks == tuple((f"suit{card}", f"rank{card}") for card in range(1, 6))
    assert [(each.columns[0], each.values) for each in kinds if each.kind == "permute_values"] == [
        ("suit1", (1, 2, 3, 4))
    ]
    assert "columns" not in {each.kind for each in kinds}


def test_any_basis_gives_the_same_simplest_one():
    simple = np.array([[1, 0, 0, 4], [0, 2, 1, 0]])
    assert np.array_equal(sparsest([tuple(each) for each in [[0.3, 1.7], [-2, 0.9]] @ simple]), simple)


def test_stop_is_heeded_while_a_surface_is_fitted():
    calls = iter(range(80))

    def check():
        if next(calls, None) is None:
            raise Cancelled

    with pytest.raises(Cancelled):
        kinds_in(table("ab", lambda x, noise: x.a * x.b * noise), check)
