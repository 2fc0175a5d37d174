"""What a Hugging Face image processor does, measured by showing it test images.

Its settings mean other things in each architecture, and a mended model could not hold the processor itself.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.schema import Schema

Process = Callable[[NDArray[np.uint8]], NDArray[Any]]
"""From one image to the model's input, both as channels x height x width."""
GREY, STEP, WHITE = 96, 128, 255
"""A line is brighter than its ground by a step, which leaves a filter room to overshoot either way."""
CLOSE_ENOUGH = 0.01


def measured(
    process: Process, schema: Schema, channels: int, name: str
) -> tuple[dict[str, Any], tuple[Tensor, ...]]:
    """Settings of `[audit]`, and the matrices that scale and crop the rows and the columns."""
    shape = (channels, *schema.shape[1:])

    def output(image: NDArray[Any] | int) -> NDArray[Any]:
        return np.asarray(process(np.broadcast_to(image, shape).astype(np.uint8)), np.float64)

    def middle(image: NDArray[Any]) -> NDArray[Any]:
        """The edges may be padded."""
        return image[:, image.shape[1] // 2, image.shape[2] // 2, None, None]

    black = middle(output(0))
    span = middle(output(WHITE)) - black

    def shown(image: NDArray[Any] | int) -> NDArray[Any]:
        return np.asarray((output(image) - black) / span)

    def matrix(axis: int) -> NDArray[Any]:
        lines = np.expand_dims(GREY + STEP * np.eye(shape[axis]), 3 - axis)
        ground = shown(GREY)[0]
        weights = np.stack([(shown(each)[0] - ground).mean(axis=2 - axis) for each in lines], axis=1)
        return np.asarray(np.nan_to_num(weights / weights.sum(axis=1, keepdims=True)))

    with np.errstate(all="ignore"):  # What is no scaling and cropping fails the check below.
        order = (
            middle(shown(WHITE * np.arange(channels)[:, None, None] / channels)).ravel().argsort().argsort()
        )
        rows, columns = matrix(1), matrix(2)
        trial = np.random.default_rng(0).integers(GREY, WHITE - GREY, shape)
        gap = np.abs(shown(trial) - rows @ trial[order] @ columns.T / WHITE).mean()
    if not (gap < CLOSE_ENOUGH and (span > 0).all()):
        raise InputError(
            f"The image processor of {name} does more than scale, crop and normalise. Audit it from Python, "
            "as a function that calls that processor and the model."
        )
    seen = max(np.count_nonzero(each.max(axis=0) > CLOSE_ENOUGH) / each.shape[1] for each in (rows, columns))
    settings = {
        "size": (len(rows), len(columns)),
        "crop": max(0.25, round(seen, 3)) if seen < 1 else None,
        "pixels": (0, 1),
        "mean": (-black / span).ravel().round(6).tolist(),
        "std": (1 / span).ravel().round(6).tolist(),
    }
    if len(schema.channels) in (1, channels):
        settings["order"] = [schema.channels[at % len(schema.channels)] for at in order]
    return settings, tuple(torch.as_tensor(each).float() for each in (rows, columns))
