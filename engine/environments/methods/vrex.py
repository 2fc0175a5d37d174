"""V-REx, of Krueger and others: the environments' risks must be equal."""

from torch import Tensor

from asymmetry.engine.environments.methods.batches import Seen
from asymmetry.engine.environments.methods.descent import Penalised


class RiskVariance(Penalised):
    name = "vrex"
    weights = (10, 1000)

    def penalty(self, seen: Seen) -> Tensor:
        first, second = self.batches.two_means(seen.losses)
        return ((first - first.mean()) * (second - second.mean())).mean()
