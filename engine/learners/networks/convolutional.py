"""Convolutional networks, for series and for images. Their depth follows the size of an example."""

import math
from collections.abc import Container
from typing import ClassVar

import torch
from torch import Tensor, nn

from asymmetry.engine.core.memory import laid_out_for_convolution
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.learners.networks.network import Budget, Network


def _head(inputs: int, width: int, classes: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, classes))


class StridedConvolution(nn.Module):
    """A 1-D convolution over N x T x C whose kernel is twice its stride.

    It is one matrix product, which on a CPU takes half the time of Conv1d at these sizes.
    """

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.linear = nn.Linear(2 * stride * inputs, outputs)
        nn.init.kaiming_normal_(self.linear.weight)

    def forward(self, x: Tensor) -> Tensor:
        padded = nn.functional.pad(x, (0, 0, 0, self.stride + -x.shape[1] % self.stride))
        pieces = padded.reshape(x.shape[0], -1, self.stride * x.shape[2])
        return nn.functional.silu(self.linear(torch.cat([pieces[:, :-1], pieces[:, 1:]], dim=2)))


class SeriesNetwork(Network):
    """The head sees what happens when, and also the mean and the peak of each feature over all time."""

    budget = Budget(
        batch_size=128,
        learning_rate=1e-2,
        search_steps=150,
        held_out=500,
        epochs=16,
        final_steps=(300, 3000),
    )

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        channels, length = schema.shape
        self.features = nn.Sequential()
        while length > 8 or len(self.features) < 2:
            stride = 4 if length > 32 else 2
            self.features.append(StridedConvolution(channels, width, stride))
            channels, length = width, math.ceil(length / stride)
        self.head = _head(width * (length + 2), 2 * width, len(schema.classes))

    @classmethod
    def width_for(cls, schema: Schema, examples: int) -> int:
        return 32 if schema.shape[0] <= 8 and examples < 20_000 else 64

    def encoded(self, x: Tensor) -> Tensor:
        return super().encoded(x).transpose(1, 2).contiguous()

    def decided(self, encoded: Tensor) -> Tensor:
        features = self.features(encoded)
        pooled = [features.flatten(1), features.mean(dim=1), features.max(dim=1).values]
        logits: Tensor = self.head(torch.cat(pooled, dim=1))
        return logits


def _convolution(inputs: int, outputs: int, kernel: int, stride: int) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


class ImageNetwork(Network):
    """Halves the image until at most 4 x 4 is left, and doubles the features up to four times `width`."""

    budget = Budget(
        batch_size=96,
        learning_rate=6e-3,
        search_steps=350,
        held_out=400,
        epochs=10,
        final_steps=(400, 4000),
        weight_decay=0.3,
        smoothing=0.1,
    )
    deepened_sides: ClassVar[Container[int]] = ()
    """A map with one of these sides gets a second layer before it is halved."""

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        channels, *sides = schema.shape
        layers: list[nn.Module] = []
        while max(sides) > 4 or not layers:
            features, kernel = (min(2 * channels, 4 * width), 3) if layers else (width, 5)
            layers += _convolution(channels, features, kernel, stride=2)
            channels, sides = features, [math.ceil(side / 2) for side in sides]
            if max(sides) in self.deepened_sides:
                layers += _convolution(channels, channels, 3, stride=1)
        self.features = nn.Sequential(*layers)
        self.head = _head(channels * math.prod(sides), 8 * width, len(schema.classes))

    @classmethod
    def width_for(cls, schema: Schema, examples: int) -> int:
        return 16

    def calibrate(self, x: Tensor) -> None:
        self.standardise.calibrate(x, together=True)

    def decided(self, encoded: Tensor) -> Tensor:
        features = self.features(laid_out_for_convolution(encoded))
        logits: Tensor = self.head(features.flatten(1))
        return logits


class DeeperImageNetwork(ImageNetwork):
    """One more layer before the last halving."""

    deepened_sides = range(5, 9)
