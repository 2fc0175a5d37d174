"""Road signs, photographed level and in daylight."""

import numpy as np

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.examples.order import Order
from asymmetry.engine.stats.arrays import Floats

CLASSES = ("ahead", "left", "no entry", "right")
SIDE, RADII, OFF_CENTRE = 24, (8.5, 11), 1.5
BLUE, WHITE, LIGHT, GRAIN = (30, 80, 170), (215, 215, 215), (0.9, 1.1), 8.0
TRAIN_EXAMPLES, TEST_EXAMPLES = 400, 400


def generate(order: Order) -> Dataset:
    """A mirror turns left into right, and leaves the other two alone. The test is like the training data."""

    def draw(size: int, stream: int) -> Examples:
        rng = np.random.default_rng([order.seed, stream])
        labels = rng.integers(len(CLASSES), size=size)
        radius, light = (rng.uniform(low, high, (size, 1, 1)) for low, high in (RADII, LIGHT))
        row, column = rng.uniform(-OFF_CENTRE, OFF_CENTRE, (2, size, 1, 1))
        places = np.arange(SIDE) - (SIDE - 1) / 2
        down, right = np.broadcast_arrays((places[:, None] - row) / radius, (places - column) / radius)
        # How far inside each class's mark a pixel lies, as a share of the radius.
        marks = (_arrow(-down, right), _arrow(-right, down), _bar(right, down, 0.7), _arrow(right, down))
        mark = np.stack(marks)[labels, np.arange(size)]
        picture = rng.uniform(40, 140, (size, 3, 1, 1))
        for depth, colour in ((1 - np.hypot(down, right), BLUE), (mark, WHITE)):
            cover = (depth * radius + 0.5).clip(0, 1)[:, None]
            picture = picture + cover * (np.array(colour)[:, None, None] - picture)
        picture = picture * light[:, None] + rng.normal(0, GRAIN, picture.shape)
        return Examples(picture.clip(0, 255).astype(np.uint8), labels)

    schema = Schema(kind="images", shape=(3, SIDE, SIDE), classes=CLASSES, channels=("red", "green", "blue"))
    return Dataset(schema, draw(order.examples or TRAIN_EXAMPLES, 0), draw(TEST_EXAMPLES, 1))


def _bar(along: Floats, across: Floats, reach: float) -> Floats:
    return np.asarray(np.minimum(reach - np.abs(along), 0.14 - np.abs(across)))


def _arrow(along: Floats, across: Floats) -> Floats:
    head = np.minimum(along - 0.2, (0.75 - along - np.abs(across)) / np.sqrt(2))
    return np.asarray(np.maximum(head, _bar(along + 0.15, across, 0.55)))
