"""Features for a view: the part of a model that is fixed before any label is seen."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.core.device import batch_factor
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.symmetries.symmetry import Move, Property

COSTLY_AT_ONCE, CHEAP_AT_ONCE, VALUES_AT_ONCE = 16, 2048, 2**18


class Featurizer(ABC):
    shape: tuple[int, ...]
    """Of one view's features."""
    costly = False
    """A view costs far more to featurize than to learn from, so fewer are drawn."""

    @property
    def fewest_views(self) -> int:
        """That are worth a call. A pretrained network reads all its weights for any number of them."""
        return COSTLY_AT_ONCE if self.costly else 1

    @abstractmethod
    def __call__(self, views: Tensor) -> Tensor:
        """A view's features are always the same, whatever else is in its batch."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        """What it took from the training data. Pretrained weights are stored apart."""
        return {}


class Calibrated(Featurizer):
    """Flat features, from tensors that are drawn at random or taken from unlabelled examples."""

    def __init__(self, tensors: Mapping[str, Tensor], example: Tensor) -> None:
        """`example` is a batch of views, on the device to work on."""
        self.tensors = {name: each.to(example.device) for name, each in tensors.items()}
        self.shape = tuple(self(example[:1]).shape[1:])

    @classmethod
    @abstractmethod
    def calibration(
        cls, x: Tensor, schema: Schema, size: int, generator: torch.Generator
    ) -> dict[str, Tensor]:
        """From typical views on the CPU, for about `size` features."""

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: each.cpu().numpy() for name, each in self.tensors.items()}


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


class WithInvariants(Featurizer):
    """A series, with the further channels that some symmetries offer."""

    def __init__(self, invariants: Sequence[Move], schema: Schema, device: str) -> None:
        self._invariants = invariants
        self.shape = tuple(self(torch.ones(1, *schema.shape, device=device)).shape[1:])

    def __call__(self, views: Tensor) -> Tensor:
        return torch.cat([views, *(each(views) for each in self._invariants)], dim=1)


def views_at_once(featurizer: Featurizer, like: Tensor, device: torch.device | None = None) -> int:
    """Enough views like these to keep the device busy, and so few that Stop is answered in a moment."""
    cheap = max(1, min(CHEAP_AT_ONCE, VALUES_AT_ONCE // like[0].numel()))
    return (COSTLY_AT_ONCE if featurizer.costly else cheap) * batch_factor(device or like.device)


def in_chunks(work: Callable[[Tensor], Tensor], x: Tensor, rows: int) -> Tensor:
    """A CPU is several times as fast on what fits its cache. An exported program takes the batch whole."""
    if torch.compiler.is_exporting() or x.device.type != "cpu":
        return work(x)
    return torch.cat([work(each) for each in torch.split(x, max(1, rows))])
