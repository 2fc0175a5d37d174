"""Robust training: the lowest risk in the worst environment, less that environment's baseline."""

import torch
from torch import Tensor

from asymmetry.engine.baselines.batches import Seen
from asymmetry.engine.baselines.descent import Descent
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.training.problem import Problem


class Robust(Descent):
    """One batch cannot tell which environment is worst. So each has a share of the objective, which grows
    with its excess risk, at the rate `weight`."""

    def __init__(self, problem: Problem, examples: Labelled, weight: float | None) -> None:
        super().__init__(problem, examples, weight)
        guesses = torch.stack([_risk_of_guessing(each) for each in self.batches.members])
        self._baselines = guesses * (self.settings.baselines == "guess")

    def objective(self, seen: Seen, step: int, decay: Tensor | float) -> Tensor:
        assert self.weight is not None
        risks, compared = self.batches.means(seen.losses), self.batches.compared
        self.log_shares += self.weight * (risks.detach() - self._baselines)[:compared]
        others = self.batches.shares[compared:]
        return risks @ torch.cat([self.log_shares.softmax(dim=0) * (1 - others.sum()), others]) + decay


def _risk_of_guessing(examples: Labelled) -> Tensor:
    if examples.values is not None:
        return examples.values.var(correction=0)
    return torch.special.entr(torch.bincount(examples.y) / len(examples)).sum()  # type: ignore[no-any-return]
