"""Coloured, turned and flipped digits, after Mouli and Ribeiro."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.examples.mnist import read_mnist
from asymmetry.engine.examples.order import Order

COLOURS = ("red", "green", "blue")
ELEMENTS = {"rotation": ("0°", "90°", "180°", "270°"), "colour": COLOURS, "flip": ("upright", "flipped")}
FACTORS = tuple(ELEMENTS)
INK = 50


def threes_and_fours(order: Order) -> Dataset:
    return _digits((3, 4), order)


def all_ten(order: Order) -> Dataset:
    return _digits(range(10), order)


def _digits(digits: Sequence[int], order: Order) -> Dataset:
    """A factor in the truth is drawn uniformly and joins the label. Any other is absent from training,
    and never the identity in the test."""
    in_label = [factor for factor in FACTORS if factor in order.truth]

    def draw(part: str, most: int | None) -> Examples:
        images, numerals = read_mnist(part, order.progress, order.cancel)
        rng = np.random.default_rng([order.seed, part == "train"])
        chosen = rng.permutation(np.flatnonzero(np.isin(numerals, digits)))[:most]
        labels, drawn = np.searchsorted(digits, numerals[chosen]), {}
        for factor, elements in ELEMENTS.items():
            if factor in in_label:
                drawn[factor] = rng.integers(len(elements), size=len(chosen))
                labels = labels * len(elements) + drawn[factor]
            else:
                drawn[factor] = rng.integers(1, len(elements), size=len(chosen)) * (part != "train")
        ink = (images[chosen] > INK) * np.uint8(255)
        ink[drawn["flip"] == 1] = ink[drawn["flip"] == 1, ::-1]
        for turns in range(1, 4):
            ink[drawn["rotation"] == turns] = np.rot90(ink[drawn["rotation"] == turns], turns, axes=(1, 2))
        painted = np.zeros((len(ink), len(COLOURS), *ink.shape[1:]), dtype=np.uint8)
        painted[np.arange(len(ink)), drawn["colour"]] = ink
        return Examples(painted, labels.astype(np.int64))

    train, test = draw("train", order.examples), draw("t10k", None)
    classes = tuple(
        " ".join(words) for words in product(map(str, digits), *(ELEMENTS[each] for each in in_label))
    )
    return Dataset(
        Schema(kind="images", shape=train.x.shape[1:], classes=classes, channels=COLOURS), train, test
    )
