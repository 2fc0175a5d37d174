"""V-REx, of Krueger and others: the environments' risks must be equal."""

from torch import Tensor

from asymmetry.engine.baselines.batches import Batches, Seen
from asymmetry.engine.baselines.descent import Penalised


class RiskVariance(Penalised):
    @staticmethod
    def penalty(seen: Seen, batches: Batches) -> Tensor:
        first, second = batches.two_means(seen.losses)
        return ((first - first.mean()) * (second - second.mean())).mean()
