"""V-REx, of Krueger and others: the environments' risks must be equal."""

from torch import Tensor

from asymmetry.engine.baselines.batches import Seen
from asymmetry.engine.baselines.descent import Penalised


class RiskVariance(Penalised):
    def penalty(self, seen: Seen) -> Tensor:
        first, second = self.batches.two_means(seen.losses)
        return ((first - first.mean()) * (second - second.mean())).mean()
