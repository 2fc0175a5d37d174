"""Empirical risk minimisation: the environments are pooled."""

from torch import Tensor

from asymmetry.engine.baselines.batches import Seen
from asymmetry.engine.baselines.descent import Descent


class Pooled(Descent):
    def objective(self, seen: Seen, step: int, decay: Tensor | float) -> Tensor:
        return self.pooled_risk(seen) + decay
