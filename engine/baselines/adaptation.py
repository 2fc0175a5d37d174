"""Domain adaptation: the representation must have one distribution in all environments."""

import torch
from torch import Tensor

from asymmetry.engine.baselines.batches import Batches, Seen
from asymmetry.engine.baselines.descent import Penalised

MOST_COMPARED = 256
BANDWIDTHS = (0.25, 1.0, 4.0)


class Adaptation(Penalised):
    """The penalty is the squared maximum mean discrepancy between two environments, averaged over pairs."""

    @staticmethod
    def penalty(seen: Seen, batches: Batches) -> Tensor:
        compared = batches.compared
        parts = torch.split(seen.representations, batches.sizes)[:compared]
        each = min(max(4, MOST_COMPARED // compared), *map(len, parts))
        if compared < 2 or each < 2:
            return seen.losses.new_zeros(())
        points = torch.cat([part[:each] for part in parts])
        lengths = points.square().sum(dim=1)
        distances = (lengths[:, None] + lengths - 2 * points @ points.T).clamp(min=0)
        # In units of their own mean, so that shrinking the representation gains nothing.
        distances = distances / (distances.mean() + 1e-6)
        kernel = torch.stack([(-distances / width).exp() for width in BANDWIDTHS]).mean(dim=0)
        sums = kernel.reshape(compared, each, compared, each).sum(dim=(1, 3))
        within = (sums.trace() - kernel.trace()) / (compared * each * (each - 1))
        between = (sums.sum() - sums.trace()) / (compared * (compared - 1) * each**2)
        return 2 * (within - between)
