"""The amounts of a symmetry in its kind's own units, and the draws that give them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from asymmetry.engine.symmetries.magnitudes import Magnitudes
from asymmetry.engine.symmetries.symmetry import Transformations

if TYPE_CHECKING:
    from torch import Tensor

Range = tuple[float, float]


@dataclass(frozen=True)
class Stop:
    amount: float
    draw: float
    element: int
    """Its place on the dial. A half turn stands at both ends of the amounts, but is one element."""


@dataclass(frozen=True)
class Amounts:
    """Within the symmetry's own range. A full turn runs from -180° to 180°."""

    dial: Magnitudes
    neutral: Stop
    sides: tuple[list[Stop], list[Stop]]
    """From the neutral stop down, and from it up."""

    @classmethod
    def of(cls, symmetry: Transformations) -> Self | None:
        """None where it has no amounts, and its elements are not counted either."""
        if (dial := symmetry.dial) is None:
            return None

        def stop(at: int, turns_back: bool = False) -> Stop:
            amount = round((dial.values[at] - 360 * turns_back) / dial.per_unit, 4)
            return Stop(amount, dial.draws[at] - turns_back, at)

        down, up = dial.outwards()
        return cls(
            dial, stop(dial.neutral), ([stop(at, dial.is_full_turn) for at in down], list(map(stop, up)))
        )

    @property
    def stops(self) -> list[Stop]:
        return [*reversed(self.sides[0]), self.neutral, *self.sides[1]]

    @property
    def is_continuous(self) -> bool:
        """Whole steps are drawn from the middle of their bins, so none of them from the very end."""
        return 0 in self.dial.draws

    @property
    def whole(self) -> Range:
        return (-180, 180) if self.dial.is_full_turn else (self.stops[0].amount, self.stops[-1].amount)

    def within(self, limits: Range) -> list[Stop]:
        return [each for each in self.stops if limits[0] <= each.amount <= limits[1]]

    def pinned(self, u: Tensor, draws: Tensor) -> Tensor:
        """The random draws `u`, with `draws` in place of those that set the amount."""
        draws = (draws % 1 if self.dial.is_full_turn else draws).expand_as(u)
        pinned, columns = u.clone(), slice(1 if self.dial.first_draw_only else None)
        pinned[:, columns] = draws[:, columns]
        return pinned
