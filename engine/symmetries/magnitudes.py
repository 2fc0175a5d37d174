"""How much of a transformation there is, in its own units, for a stress test or a safe range to turn up."""

from dataclasses import dataclass, replace

STOPS, MOST_STEPS = 9, 12
_EVEN = tuple(min(stop / (STOPS - 1), 1 - 1e-6) for stop in range(STOPS))


@dataclass(frozen=True)
class Magnitudes:
    label: str
    """What the values are, with their unit."""
    values: tuple[float, ...]
    draws: tuple[float, ...]
    """For each value, the draw that gives it."""
    first_draw_only: bool = False
    """The others stay random, as the place of an erased patch does."""
    is_factor: bool = False
    is_full_turn: bool = False
    is_amount: bool = True
    """Not so for elements that are merely counted, as a mirror's are."""
    has_gaps: bool = False
    """It has only separate steps, with nothing between them."""
    per_unit: float = 1.0
    """How many of the values' units make one of the kind's own, as 100 for a share in percent."""

    @property
    def neutral(self) -> int:
        """The stop that changes nothing."""
        return self.values.index(1 if self.is_factor else 0)

    @property
    def own_label(self) -> str:
        """What the values are in the kind's own units."""
        return self.label if self.per_unit == 1 else f"{self.label.partition(' (')[0]} (share)"

    def outwards(self) -> tuple[list[int], list[int]]:
        """The stops within the symmetry's own range, from the neutral one down, and from it up."""
        within = [stop for stop, draw in enumerate(self.draws) if 0 <= draw <= 1 and stop != self.neutral]
        if self.is_full_turn:
            below, above = (
                [at for at in within if low <= self.values[at] < high] for low, high in ((180, 360), (0, 181))
            )
        else:
            below, above = (
                [at for at in within if at < self.neutral],
                [at for at in within if at > self.neutral],
            )
        return below[::-1], above

    def range_of(self, down: int, up: int) -> tuple[float, float]:
        """So many stops either way, in the kind's own units."""
        low, high = (
            self.values[[self.neutral, *side][count]]
            for side, count in zip(self.outwards(), (down, up), strict=True)
        )
        low -= 360 * (self.is_full_turn and down > 0)
        return round(low / self.per_unit, 4), round(high / self.per_unit, 4)


def full_turn(steps: int | None = None) -> Magnitudes:
    angles = up_to("angle (°)", 360) if steps is None else in_steps("angle (°)", steps, 360 / steps)
    return replace(angles, is_full_turn=True)


def either_way(label: str, extent: float) -> Magnitudes:
    return Magnitudes(label, tuple(float(f"{(2 * u - 1) * extent:.5g}") for u in _EVEN), _EVEN)


def by_factor(largest: float) -> Magnitudes:
    """It goes twice as far as the symmetry's own range, since later data may too."""
    draws = tuple(2 * u - 0.5 for u in _EVEN)
    return Magnitudes(
        "factor (×)", tuple(float(f"{largest ** (2 * u - 1):.4g}") for u in draws), draws, is_factor=True
    )


def up_to(label: str, largest: float) -> Magnitudes:
    return Magnitudes(label, tuple(round(u * largest, 3) for u in _EVEN), _EVEN, first_draw_only=True)


def in_steps(label: str, count: int, each: float = 1) -> Magnitudes:
    steps = range(0, count, -(-count // MOST_STEPS))
    return Magnitudes(
        label,
        tuple(step * each for step in steps),
        tuple((step + 0.5) / count for step in steps),
        has_gaps=True,
    )


def by_places(label: str, reach: int) -> Magnitudes:
    """Whole places, from -reach to reach."""
    places = sorted({round((2 * u - 1) * reach) for u in _EVEN})
    return Magnitudes(label, tuple(places), tuple((each + reach + 0.5) / (2 * reach + 1) for each in places))


SHARE_CHANGED = Magnitudes("examples changed at random (%)", (0, 25, 50, 75, 100), ())
"""For a transformation that has no magnitude of its own."""
