"""A frozen ResNet, which turns an image into features. A result holds its weights."""

import re
from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from asymmetry.engine.core.memory import laid_out_for_convolution
from asymmetry.engine.learners.features.featurizer import Featurizer, in_chunks

SHORTEST_SIDE = 64
"""Smaller images are enlarged to it, since the network shrinks them 32 times."""
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
IMAGES_AT_ONCE = 64
LAYER = re.compile(r"(conv1|bn1|fc|layer[1-4]\.\d+\.(conv[123]|bn[123]|downsample\.[01]))\.\w+")

NORM_EPSILON = 1e-5
GRIDS = {2: 4, 3: 2, 4: 1}
"""By stage, the cells to a side that its map is averaged over. The last stage was taught to ignore position
and mirroring, so it alone could hardly tell a left arrow from a right one."""


def as_imagenet(images: Tensor) -> Tensor:
    """Three channels, standardised as pretrained networks expect them."""
    return (images - images.new_tensor(MEAN)[:, None, None]) / images.new_tensor(DEVIATION)[:, None, None]


class ResNetFeatures(Featurizer):
    """`weights` are those of its convolutions, each with its batch normalisation folded in."""

    costly = True

    def __init__(self, weights: Mapping[str, NDArray[Any]], device: str = "cpu") -> None:
        self._tensors = {name: torch.as_tensor(each, device=device).float() for name, each in weights.items()}
        for name, each in self._tensors.items():
            self._tensors[name] = laid_out_for_convolution(each) if each.ndim == 4 else each
        self.shape = tuple(self.features(torch.zeros(1, 3, 8, 8, device=device)).shape[1:])

    def __call__(self, views: Tensor) -> Tensor:
        return in_chunks(self.features, views, IMAGES_AT_ONCE)

    def features(self, images: Tensor) -> Tensor:
        x = images
        if (scale := SHORTEST_SIDE / min(x.shape[2:])) > 1:
            x = functional.interpolate(x, [round(scale * side) for side in x.shape[2:]], mode="bilinear")
        x = as_imagenet(x)
        x = functional.max_pool2d(self._convolved("conv1", laid_out_for_convolution(x), 2).relu(), 3, 2, 1)
        features = []
        for stage in range(1, 5):
            x = self._stage(stage, x)
            if cells := GRIDS.get(stage):
                bands = x.tensor_split(cells, dim=2)
                features += [
                    each.mean(dim=(2, 3)) for band in bands for each in band.tensor_split(cells, dim=3)
                ]
        return torch.cat(features, dim=1)

    def _stage(self, stage: int, x: Tensor) -> Tensor:
        blocks = takewhile(lambda name: self._has(f"{name}.conv1"), (f"layer{stage}.{at}" for at in count()))
        for position, block in enumerate(blocks):
            stride = 2 if stage > 1 and position == 0 else 1
            strides = (1, stride, 1) if self._has(f"{block}.conv3") else (stride, 1)
            change = x
            for at, each in enumerate(strides, 1):
                change = self._convolved(f"{block}.conv{at}", change.relu() if at > 1 else change, each)
            if self._has(f"{block}.downsample"):
                x = self._convolved(f"{block}.downsample", x, stride)
            x = (x + change).relu()
        return x

    def _has(self, layer: str) -> bool:
        return f"{layer}.weight" in self._tensors

    def _convolved(self, layer: str, x: Tensor, stride: int) -> Tensor:
        weight, bias = self._tensors[f"{layer}.weight"], self._tensors[f"{layer}.bias"]
        return functional.conv2d(x, weight, bias, stride, weight.shape[2] // 2)


def folded(state: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Each convolution with its batch normalisation, at half precision to keep results small."""
    for name in (each for each in state if not LAYER.fullmatch(each)):
        raise ValueError(f"it has a layer {name}")
    weights = {}
    for name in (
        "conv1.weight",
        *(each for each in state if each.startswith("layer") and state[each].ndim == 4),
    ):
        layer = name.removesuffix(".weight")
        norm = layer.replace("downsample.0", "downsample.1").replace("conv", "bn")
        factor = state[f"{norm}.weight"] / np.sqrt(state[f"{norm}.running_var"] + NORM_EPSILON)
        kept = layer.removesuffix(".0")
        weights[f"{kept}.weight"] = (state[name] * factor[:, None, None, None]).astype(np.float16)
        weights[f"{kept}.bias"] = state[f"{norm}.bias"] - factor * state[f"{norm}.running_mean"]
    return weights
