"""What a learner leaves behind: a map from the features of one view to outputs, made of plain arrays."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from itertools import chain
from typing import Any, ClassVar, Literal, Self

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from asymmetry.engine.data.schema import Schema

_seeding = threading.Lock()
"""Layers draw their first weights from the one generator that all threads share."""


class Classifier(nn.Module, ABC):
    """It need not be a network, nor have been trained by gradients. As a torch module, it runs on any device
    and can be exported. A numeric label counts as a single class, whose output is the label's value."""

    sees: ClassVar[Literal["values", "pretrained features", "members"]] = "values"

    def __init__(self, schema: Schema, width: int) -> None:
        """`schema` has the shape of the features, and a class for each output."""
        super().__init__()

    @classmethod
    def width_for(cls, schema: Schema, examples: int) -> int:
        return 32

    @classmethod
    def restored(cls, schema: Schema, width: int, arrays: Mapping[str, NDArray[Any]]) -> Self:
        classifier = cls.seeded(schema, width, seed=0)
        classifier.load_state_dict({name: torch.as_tensor(array) for name, array in arrays.items()})
        return classifier

    @classmethod
    def seeded(cls, schema: Schema, width: int, seed: int) -> Self:
        """Leaves torch's own random state as it was."""
        with _seeding, torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            return cls(schema, width)

    @abstractmethod
    def forward(self, features: Tensor) -> Tensor: ...

    def pooled(self, by_view: Tensor) -> Tensor:
        """One answer for each example, from views x examples x what `forward` gives."""
        return by_view.mean(dim=0)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def slopes(self) -> dict[int, float]:
        """Of a linear model, by column of numbers: what the first output gains with each of its units."""
        return {}

    @property
    def device(self) -> torch.device:
        return next(chain(self.buffers(), self.parameters())).device
