"""IRMv1, of Arjovsky and others: no environment may gain by rescaling the outputs."""

from torch import Tensor

from asymmetry.engine.baselines.batches import Seen
from asymmetry.engine.baselines.descent import Penalised


class InvariantRisk(Penalised):
    def penalty(self, seen: Seen) -> Tensor:
        first, second = self.batches.two_means(seen.slopes)
        return (first * second).mean()
