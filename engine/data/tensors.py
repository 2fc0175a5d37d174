"""Examples as tensors, for the training device."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.core.memory import resident_if_small
from asymmetry.engine.data.dataset import Examples
from asymmetry.engine.data.schema import NumericLabel

VALUES_IN_A_BATCH = 2**20

MOST_IN_A_BATCH = 4096


def as_float(x: Tensor) -> Tensor:
    """Images stay bytes in memory, and become 0 to 1 a batch at a time."""
    return x / 255 if x.dtype == torch.uint8 else x.float()


def as_array(values: Tensor) -> NDArray[np.float64]:
    return values.cpu().numpy().astype(np.float64)


@lru_cache(maxsize=16)
def spread_rows(count: int, most: int) -> NDArray[np.int64]:
    # The golden ratio's steps never fall into step with a periodic order of the rows.
    return np.sort((np.arange(count) * 0.6180339887498949 % 1).argsort()[:most])


@dataclass(frozen=True)
class Labelled:
    x: Tensor
    """On the device, or in the computer's memory where it is too large. Then it goes over in batches."""
    y: Tensor
    values: Tensor | None = None
    """A numeric label, in deviations from its mean: single precision would blur a large one."""
    environments: Tensor | None = None
    """Places among those that are compared. All others share the place after the last."""
    folds: Tensor | None = None
    """For cross-validation: the fold that each example is held out in, from 0."""

    @classmethod
    def of(cls, examples: Examples, device: str, numeric: NumericLabel | None = None) -> "Labelled":
        y = torch.as_tensor(examples.labels, device=device)
        x = resident_if_small(torch.as_tensor(examples.x), device)
        standardised = None
        if numeric is not None and examples.values is not None:
            standardised = ((examples.values - numeric.centre) / numeric.scale).astype(np.float32)
        extras = (standardised, examples.environments)
        return cls(x, y, *(None if each is None else torch.as_tensor(each, device=device) for each in extras))

    def __len__(self) -> int:
        return len(self.x)

    @property
    def device(self) -> torch.device:
        return self.y.device

    def inputs(self, rows: NDArray[np.int64] | None = None) -> Tensor:
        """These rows, or all, as floats on the device."""
        x = self.x if rows is None else self.x.index_select(0, torch.as_tensor(rows, device=self.x.device))
        return as_float(x.to(self.device))

    def sample(self, most: int) -> "Labelled":
        """At most this many examples, spread evenly, and the same ones each time."""
        return self if len(self) <= most else self.take(spread_rows(len(self), most))

    def take(self, indices: Tensor | NDArray[np.int64]) -> "Labelled":
        x, rows = (
            self.x[torch.as_tensor(indices, device=self.x.device)],
            torch.as_tensor(indices, device=self.device),
        )
        extras = (
            None if each is None else each[rows] for each in (self.values, self.environments, self.folds)
        )
        return Labelled(x, self.y[rows], *extras)

    def first(self, count: int) -> "Labelled":
        """Without copying them."""
        return replace(self.labels_of(np.arange(min(count, len(self)))), x=self.x[:count])

    def rows_in(self, environment: int) -> NDArray[np.int64]:
        assert self.environments is not None
        return np.flatnonzero(self.environments.cpu().numpy() == environment)

    def labels_of(self, indices: Tensor | NDArray[np.int64]) -> "Labelled":
        """These examples with their inputs left out, which may be large."""
        return replace(self, x=self.y).take(indices)


def batches_of(
    x: Tensor, values: int = VALUES_IN_A_BATCH, most: int = MOST_IN_A_BATCH, fewest: int = 1
) -> Sequence[Tensor]:
    """A batch holds a multiple of the `fewest`."""
    return torch.split(x, fewest * max(1, min(most, values // x[0].numel()) // fewest))
