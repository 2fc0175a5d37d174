"""Digits whose colour tells the label in training and misleads in the test, after Arjovsky and others."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.examples.mistakes import mistaken
from asymmetry.engine.examples.mnist import read_mnist
from asymmetry.engine.examples.order import Order

TRAINING_SHARE = 5 / 6
"""The first 50,000 of MNIST's training digits. The rest are the test."""
WRONG_LABELS = 0.25
WRONG_COLOURS, WRONG_IN_TEST = (0.2, 0.1), 0.9
ENVIRONMENTS = tuple(f"{1 - share:.0%} agree" for share in WRONG_COLOURS)


def two_colours(order: Order) -> Dataset:
    return _painted(order, ("0 to 4", "5 to 9"), np.array([[0, 1], [1, 0]]), ("red", "green"))


def no_colour(order: Order) -> Dataset:
    return _painted(order, ("0 to 4", "5 to 9"), np.ones((2, 1)), ("grey",))


def ten_colours(order: Order) -> Dataset:
    """The colours differ in hue alone: they lie on a circle round the grey axis."""
    angles = 2 * np.pi * (np.arange(10)[:, None] / 10 - np.arange(3) / 3)
    return _painted(order, tuple("0123456789"), (1 + np.cos(angles)) / 2, ("red", "green", "blue"))


def _painted(
    order: Order, classes: tuple[str, ...], palette: NDArray[np.float64], channels: tuple[str, ...]
) -> Dataset:
    images, numerals = read_mnist("train", order.progress, order.cancel)
    rng, training = np.random.default_rng(order.seed), round(TRAINING_SHARE * len(images))

    def draw(rows: NDArray[np.int64], wrong_colours: NDArray[np.float64] | float) -> Examples:
        labels = mistaken(
            numerals[rows].astype(np.int64) * len(classes) // 10, len(classes), WRONG_LABELS, rng
        )
        colours = palette[mistaken(labels, len(classes), wrong_colours, rng)].astype(np.float32)
        return Examples(
            (images[rows, None, ::2, ::2] * colours[:, :, None, None]).round().astype(np.uint8), labels
        )

    rows = rng.permutation(training)[: order.examples]
    environments = np.arange(len(rows)) % len(ENVIRONMENTS)
    train = replace(draw(rows, np.array(WRONG_COLOURS)[environments]), environments=environments)
    schema = Schema(kind="images", shape=train.x.shape[1:], classes=classes, channels=channels)
    return Dataset(
        schema, train, draw(np.arange(training, len(images)), WRONG_IN_TEST), environments=ENVIRONMENTS
    )
