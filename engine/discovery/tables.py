"""Proposes the symmetries of a table from some of its rows. It needs no torch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from asymmetry.engine.data.dataset import Examples
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.discovery.continuous import Law, Search
from asymmetry.engine.discovery.forest import Forest
from asymmetry.engine.discovery.judging import SURE, Judge
from asymmetry.engine.discovery.likelihoods import Classes, Numbers
from asymmetry.engine.discovery.permutations import (
    Move,
    are_alike,
    is_generated,
    mirrors,
    renamings,
    reorderings,
)
from asymmetry.engine.discovery.simplest import flows_in, move_kind, order_kind, values_kind
from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.symmetries.column_patterns import alike, repeated_blocks, square_board
from asymmetry.engine.symmetries.kind import Kind, free_name
from asymmetry.engine.symmetries.kinds.points import Points
from asymmetry.engine.symmetries.kinds.table_values import FreeColumns
from asymmetry.engine.symmetries.point_names import point_set

FEWEST_ROWS, MOST_ROWS, SMOOTH_ROWS = 40, 2500, 1200
MOST_COLUMNS, FIRST_OF_MANY, MOST_RENAMED, MOST_CLASSES = 25, 12, 16, 10
MOST_MISSING, FEWEST_POINTS, NEAR_DUPLICATE = 0.2, 3, 0.3


def proposed(
    examples: Examples, schema: Schema, seed: int, say: Callable[[str], None], check: Callable[[], None]
) -> list[Kind]:
    """The examples are in random order. Symmetries of the columns that matter most come first."""
    rows = _sample(examples, MOST_ROWS)
    labels = examples.labels[rows] if examples.values is None else examples.values[rows]
    if len(rows) < FEWEST_ROWS or labels.min() == labels.max():
        return []
    table = _Table(examples.x[rows].astype(float), labels, schema, seed, check)
    points = point_set(schema)
    has_points = points is not None and len(points.sorts) >= FEWEST_POINTS
    if has_points and len(schema.columns) > MOST_COLUMNS:
        return list(Points.suggest(schema))
    say("Looking for scalings, shifts and rotations")
    flows = flows_in(table.smooth.law, table.smooth.x, table.smooth.columns, schema) if table.smooth else []
    if has_points and not flows:
        return list(Points.suggest(schema))
    weights = dict(zip(table.names, table.forest.importances, strict=True))
    flows.sort(key=lambda each: -np.mean([weights[name] for name in dict(each)["columns"]]))
    say("Looking for exchanges, mirrors and renamings")
    finite = [*_reorderings(table), *_renamings(table)]
    unused = tuple(table.names[at] for at in table.unused)
    name = free_name(unused[0]) if len(unused) == 1 else "unused columns"
    return [*flows, *finite, *([FreeColumns(name=name, columns=unused)] if unused and table.used else [])]


def _sample(examples: Examples, most: int) -> Codes:
    """Where they are many, rare classes keep all of theirs."""
    if examples.values is not None:
        return np.arange(min(most, len(examples)))
    turns = np.zeros(len(examples))
    for label in np.unique(examples.labels):
        turns[examples.labels == label] = np.arange((examples.labels == label).sum())
    return np.sort(turns.argsort(kind="stable")[:most])


@dataclass(frozen=True)
class _Smooth:
    law: Law
    rows: Codes
    columns: list[int]
    x: Floats
    """Those rows and columns."""

    def cut(self, whole: Floats) -> Floats:
        return whole[self.rows][:, self.columns]


@dataclass(frozen=True)
class _Table:
    x: Floats
    labels: Codes | Floats
    schema: Schema
    seed: int
    check: Callable[[], None]

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.schema.columns]

    @cached_property
    def classes(self) -> Codes:
        return np.zeros(len(self.x), np.int64) if self.schema.amount else self.labels.astype(np.int64)

    @cached_property
    def alike(self) -> list[list[int]]:
        return [[self.names.index(each.name) for each in columns] for columns in alike(self.schema)]

    @cached_property
    def forest(self) -> Forest:
        return Forest(self.x, self.labels, self.alike, self.seed, self.check)

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.x, self.classes, self.forest.costs)

    @cached_property
    def examined(self) -> list[int]:
        """All the columns or, of many, the few that the forest needs. None, if it needs too many."""
        ranked = np.argsort(-self.forest.importances).tolist()
        if len(ranked) <= MOST_COLUMNS:
            return sorted(ranked)
        counts = (count for count in (FIRST_OF_MANY, MOST_COLUMNS) if not self.judge.needs(ranked[count:]))
        return sorted(ranked[: next(counts, 0)])

    @cached_property
    def smooth(self) -> _Smooth | None:
        """A column that is too weak for the forest shows in the surface's errors, and is then added."""
        if not (smooth := self._smooth(self.examined)):
            return None
        others = np.setdiff1d(np.arange(self.x.shape[1]), smooth.columns)
        missed = others[smooth.law.hints(self.x[smooth.rows][:, others]) > SURE]
        if not len(missed):
            return smooth
        kept = [at for place, at in enumerate(smooth.columns) if place not in smooth.law.group.unused]
        columns = sorted([*kept, *missed.tolist()])
        return self._smooth(columns) if len(columns) <= MOST_COLUMNS else None

    def _smooth(self, columns: list[int]) -> _Smooth | None:
        x, described = self.x[:, columns], [self.schema.columns[at] for at in columns]
        is_measure = np.array(
            [
                each.type == "number" and np.isnan(cells).mean() <= MOST_MISSING and _variety(cells) > 2
                for each, cells in zip(described, x.T, strict=True)
            ],
            bool,
        )
        commonest = np.argsort(-np.bincount(self.classes))[:MOST_CLASSES]
        rows = np.flatnonzero(~np.isnan(x[:, is_measure]).any(axis=1) & np.isin(self.classes, commonest))
        generator, labels = np.random.default_rng(self.seed), self.labels[rows := rows[:SMOOTH_ROWS]]
        if not is_measure.any() or len(rows) < FEWEST_ROWS or labels.min() == labels.max():
            return None
        is_measure &= np.ptp(np.nan_to_num(x[rows]), axis=0) > 0
        likelihood = (
            Numbers.of(labels.astype(float))
            if self.schema.amount
            else Classes.of(self.classes[rows], generator)
        )
        scalable = np.array([not each.offset for each in described])
        law = Search(x[rows], is_measure, scalable, likelihood, generator, self.check).law()
        return _Smooth(law, rows, columns, x[rows])

    @cached_property
    def unused(self) -> list[int]:
        """Neither model may need them: a surface misses what is rough, and a forest what is weak."""
        if not self.examined:
            return []
        smooth, everything = self.smooth, range(self.x.shape[1])
        needed = (
            [at for place, at in enumerate(smooth.columns) if place not in smooth.law.group.unused]
            if smooth
            else []
        )
        return [
            at
            for at in everything
            if at not in needed and not (at in self.examined and self.judge.needs([at]))
        ]

    @cached_property
    def used(self) -> list[int]:
        columns = {*self.examined, *(self.smooth.columns if self.smooth else ())}
        return sorted(columns - set(self.unused))

    def holds(self, move: Move) -> bool:
        """Columns of a few values are judged by the forest, and others by the surface."""
        changed = move(self.x)
        if not all(self.may_swap(start, end) for start, end in move.to):
            return False
        if self.is_rough(move) or not (smooth := self.smooth):
            return self.judge.allows(changed, move.sign)
        self.check()
        judge = Judge(smooth.x, self.classes[smooth.rows], smooth.law.costs)
        return judge.allows(smooth.cut(changed), move.sign)

    def is_rough(self, move: Move) -> bool:
        known = self.smooth.columns if self.smooth else []
        return any(at not in known or self.schema.columns[at].levels for at in move.columns)

    def is_implied(self, move: Move) -> bool:
        """By the flows. Columns of a few values show an exchange more plainly than any flow."""
        if self.is_rough(move) or not (smooth := self.smooth):
            return False
        moved = smooth.law.scores(smooth.cut(move(self.x)), move.sign)
        return bool(np.allclose(moved, smooth.law.scores(smooth.x), rtol=0, atol=1e-4))

    def may_swap(self, one: int, other: int) -> bool:
        first, second = self.schema.columns[one], self.schema.columns[other]
        is_same_sort = (first.type, first.offset) == (second.type, second.offset)
        # To exchange a column with its near duplicate changes nothing.
        cells, others = self.x[:, one], self.x[:, other]
        gaps, by_chance = (np.nansum(np.abs(cells - each)) for each in (others, np.roll(others, 1)))
        return is_same_sort and bool(gaps > NEAR_DUPLICATE * by_chance) and are_alike(cells, others)


