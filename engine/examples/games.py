"""Three classic tables, made from their rules: the balance scale, tic-tac-toe and poker."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.schema import Column, Schema
from asymmetry.engine.examples.order import Order

SCALE_COLUMNS = ("left_weight", "left_distance", "right_weight", "right_distance")

MARKS = ("x", "o", "blank")
CROSS, NOUGHT, BLANK = range(3)
SQUARES = tuple(map("_".join, product(("top", "middle", "bottom"), ("left", "middle", "right"))))
LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))

HANDS = (
    "nothing",
    "one pair",
    "two pairs",
    "three of a kind",
    "straight",
    "flush",
    "full house",
    "four of a kind",
    "straight flush",
    "royal flush",
)
TRAIN_HANDS, TEST_HANDS = 25_000, 10_000


def balance_scale(order: Order) -> Dataset:
    """All 625 settings, after Siegler. The side with the larger weight times distance goes down."""
    x = np.array(list(product(range(1, 6), repeat=4)))
    y = 1 + np.sign(x[:, 2] * x[:, 3] - x[:, 0] * x[:, 1])
    columns = tuple(_whole_numbers(name, 5) for name in SCALE_COLUMNS)
    schema = Schema(kind="table", shape=(4,), classes=("left", "balanced", "right"), columns=columns)
    return Dataset(schema, _shuffled(x, y, order))


def tic_tac_toe(order: Order) -> Dataset:
    """All 958 boards on which a game can end where x begins, after Aha."""
    boards: set[tuple[int, ...]] = {(BLANK,) * 9}
    ends: set[tuple[int, ...]] = set()
    for turn in range(9):
        boards = {
            (*board[:square], turn % 2, *board[square + 1 :])
            for board in boards
            for square in range(9)
            if board[square] == BLANK
        }
        over = {board for board in boards if turn == 8 or _has_line(board, turn % 2)}
        boards, ends = boards - over, ends | over
    x = sorted(ends)
    schema = Schema(
        kind="table",
        shape=(9,),
        classes=("x does not win", "x wins"),
        vocabulary=MARKS,
        columns=tuple(Column(name=name, type="category", levels=(CROSS, NOUGHT, BLANK)) for name in SQUARES),
    )
    return Dataset(schema, _shuffled(np.array(x), np.array([_has_line(board, CROSS) for board in x]), order))


def poker(order: Order) -> Dataset:
    """Five cards from a shuffled pack, after Cattral and Oppacher. The ace is rank 1."""

    def deal(size: int, stream: int) -> Examples:
        cards = np.random.default_rng([order.seed, stream]).random((size, 52), np.float32).argsort(axis=1)
        suits, ranks = 1 + cards[:, :5] // 13, 1 + cards[:, :5] % 13
        x = np.stack([suits, ranks], axis=2).reshape(size, 10)
        return Examples(x.astype(np.float32), poker_hands(suits, ranks))

    columns = tuple(
        _whole_numbers(f"{part}{card}", most)
        for card in range(1, 6)
        for part, most in (("suit", 4), ("rank", 13))
    )
    schema = Schema(kind="table", shape=(10,), classes=HANDS, columns=columns)
    return Dataset(schema, deal(order.examples or TRAIN_HANDS, 0), deal(TEST_HANDS, 1))


def poker_hands(suits: NDArray[Any], ranks: NDArray[Any]) -> NDArray[np.int64]:
    """The place in HANDS of each row of five cards."""
    ranks = np.sort(ranks, axis=1)
    matches = ((ranks[:, :, None] == ranks[:, None]).sum(axis=(1, 2)) - 5) // 2
    ace_high = (ranks == [1, 10, 11, 12, 13]).all(axis=1)
    straight = ace_high | ((matches == 0) & (ranks[:, 4] - ranks[:, 0] == 4))
    flush = (suits == suits[:, :1]).all(axis=1)
    special = [flush & ace_high, flush & straight, matches == 6, matches == 4, flush, straight]
    return np.select(special, range(9, 3, -1), matches).astype(np.int64)


def _has_line(board: Sequence[int], mark: int) -> bool:
    return any(all(board[square] == mark for square in line) for line in LINES)


def _whole_numbers(name: str, most: int) -> Column:
    return Column(name=name, type="number", low=1, high=most, levels=tuple(range(1, most + 1)))


def _shuffled(x: NDArray[Any], y: NDArray[Any], order: Order) -> Examples:
    chosen = np.random.default_rng(order.seed).permutation(len(x))[: order.examples]
    return Examples(x[chosen].astype(np.float32), y[chosen].astype(np.int64))
