"""Examples on the training device."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.data.dataset import Examples


def as_float(x: Tensor) -> Tensor:
    """Images stay bytes in memory, and become 0 to 1 a batch at a time."""
    return x / 255 if x.dtype == torch.uint8 else x.float()


@dataclass(frozen=True)
class Labelled:
    x: Tensor
    y: Tensor

    @classmethod
    def of(cls, examples: Examples, device: str) -> "Labelled":
        return cls(
            torch.as_tensor(examples.x, device=device), torch.as_tensor(examples.labels, device=device)
        )

    def __len__(self) -> int:
        return len(self.x)

    def sample(self, most: int) -> "Labelled":
        """At most this many examples, spread evenly, and the same ones each time."""
        if len(self) <= most:
            return self
        # The golden ratio's steps never fall into step with a periodic order of the rows.
        chosen = (torch.arange(len(self), dtype=torch.float64) * 0.6180339887498949 % 1).argsort()[:most]
        return self.take(chosen.sort().values)

    def take(self, indices: Tensor | NDArray[np.int64]) -> "Labelled":
        indices = torch.as_tensor(indices, device=self.x.device)
        return Labelled(self.x[indices], self.y[indices])
