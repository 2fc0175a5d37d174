"""Picks the view of an example that looks most like the training data, as EquiAdapt's canonicalisers do."""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.symmetries.join import Join

HIDDEN, STEPS, BATCH, RIVALS = 64, 400, 32, 4
LONGEST_SIDE = {2: 128, 3: 16}
"""By the dimensions of a series or an image: what it is shrunk to."""


class PoseFinder(nn.Module):
    """Equivalent examples have the same views, and so get the same one, however poor the choice."""

    def __init__(self, x: Tensor) -> None:
        super().__init__()
        self.shrinking = [
            nn.functional.adaptive_avg_pool1d(torch.eye(side), min(side, LONGEST_SIDE[x.ndim - 1]))
            for side in x.shape[2:]
        ]
        shrunk = self._shrunk(x)
        # One scale for all pixels, or a corner that is always black would outweigh the rest.
        self.mean, self.spread = shrunk.mean(dim=0), shrunk.std(dim=0 if x.ndim == 2 else None, correction=0)
        self.spread = torch.where(self.spread > 0, self.spread, 1.0)
        self.network = nn.Sequential(nn.Linear(shrunk.shape[1], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))

    @classmethod
    def trained(cls, join: Join, x: Tensor, seed: int, cancel: CancelToken) -> Self:
        """To tell each of the examples `x` from some of its other views."""
        generator, chooser = torch.Generator().manual_seed(seed), np.random.default_rng(seed)
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.manual_seed(seed)
            finder = cls(join.as_observed(x))
            optimiser = torch.optim.AdamW(finder.parameters(), lr=3e-3, weight_decay=0.1)
            for rows in torch.randint(len(x), (STEPS, BATCH), generator=generator):
                cancel.check()
                rivals = (join.random_view(x[rows], generator, chooser) for _ in range(RIVALS))
                scores = finder._scores(torch.stack([join.as_observed(x[rows]), *rivals]))
                optimiser.zero_grad()
                torch.autograd.backward(-scores.log_softmax(dim=0)[0].mean())
                optimiser.step()
        return finder.requires_grad_(False)

    def forward(self, views: Tensor) -> Tensor:
        """From views x examples."""
        best = self._scores(views).argmax(dim=0).reshape(1, -1, *[1] * (views.ndim - 2))
        return views.gather(0, best.expand(1, -1, *views.shape[2:]))[0]

    def _scores(self, views: Tensor) -> Tensor:
        scores: Tensor = self.network((self._shrunk(views.flatten(0, 1)) - self.mean) / self.spread)
        return scores.reshape(views.shape[0], -1)

    def _shrunk(self, x: Tensor) -> Tensor:
        for matrix in self.shrinking:
            x = x.movedim(2, -1) @ matrix
        return x.flatten(1).nan_to_num()
