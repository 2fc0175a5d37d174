"""The symmetries of physical laws: scalings, shifts and mirrors, with which a numeric label may move."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.symmetries.flows import Flow, projection
from asymmetry.engine.symmetries.kind import Columns, Context, Kind, picks
from asymmetry.engine.symmetries.label_map import label_moved, require_numeric_label
from asymmetry.engine.symmetries.magnitudes import Magnitudes, by_factor, either_way
from asymmetry.engine.symmetries.symmetry import Move, Transformations, cyclic_group, only_on, spread

if TYPE_CHECKING:
    from torch import Tensor

Exponent = Annotated[float, Field(ge=-20, le=20)]
Weight = Annotated[float, Field(ge=-1e30, le=1e30)]
Sign = Literal[1, -1]


def _one_for_each_column(columns: Sequence[str], rates: Sequence[float], key: str) -> None:
    if rates and len(rates) != len(columns):
        raise ValueError(f'"{key}" has {len(rates)} numbers for {len(columns)} columns. Give one for each.')
    if rates and not any(rates):
        raise ValueError(f'"{key}" are all 0, so nothing would change. Give one that is not.')


def _flow(
    context: Context, names: Sequence[str], rates: Sequence[float], label_rate: float, *, scales: bool
) -> Flow:
    given = dict(zip(context.numeric_columns(names), rates or [1.0] * len(names), strict=True))
    columns = context.schema.columns
    return Flow(
        scales, tuple(given.get(at, 0.0) for at in range(len(columns))), label_rate, columns, context.device
    )


def _along(flow: Flow, extent: float, dial: Magnitudes) -> Transformations:
    return Transformations(
        lambda x, u: flow.moved(x, spread(u, extent)),
        canonical=projection([flow]),
        beyond=lambda x, others: flow.moved(x, flow.position(others) - flow.position(x)),
        canonical_stage=int(flow.scales),
        dial=dial,
        flow=flow,
        moves_label=bool(flow.label_rate),
    )


def from_their_origin(context: Context, names: Sequence[str]) -> list[int]:
    """The places of columns of numbers whose cells are kept as they were written."""
    positions = context.numeric_columns(names)
    for column in (context.schema.columns[at] for at in positions):
        if column.offset:
            raise InputError(
                f'Column "{column.name}" varies too little beside its size to be scaled or mirrored. '
                "Subtract its origin from it in the data."
            )
    return positions


def signed(context: Context, move: Move, order: int, label_sign: int) -> Transformations:
    """The powers of a move that has this order, each of which multiplies the label by its sign."""
    if label_sign == 1:
        return cyclic_group(move, order)
    require_numeric_label(context.schema, "label_sign")
    if order % 2:
        raise InputError(
            f"{order} of these moves bring every row back, but would negate its label. Remove label_sign."
        )
    width = len(context.schema.columns)

    def negating(x: Tensor) -> Tensor:
        return label_moved(move(x), width, factor=-1.0)

    return replace(cyclic_group(negating, order), moves_label=True)


class Scaling(Kind):
    """Multiplies each column by a power of one positive factor, and a numeric label too. If doubling the
    radius makes the flow 16 times as large, the radius has the exponent 1, and the label 4."""

    fits = ("table",)
    kind: Literal["scaling"] = "scaling"
    columns: Columns
    """The columns of numbers that change."""
    exponents: Annotated[tuple[Exponent, ...], picks("numbers")] = ()
    """The power of the factor for each column; 1 for all, where left out."""
    label_exponent: Exponent = 0
    """The power of the factor that the label is multiplied by. 0: it stays."""
    factor: float = Field(default=2, gt=1, le=1e6)
    """The largest factor, up or down, that previews and tests draw. A model honours any."""

    @model_validator(mode="after")
    def _exponents_match(self) -> Self:
        _one_for_each_column(self.columns, self.exponents, "exponents")
        return self

    @property
    def label_effect(self) -> str:
        return f"scales with the power {self.label_exponent:g}" if self.label_exponent else ""

    @property
    def law(self) -> str:
        if not self.label_exponent or len(self.columns) > 1:
            return super().law
        power = self.label_exponent / (self.exponents[0] if self.exponents else 1)
        return f"the label is proportional to {self.columns[0]}" + f" to the power {power:g}" * (power != 1)

    def build(self, context: Context) -> Transformations:
        from_their_origin(context, self.columns)
        if self.label_exponent:
            require_numeric_label(context.schema, "label_exponent")
        flow = _flow(context, self.columns, self.exponents, self.label_exponent, scales=True)
        return _along(flow, math.log(self.factor), by_factor(self.factor))


class JointShift(Kind):
    """Adds a multiple of one amount to each column, and to a numeric label too. If only the difference of
    two columns matters, both have the weight 1, and the label 0."""

    fits = ("table",)
    kind: Literal["joint_shift"] = "joint_shift"
    columns: Columns
    """The columns of numbers that change."""
    weights: Annotated[tuple[Weight, ...], picks("numbers")] = ()
    """The multiple of the amount that each column gains; 1 for all, where left out."""
    label_weight: Weight = 0
    """The multiple of the amount that the label gains. 0: it stays."""
    amount: float = Field(default=0.5, gt=0, le=1000)
    """The largest shift that previews and tests draw, as a share of the range that it crosses soonest."""

    @model_validator(mode="after")
    def _weights_match(self) -> Self:
        _one_for_each_column(self.columns, self.weights, "weights")
        return self

    @property
    def label_effect(self) -> str:
        return f"shifts with the weight {self.label_weight:g}" if self.label_weight else ""

    def build(self, context: Context) -> Transformations:
        if self.label_weight:
            require_numeric_label(context.schema, "label_weight")
        flow = _flow(context, self.columns, self.weights, self.label_weight, scales=False)
        crossings = (
            (column.high - column.low or 1.0) / abs(rate)
            for column, rate in zip(flow.columns, flow.rates, strict=True)
            if rate
        )
        largest = self.amount * min(crossings)
        return _along(flow, largest, either_way("shift (units of a column of weight 1)", largest))


class MirrorColumns(Kind):
    """Negates columns together, as a mirror does to the coordinates across it."""

    fits = ("table",)
    kind: Literal["mirror_columns"] = "mirror_columns"
    columns: Columns
    """The columns of numbers that change sign."""
    label_sign: Sign = 1
    """-1 where a numeric label changes sign with them."""

    def build(self, context: Context) -> Transformations:
        columns = context.tensor(from_their_origin(context, self.columns))
        return signed(context, only_on(columns, lambda cells: -cells), 2, self.label_sign)