def _variety(cells: Floats) -> int:
    return len(np.unique(cells[~np.isnan(cells)]))


def _reorderings(table: _Table) -> Iterator[Kind]:
    """What the columns' names hint at comes first, since it reads best. Nothing comes that follows from the
    earlier ones."""
    schema, used, known = table.schema, table.used, list[Move]()

    def is_new(*moves: Move) -> bool:
        if all(table.is_implied(each) or is_generated(each, known) for each in moves):
            return False
        known.extend(moves)
        return True

    def exchanges(blocks: list[list[int]]) -> list[Move]:
        return [Move.between(blocks[0], each) for each in blocks[1:]]

    def places(rows: list[list[str]]) -> list[list[int]]:
        return [[table.names.index(name) for name in row] for row in rows]

    if len(board := np.array(places(square_board(schema)))):
        for name, moved in (("turn", np.rot90(board)), ("mirror", np.fliplr(board))):
            if table.holds(move := Move.of(board.ravel(), moved.ravel())) and is_new(move):
                yield move_kind(move, schema, name)
    elif blocks := places(repeated_blocks(schema)):
        matter = set(np.ravel(blocks)) <= set(used)
        if matter and all(map(table.holds, exchanges(blocks))) and is_new(*exchanges(blocks)):
            yield order_kind(blocks, schema)
    if not used:
        return

    may_swap = np.array([[one == other or table.may_swap(one, other) for other in used] for one in used])
    ranges = (
        np.searchsorted(np.quantile(table.labels, [1 / 3, 2 / 3]), table.labels)
        if schema.amount
        else table.classes
    )
    found, sets = list(reorderings(table.x, ranges, used, may_swap, table.holds)), DisjointSet(used)
    for move in (each for each in found if len(each.to) == 2):
        sets.merge(*move.columns)
    for blocks in sorted([[at] for at in sorted(each)] for each in sets.subsets() if len(each) > 1):
        if is_new(*exchanges(blocks)):
            yield order_kind(blocks, schema)

    signs = (
        (1, -1)
        if schema.amount and are_alike(table.labels.astype(float), -table.labels.astype(float))
        else (1,)
    )
    numbers = [at for at in used if schema.columns[at].type == "number" and not schema.columns[at].offset]
    turns = (
        [np.take(table.smooth.columns, each) for each in table.smooth.law.group.turns] if table.smooth else []
    )
    others = [
        *mirrors(
            [at for at in numbers if are_alike(table.x[:, at], -table.x[:, at])],
            [each[:, 0].tolist() for each in turns],
            signs,
            table.holds,
        ),
        *filter(
            table.holds,
            (Move.between([one], [other], -1) for one, other in combinations(used, 2) if -1 in signs),
        ),
    ]
    for move in (*(each for each in found if len(each.to) > 2), *others):
        if is_new(move):
            yield move_kind(move, schema)


def _renamings(table: _Table) -> Iterator[Kind]:
    for columns in ([at for at in each if at in table.used] for each in table.alike):
        if len(columns) > 1:
            first = table.schema.columns[columns[0]]
            in_part = first.type == "category" and len(first.levels) <= MOST_RENAMED
            for values in renamings(table.x, columns, table.judge.allows, in_part=in_part):
                yield values_kind(columns, values, table.schema)
