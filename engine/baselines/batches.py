"""Batches that hold every environment, and what a network made of one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.learners.networks.loop import in_runs_of

FEWEST_OF_EACH = 16


class Batches:
    """As many examples of each environment, or all examples where `size` has room for them."""

    def __init__(
        self, examples: Labelled, compared: int, size: int, seed: int, short_of_memory: bool = False
    ) -> None:
        by_place = {place: rows for place in range(compared + 1) if len(rows := examples.rows_in(place))}
        self._rows, self._device = list(by_place.values()), examples.device
        self._chooser = np.random.default_rng(seed)
        self.whole = size >= len(examples)
        self.members = [examples.labels_of(rows) for rows in self._rows]
        self.compared = sum(place < compared for place in by_place)
        """How many of the environments, from the first, a penalty compares."""
        self.shares = torch.tensor([len(rows) / len(examples) for rows in self._rows], device=self._device)
        each = max(2 if short_of_memory else FEWEST_OF_EACH, size // len(self._rows) // 2 * 2)
        self.sizes = [len(rows) if self.whole else each for rows in self._rows]

    def __iter__(self) -> Iterator[NDArray[np.int64]]:
        return map(np.concatenate, zip(*map(self._draws, self._rows, self.sizes), strict=True))

    def means(self, values: Tensor) -> Tensor:
        """Of one value for each example of a batch, by environment."""
        if self.whole:
            return torch.stack([each.mean() for each in torch.split(values, self.sizes)])
        return values.reshape(len(self.sizes), -1).mean(dim=1)

    def two_means(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """By compared environment, from each half of its examples. Their product estimates a square without
        the bias that the batch's noise would add. A batch of all examples has no such noise."""
        if self.whole:
            means = self.means(values)[: self.compared]
            return means, means
        halves = values.reshape(len(self.sizes), 2, -1)[: self.compared].mean(dim=2)
        return halves[:, 0], halves[:, 1]

    def _draws(self, rows: NDArray[np.int64], size: int) -> Iterator[NDArray[np.int64]]:
        return in_runs_of(size, map(self._chooser.permutation, repeat(rows)))


@dataclass(frozen=True)
class Seen:
    """A row for each example of a batch."""

    representations: Tensor
    losses: Tensor
    slopes: Tensor
    """The derivative of the loss by a factor on the outputs."""
