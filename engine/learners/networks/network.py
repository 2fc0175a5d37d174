"""What every network offers."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.learners.classifier import Classifier
from asymmetry.engine.learners.standardise import Standardise


@dataclass(frozen=True)
class Budget:
    """How a kind of network is trained, where the experiment does not say."""

    batch_size: int
    learning_rate: float
    search_steps: int
    """For each hypothesis under the published score."""
    held_out: int
    """How many examples cross-validation holds out before it stops."""
    epochs: int
    final_steps: tuple[int, int]
    """The fewest and the most steps that the epochs of a final fit may come to."""
    weight_decay: float = 0.05
    smoothing: float = 0.0
    """The share of each label that a final fit spreads over all classes."""
    fresh_views: int | None = None
    """Where a view is costly: after this many, and a few epochs, a fit goes through its batches again."""


class Network(Classifier):
    """A classifier that is trained by gradient descent, and ends in a linear layer."""

    budget: ClassVar[Budget]

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        self.standardise = Standardise(schema.shape)

    def calibrate(self, x: Tensor) -> None:
        self.standardise.calibrate(x)

    def scale_outputs(self, factors: Tensor | float) -> None:
        with torch.no_grad():
            self.last_layer.weight.T.mul_(factors)
            self.last_layer.bias.mul_(factors)

    @property
    def last_layer(self) -> nn.Linear:
        *_, last = (layer for layer in self.modules() if isinstance(layer, nn.Linear))
        return last

    def represented(self, encoded: Tensor) -> tuple[Tensor, Tensor]:
        """The representation that the last layer is given, and the outputs."""
        given: list[Tensor] = []
        with self.last_layer.register_forward_pre_hook(lambda _, inputs: given.extend(inputs)):
            outputs = self.decided(encoded)
        return given[0], outputs

    def forward(self, features: Tensor) -> Tensor:
        return self.decided(self.encoded(features))

    def encoded(self, x: Tensor) -> Tensor:
        """The part that learns nothing, and so can be worked out for many steps at once."""
        return self.standardise(x)  # type: ignore[no-any-return]

    @abstractmethod
    def decided(self, encoded: Tensor) -> Tensor: ...
