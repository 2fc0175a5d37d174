"""Small pictures of cows and camels, whose background is a shortcut."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.examples.mistakes import mistaken
from asymmetry.engine.examples.order import Order

SIDE, FINER = 24, 3
TRAIN_EXAMPLES, TEST_EXAMPLES = 4000, 1000
AWAY_FROM_HOME = {"the wild": 0.03, "farms": 0.25}
AWAY_IN_TEST = 0.9
HIDDEN = 0.35
GRASS_AND_SAND = np.radians([115, 42])
COW, CAMEL = 0, 1


def generate(order: Order) -> Dataset:
    """Most cows stand on grass and most camels on sand, and in the test it is the other way round. A rock
    hides some of the animals down to their legs, which tempts a network to go by the ground."""

    def draw(away: NDArray[np.float64], stream: int) -> Examples:
        rng = np.random.default_rng([order.seed, stream])
        labels = rng.integers(2, size=len(away))
        pictures = []
        for animal, ground in zip(labels, mistaken(labels, 2, away, rng), strict=True):
            order.cancel.check()
            pictures.append(_picture(animal, ground, rng))
        return Examples(np.stack(pictures), labels)

    environments = np.arange(order.examples or TRAIN_EXAMPLES) % len(AWAY_FROM_HOME)
    train = draw(np.array([*AWAY_FROM_HOME.values()])[environments], 0)
    schema = Schema(
        kind="images", shape=(3, SIDE, SIDE), classes=("cow", "camel"), channels=("red", "green", "blue")
    )
    test = draw(np.full(TEST_EXAMPLES, AWAY_IN_TEST), 1)
    return Dataset(
        schema, replace(train, environments=environments), test, environments=tuple(AWAY_FROM_HOME)
    )


def _picture(animal: int, ground: int, rng: np.random.Generator) -> NDArray[np.uint8]:
    """The two grounds differ in hue alone, and the animals and rocks are grey."""
    hue = GRASS_AND_SAND[ground] + rng.normal(0, 0.12)
    colour = rng.uniform(120, 160) + rng.uniform(45, 65) * np.cos(hue - 2 * np.pi * np.arange(3) / 3)
    background = colour[:, None, None] + rng.normal(0, 6, (SIDE, SIDE))
    grey, opacity = np.moveaxis(np.asarray(_silhouette(animal, rng), dtype=float), 2, 0)
    picture = background + (grey - background) * opacity / 255
    return np.asarray(picture[:, :, :: rng.choice([-1, 1])].clip(0, 255).round(), dtype=np.uint8)


def _silhouette(animal: int, rng: np.random.Generator) -> Image.Image:
    """Grey and opacity. Places are in pixels from the middle of the body, with the head to the right."""
    layer = Image.new("LA", (SIDE * FINER,) * 2)
    pen, size, middle = ImageDraw.Draw(layer), rng.uniform(0.8, 1.05), SIDE / 2 + rng.uniform(-1.5, 1.5, 2)
    coat = (int(rng.choice([rng.uniform(20, 60), rng.uniform(220, 250)])), 255)

    def at(*corners: float) -> list[float]:
        return list(FINER * (middle + size * np.reshape(corners, (-1, 2))).ravel())

    for leg in (-5.5, -3, 1.5, 4):
        pen.line(at(leg, 2, leg + rng.uniform(-0.7, 0.7), 9), coat, FINER + 1)
    if rng.random() < HIDDEN:
        pen.polygon(at(-9, 4, -8, -5, -2, -9, 7, -10, 11, -3, 10, 4), (int(rng.uniform(85, 115)), 255))
    elif animal == COW:
        pen.rounded_rectangle(at(-7, -3, 5, 4), FINER, coat)
        pen.ellipse(at(4, -4, 10, 1), coat)
        pen.line(at(5, -6, 6, -3, 8, -6), coat, FINER)
        pen.ellipse(at(-5, -2, -1, 2), (270 - coat[0], 255))
    else:
        pen.ellipse(at(-7, -2, 5, 4), coat)
        pen.ellipse(at(-4, -6, 1, 1), coat)
        pen.line(at(4, 1, 7, -1, 7, -8, 10.5, -7.5), coat, 2 * FINER, "curve")
    return layer.resize((SIDE, SIDE), Image.Resampling.BOX)
