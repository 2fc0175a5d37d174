"""IRMv1, of Arjovsky and others: no environment may gain by rescaling the outputs."""

from torch import Tensor

from asymmetry.engine.environments.methods.batches import Seen
from asymmetry.engine.environments.methods.descent import Penalised


class InvariantRisk(Penalised):
    name = "irm"
    weights = (10, 100, 10_000)

    def penalty(self, seen: Seen) -> Tensor:
        first, second = self.batches.two_means(seen.slopes)
        return (first * second).mean()
