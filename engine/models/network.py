"""What every network offers."""

import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import torch
from torch import Tensor, nn

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.models.standardise import Standardise

_seeding = threading.Lock()
"""Layers draw their first weights from the one generator that all threads share."""


@dataclass(frozen=True)
class Budget:
    """How a kind of network is trained, where the experiment does not say."""

    batch_size: int
    learning_rate: float
    search_steps: tuple[int, int]
    """The fewest and the most for a class. Only the evidence score, on small data, goes below the most."""
    orbit_batch_size: int
    orbit_steps: tuple[int, int]
    """The fewest and the most for an orbit model."""
    held_out: tuple[int, int]
    """How many examples cross-validation holds out before it stops, and the most in one fold."""
    epochs: int
    final_steps: tuple[int, int]
    """The fewest and the most steps that the epochs of a final fit may come to."""
    weight_decay: float = 0.05
    smoothing: float = 0.0
    """The share of each label that a final fit spreads over all classes."""
    fresh_views: int | None = None
    """Where a view is dear: after this many, and a few epochs, a fit goes through its batches again."""


class Network(nn.Module, ABC):
    """Maps a batch of views, in the data's own units, to logits."""

    budget: ClassVar[Budget]

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__()
        self.standardise = Standardise(schema.shape)

    @classmethod
    def seeded(cls, schema: Schema, width: int, seed: int) -> Self:
        """Leaves torch's own random state as it was."""
        with _seeding, torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return cls(schema, width)

    @classmethod
    def width_for(cls, schema: Schema, examples: int) -> int:
        return 32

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

    def forward(self, x: Tensor) -> Tensor:
        return self.decided(self.encoded(x))

    def encoded(self, x: Tensor) -> Tensor:
        """The part that learns nothing, and so can be worked out for many steps at once."""
        return self.standardise(x)  # type: ignore[no-any-return]

    @abstractmethod
    def decided(self, encoded: Tensor) -> Tensor: ...
