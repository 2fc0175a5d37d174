"""What was found, as the symmetries of an experiment, each with as few columns as it can have."""

from collections.abc import Sequence
from itertools import chain, combinations

import numpy as np
from scipy.linalg import null_space

from asymmetry.engine.core.phrases import some
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.discovery.continuous import Law
from asymmetry.engine.discovery.permutations import Move
from asymmetry.engine.discovery.reduction import ZERO, Rates, echelon, generators_of, whole_numbers
from asymmetry.engine.stats.arrays import Floats
from asymmetry.engine.symmetries.kind import Kind, free_name
from asymmetry.engine.symmetries.kinds.table_laws import JointShift, MirrorColumns, Scaling
from asymmetry.engine.symmetries.kinds.table_order import PermuteBlocks, PermuteColumns, PermuteValues
from asymmetry.engine.symmetries.kinds.table_values import RotateColumns

LARGEST_SOUGHT, MOST_EXPONENT = 3, 20


def sparsest(flows: Sequence[Rates]) -> list[Floats]:
    """The basis of the same flows that moves the fewest columns. One column has the rate 1, and several have
    whole numbers where they can."""
    if not flows:
        return []
    span, basis = np.array(flows), list[Floats]()
    moved = np.flatnonzero(span[:, :-1].any(axis=0))
    supports = (each for size in range(1, LARGEST_SOUGHT + 1) for each in combinations(moved, size))
    within = (null_space(span[:, np.setdiff1d(moved, each)].T, ZERO).T @ span for each in supports)
    for rates in chain((each[0] for each in within if len(each) == 1), sorted(span, key=np.count_nonzero)):
        rates = np.where(np.abs(rates) > ZERO * np.abs(rates).max(), rates, 0)
        if len(echelon(np.array([*basis, rates]))[1]) > len(basis):
            own = rates[:-1][rates[:-1] != 0]
            whole = whole_numbers(own)
            rates = rates / own[0] * (1 if whole is None else abs(whole[0]))
            digits = 4 if whole_numbers(rates) is None else 10
            basis.append(np.array([float(f"{each:.{digits}g}") for each in rates]))
        if len(basis) == len(span):
            break
    return basis


def flows_in(law: Law, x: Floats, columns: Sequence[int], schema: Schema) -> list[Kind]:
    """`x` and the law have only these columns of the schema."""
    names, kinds = np.array([schema.columns[at].name for at in columns], object), list[Kind]()
    for rates in sparsest(law.group.scalings):
        own = tuple(names[moved := np.flatnonzero(rates[:-1])])
        if np.abs(rates).max() <= MOST_EXPONENT:
            name = free_name(f"scale of {some(own)}")
            kinds.append(
                Scaling(name=name, columns=own, exponents=tuple(rates[moved]), label_exponent=rates[-1])
            )
    for rates in sparsest(law.group.shifts):
        own = tuple(names[moved := np.flatnonzero(rates[:-1])])
        name = free_name(f"shift of {some(own)}")
        kinds.append(JointShift(name=name, columns=own, weights=tuple(rates[moved]), label_weight=rates[-1]))
    for turn in law.group.turns:
        points = np.array(turn)
        # Where only their differences matter, the coordinates can be paired into points in any way.
        in_order = np.sort(points, axis=0)
        steps = (1e-6 * np.nan_to_num(x) @ each for each in generators_of(in_order.tolist(), len(names)))
        if all(np.abs(law.scores(x + step) - law.scores(x)).mean() < 1e-7 for step in steps):
            points = in_order
        own = tuple(names[points[:, points.min(axis=0).argsort()].ravel()])
        name = free_name(f"rotation of {some(own)}")
        kinds.append(RotateColumns(name=name, columns=own, dimensions=2 if points.shape[1] == 2 else 3))
    return kinds


def order_kind(blocks: Sequence[Sequence[int]], schema: Schema) -> Kind:
    named = tuple(tuple(schema.columns[at].name for at in block) for block in blocks)
    name = (
        "order of blocks" if len(named[0]) > 1 else free_name(f"order of {some(each[0] for each in named)}")
    )
    return PermuteBlocks(name=name, blocks=named)


def move_kind(move: Move, schema: Schema, name: str = "") -> Kind:
    own = tuple(schema.columns[at].name for at in move.columns)
    if move.negated:
        return MirrorColumns(
            name=free_name(f"sign of {some(own)}"), columns=own, label_sign=1 if move.sign > 0 else -1
        )
    return PermuteColumns(
        name=name or free_name(f"exchange of {some(own)}"),
        columns=own,
        to=tuple(schema.columns[end].name for _, end in move.to),
        label_sign=1 if move.sign > 0 else -1,
    )


def values_kind(columns: Sequence[int], codes: Sequence[float], schema: Schema) -> Kind:
    own, is_category = (
        tuple(schema.columns[at].name for at in columns),
        schema.columns[columns[0]].type == "category",
    )
    values = tuple(schema.vocabulary[int(code)] if is_category else int(code) for code in codes)
    return PermuteValues(name=free_name(f"values of {some(own)}"), columns=own, values=values)
