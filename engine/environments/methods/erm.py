"""Empirical risk minimisation: the environments are pooled."""

from torch import Tensor

from asymmetry.engine.environments.methods.batches import Seen
from asymmetry.engine.environments.methods.descent import Descent


class Pooled(Descent):
    name = "erm"

    def objective(self, seen: Seen, step: int, decay: Tensor | float) -> Tensor:
        return self.pooled_risk(seen) + decay
