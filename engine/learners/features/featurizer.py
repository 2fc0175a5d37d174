"""Features for a view: the part of a model that is fixed before any label is seen."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.symmetries.symmetry import Property


class Featurizer(ABC):
    shape: tuple[int, ...]
    """Of one view's features."""
    costly: ClassVar[bool] = False
    """A view costs far more to featurize than to learn from, so fewer are drawn."""

    @abstractmethod
    def __call__(self, views: Tensor) -> Tensor:
        """A view's features are always the same, whatever else is in its batch."""


class RawValues(Featurizer):
    def __init__(self, schema: Schema) -> None:
        self.shape = schema.shape

    def __call__(self, views: Tensor) -> Tensor:
        return views


class PropertyValues(Featurizer):
    """With no property, a constant."""

    def __init__(self, properties: Sequence[Property]) -> None:
        self._properties, self.shape = properties, (max(len(properties), 1),)

    def __call__(self, views: Tensor) -> Tensor:
        values = [each.measure(views) for each in self._properties]
        return torch.cat(values or [views.new_zeros(views.shape[0], 1)], dim=1)
