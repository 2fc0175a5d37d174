"""Examples on the training device."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.data.dataset import Examples
from asymmetry.engine.data.schema import Amount


def as_float(x: Tensor) -> Tensor:
    """Images stay bytes in memory, and become 0 to 1 a batch at a time."""
    return x / 255 if x.dtype == torch.uint8 else x.float()


def spread_rows(count: int, most: int) -> NDArray[np.int64]:
    # The golden ratio's steps never fall into step with a periodic order of the rows.
    return np.sort((np.arange(count) * 0.6180339887498949 % 1).argsort()[:most])


@dataclass(frozen=True)
class Labelled:
    x: Tensor
    y: Tensor
    amounts: Tensor | None = None
    """A numeric label, in deviations from its mean: single precision would blur a large one."""
    environments: Tensor | None = None
    """Places among those that are compared. All others share the place after the last."""

    @classmethod
    def of(cls, examples: Examples, device: str, amount: Amount | None = None) -> "Labelled":
        x, y = (torch.as_tensor(values, device=device) for values in (examples.x, examples.labels))
        standardised = None
        if amount is not None and examples.amounts is not None:
            standardised = ((examples.amounts - amount.centre) / amount.scale).astype(np.float32)
        extras = (standardised, examples.environments)
        return cls(x, y, *(None if each is None else torch.as_tensor(each, device=device) for each in extras))

    def __len__(self) -> int:
        return len(self.x)

    def sample(self, most: int) -> "Labelled":
        """At most this many examples, spread evenly, and the same ones each time."""
        return self if len(self) <= most else self.take(spread_rows(len(self), most))

    def take(self, indices: Tensor | NDArray[np.int64]) -> "Labelled":
        indices = torch.as_tensor(indices, device=self.x.device)
        extras = (None if each is None else each[indices] for each in (self.amounts, self.environments))
        return Labelled(self.x[indices], self.y[indices], *extras)

    def rows_in(self, environment: int) -> NDArray[np.int64]:
        assert self.environments is not None
        return np.flatnonzero(self.environments.cpu().numpy() == environment)

    def labels_of(self, indices: Tensor | NDArray[np.int64]) -> "Labelled":
        """These examples with their inputs left out, which may be large."""
        return replace(self, x=self.y).take(indices)
