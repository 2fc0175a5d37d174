"""A made-up table of patients from three clinics, with two causes, a shortcut and two idle columns."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.schema import Column, Schema
from asymmetry.engine.examples.order import Order

NAMES = ("age", "marker", "height", "tests ordered", "room temperature")
CLINICS = {"north": (-0.8, 2.4), "centre": (0.0, 1.4), "south": (0.6, 0.6)}
"""How common the illness is, in log odds, and how many more tests a doctor orders for it."""
TEST_CLINIC = (0.0, -1.5)
TRAIN_EXAMPLES, TEST_EXAMPLES = 4500, 1500


def generate(order: Order) -> Dataset:
    """The clinics differ in how common the illness is, and the room's temperature tells them apart. Neither
    makes a shortcut."""
    rng = np.random.default_rng(order.seed)

    def draw(habits: NDArray[np.float64]) -> Examples:
        odds, eagerness = habits.T
        age, marker, height, tests, warmth = rng.normal(size=(len(NAMES), len(habits)))
        ill = (odds + 1.2 * age + 2 * marker + rng.logistic(size=len(habits)) > 0).astype(np.int64)
        cells = (
            55 + 12 * age,
            4 + marker,
            170 + 9 * height,
            6 + tests + eagerness * (ill - 0.5),
            21 + warmth + 2 * odds,
        )
        return Examples(np.column_stack(cells).round(1).astype(np.float32), ill)

    environments = np.arange(order.examples or TRAIN_EXAMPLES) % len(CLINICS)
    train = replace(draw(np.array([*CLINICS.values()])[environments]), environments=environments)
    columns = tuple(
        Column(name=name, type="number", low=values.min(), high=values.max())
        for name, values in zip(NAMES, train.x.T, strict=True)
    )
    schema = Schema(kind="table", shape=(len(NAMES),), classes=("well", "ill"), columns=columns)
    return Dataset(schema, train, draw(np.tile(TEST_CLINIC, (TEST_EXAMPLES, 1))), environments=tuple(CLINICS))
