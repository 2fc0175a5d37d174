"""The rod of Figure 1 of Mouli and Ribeiro: is it upright or flat?"""

import numpy as np

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.examples.order import Order

FACTORS = ("rotation",)
SIDE, SLIDE = 24, 5
HALF_LENGTHS, HALF_WIDTH = (3, 7), 1
BROWN, GRAIN = (170, 105, 50), 6.0
TRAIN_EXAMPLES, TEST_EXAMPLES = 2000, 1000


def generate(order: Order) -> Dataset:
    """An upright rod is turned or not, and then slid sideways. In the test it is also slid before it is
    turned, which leaves a flat rod above or below the middle. Without the truth, a coin gives the label."""

    def draw(size: int, shifted: bool) -> Examples:
        rng = np.random.default_rng([order.seed, shifted])
        from_middle = np.abs(np.arange(SIDE) - (SIDE - 1) / 2)
        half_lengths = rng.integers(*HALF_LENGTHS, size)
        rods = (from_middle[:, None] < half_lengths[:, None, None]) & (from_middle < HALF_WIDTH)
        flat = rng.integers(2, size=size)
        before = rng.choice([-SLIDE, SLIDE], size) * shifted
        after = rng.choice([-SLIDE, 0, SLIDE], size)
        placed = [
            np.roll(np.rot90(np.roll(rod, first, axis=1), turn), last, axis=1)
            for rod, first, turn, last in zip(rods, before, flat, after, strict=True)
        ]
        painted = np.stack(placed)[:, None] * np.array(BROWN)[:, None, None]
        grain = np.abs(rng.normal(0, GRAIN, (size, 1, SIDE, SIDE)))
        labels = flat if order.truth else rng.integers(2, size=size)
        return Examples((painted + grain).astype(np.uint8), labels)

    schema = Schema(
        kind="images", shape=(3, SIDE, SIDE), classes=("upright", "flat"), channels=("red", "green", "blue")
    )
    return Dataset(schema, draw(order.examples or TRAIN_EXAMPLES, False), draw(TEST_EXAMPLES, True))
