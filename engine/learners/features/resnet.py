"""A frozen ResNet, which turns an image into features. A result holds its weights."""

from collections import OrderedDict
from collections.abc import Mapping
from hashlib import sha1
from itertools import count, takewhile
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.learners.features.featurizer import Featurizer

SHORTEST_SIDE = 64
"""Smaller images are enlarged to it, since the network shrinks them 32 times."""
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
IMAGES_AT_ONCE, MOST_REMEMBERED = 64, 20_000
GRIDS = {2: 4, 3: 2, 4: 1}
"""By stage, the cells to a side that its map is averaged over. The last stage was taught to ignore position
and mirroring, so it alone could hardly tell a left arrow from a right one."""


class ResNetFeatures(Featurizer):
    """`weights` are those of its convolutions, each with its batch normalisation folded in."""

    costly = True

    def __init__(
        self, weights: Mapping[str, NDArray[Any]], device: str = "cpu", cancel: CancelToken | None = None
    ) -> None:
        self._cancel = cancel or CancelToken()
        self._tensors = {name: torch.as_tensor(each, device=device).float() for name, each in weights.items()}
        for name, each in self._tensors.items():
            self._tensors[name] = (
                each.contiguous(memory_format=torch.channels_last) if each.ndim == 4 else each
            )
        self._remembered: OrderedDict[bytes, Tensor] = OrderedDict()
        self.shape = tuple(self.features(torch.zeros(1, 3, 8, 8, device=device)).shape[1:])

    def __call__(self, images: Tensor) -> Tensor:
        """The same views come up in every epoch and every fit. On a CPU, looking one up is far cheaper."""
        if torch.compiler.is_exporting() or images.device.type != "cpu":
            return self.features(images)
        keys = [sha1(each, usedforsecurity=False).digest() for each in images.contiguous().numpy()]
        new = list({key: at for at, key in enumerate(keys) if key not in self._remembered}.values())
        for start in range(0, len(new), IMAGES_AT_ONCE):
            self._cancel.check()
            some = new[start : start + IMAGES_AT_ONCE]
            self._remembered.update(zip((keys[at] for at in some), self.features(images[some]), strict=True))
        found = torch.stack([self._remembered[key] for key in keys])
        while len(self._remembered) > MOST_REMEMBERED:
            self._remembered.popitem(last=False)
        return found

    def features(self, images: Tensor) -> Tensor:
        x = images.expand(-1, 3, -1, -1) if images.shape[1] == 1 else images
        if (scale := SHORTEST_SIDE / min(x.shape[2:])) > 1:
            x = functional.interpolate(x, [round(scale * side) for side in x.shape[2:]], mode="bilinear")
        x = (x - x.new_tensor(MEAN)[:, None, None]) / x.new_tensor(DEVIATION)[:, None, None]
        x = functional.max_pool2d(
            self._convolved("conv1", x.contiguous(memory_format=torch.channels_last), 2).relu(), 3, 2, 1
        )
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
