"""A sensor's trace of one pulse, which is single or has an echo."""

from itertools import product

import numpy as np

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.examples.order import Order

HALVES = {"direction": ("fading", "swelling"), "gain": ("weak", "strong"), "sign": ("up", "down")}
FACTORS = tuple(HALVES)
SAMPLES, ONSETS, DECAYS, ECHO_DELAYS = 96, (8, 40), (3, 8), (14, 26)
GAINS, SHIFTED_GAINS, NOISE = (1 / 2, 2), (4, 10), 0.08
TRAIN_EXAMPLES, TEST_EXAMPLES = 3000, 1000


def generate(order: Order) -> Dataset:
    """A pulse starts sharply and fades. A factor in the truth varies, and joins the label. Any other is
    fixed in training, and changed in the test: the trace is played backwards, far louder, or upside down."""
    in_label = [factor for factor in FACTORS if factor in order.truth]

    def draw(size: int, shifted: bool) -> Examples:
        rng = np.random.default_rng([order.seed, shifted])
        onset, decay, delay = (rng.uniform(*each, (size, 1)) for each in (ONSETS, DECAYS, ECHO_DELAYS))
        labels = rng.integers(2, size=size)
        x = rng.normal(0, NOISE, (size, SAMPLES))
        for start, height in ((onset, 1.0), (onset + delay, 0.5 * labels[:, None])):
            since = np.arange(SAMPLES) - start
            x += height * (since >= 0) * np.exp(-np.abs(since) / decay)
        changed = {factor: np.full(size, shifted) for factor in FACTORS}
        for factor in in_label:
            changed[factor] = rng.random(size) < 0.5
            labels = 2 * labels + changed[factor]
        if "gain" in in_label:
            x *= np.where(changed["gain"], GAINS[1], GAINS[0])[:, None] ** rng.random((size, 1))
        elif shifted:
            x *= rng.uniform(*SHIFTED_GAINS, (size, 1))
        x = np.where(changed["direction"][:, None], x[:, ::-1], x) * np.where(changed["sign"], -1, 1)[:, None]
        return Examples(x[:, None].astype(np.float32), labels)

    classes = tuple(map(", ".join, product(("single", "echo"), *(HALVES[each] for each in in_label))))
    schema = Schema(kind="series", shape=(1, SAMPLES), classes=classes, channels=("signal",))
    return Dataset(schema, draw(order.examples or TRAIN_EXAMPLES, False), draw(TEST_EXAMPLES, True))
