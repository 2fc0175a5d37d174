"""Example 1 of Arjovsky and others: X1 causes Y, and Y causes X2."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.numeric_label import learn_numeric_label, ranges_of
from asymmetry.engine.data.schema import Column, Schema
from asymmetry.engine.examples.order import Order

VARIANCES = (0.25, 4.0)
TEST_EFFECT_NOISE = 5.0
TRAIN_EXAMPLES, TEST_EXAMPLES = 20_000, 2000


def sample(
    variances: NDArray[np.float64], rng: np.random.Generator, effect_noise: float = 1.0
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """X1 and X2 side by side, and Y, with a row for each variance."""
    cause, noise = rng.normal(size=(2, len(variances))) * np.sqrt(variances)
    return np.column_stack(
        [cause, cause + noise + rng.normal(0, effect_noise, len(variances))]
    ), cause + noise


def generate(order: Order) -> Dataset:
    """In the test, X2 is far noisier."""
    rng = np.random.default_rng(order.seed)
    environments = np.arange(order.examples or TRAIN_EXAMPLES) % len(VARIANCES)
    parts = (
        sample(np.array(VARIANCES)[environments], rng),
        sample(np.ones(TEST_EXAMPLES), rng, TEST_EFFECT_NOISE),
    )
    numeric, ranges = learn_numeric_label(parts[0][1])
    train, test = (Examples(x.astype(np.float32), ranges_of(y, numeric), values=y) for x, y in parts)
    columns = tuple(
        Column(name=name, type="number", low=values.min(), high=values.max())
        for name, values in zip(("X1", "X2"), train.x.T, strict=True)
    )
    schema = Schema(kind="table", shape=(2,), classes=ranges, amount=numeric, columns=columns, label="Y")
    names = tuple(f"variance {each:g}" for each in VARIANCES)
    return Dataset(schema, replace(train, environments=environments), test, environments=names)
