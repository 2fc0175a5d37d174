"""IRMv1, of Arjovsky and others: no environment may gain by rescaling the outputs."""

from torch import Tensor

from asymmetry.engine.baselines.batches import Batches, Seen
from asymmetry.engine.baselines.descent import Penalised


class InvariantRisk(Penalised):
    @staticmethod
    def penalty(seen: Seen, batches: Batches) -> Tensor:
        first, second = batches.two_means(seen.slopes)
        return (first * second).mean()
