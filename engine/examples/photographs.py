"""CIFAR-10 under arbitrary turns and changes of hue, after Mouli and Ribeiro."""

import math
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.lazy import torch
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.examples.cifar import read_cifar
from asymmetry.engine.examples.order import Order
from asymmetry.engine.symmetries.geometry import rotations
from asymmetry.engine.symmetries.kinds.image_colour import turn_hue
from asymmetry.engine.symmetries.kinds.image_geometry import warp

HALVES = {"rotation": ("upright", "upside down"), "hue": ("true colours", "false colours")}
FACTORS = tuple(HALVES)
BATCH = 1000


def generate(order: Order) -> Dataset:
    """A factor in the truth is turned by any angle, and the label says whether that was over a quarter
    turn either way. Any other is left alone in training, and turned by any angle in the test."""
    source = read_cifar(order)
    in_label = [factor for factor in FACTORS if factor in order.truth]

    def draw(part: Examples, most: int | None, shifted: bool) -> Examples:
        rng = np.random.default_rng([order.seed, shifted])
        part = part.take(rng.permutation(len(part))[:most])
        turns = {each: rng.random(len(part), np.float32) for each in FACTORS if shifted or each in in_label}
        labels = part.labels
        for factor in in_label:
            labels = 2 * labels + (np.abs(turns[factor] - 0.5) < 0.25)
        for start in range(0, len(part) if turns else 0, BATCH):
            order.cancel.check()
            rows = slice(start, start + BATCH)
            part.x[rows] = _turned(part.x[rows], {factor: each[rows] for factor, each in turns.items()})
        return Examples(part.x, labels)

    assert source.test is not None
    classes = tuple(map(", ".join, product(source.schema.classes, *(HALVES[each] for each in in_label))))
    return Dataset(
        source.schema.model_copy(update={"classes": classes}),
        draw(source.train, order.examples, shifted=False),
        draw(source.test, None, shifted=True),
    )


def _turned(images: NDArray[Any], turns: dict[str, NDArray[np.float32]]) -> NDArray[Any]:
    x = torch.as_tensor(images).float()
    if "hue" in turns:
        x = turn_hue(x, 2 * math.pi * torch.as_tensor(turns["hue"]))
    if "rotation" in turns:
        x = warp(x, rotations(torch.as_tensor(turns["rotation"])[:, None], 2))
    return x.round().clamp(0, 255).byte().numpy()
