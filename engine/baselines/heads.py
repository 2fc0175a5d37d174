"""Linear heads on fixed features, and the mix of them that a penalty prefers.

A head with a weight for each feature brings any penalty to zero on its own examples, and keeps the shortcut.
So the penalty only gets to mix a few heads, and sees each on examples that it was not fitted to.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from asymmetry.engine.baselines.batches import Batches, Seen
from asymmetry.engine.baselines.method import Penalty
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.metrics import losses_and_slopes, mistakes_of
from asymmetry.engine.data.tensors import Labelled, as_array, spread_rows
from asymmetry.engine.learners.learner import Diverged
from asymmetry.engine.learners.networks.loop import CALIBRATION_EXAMPLES
from asymmetry.engine.stats.arrays import Floats

COMPONENTS, RIDGE, ITERATIONS = 64, 5.0, 25


@dataclass(frozen=True)
class Heads:
    weights: Tensor
    """Features x outputs x heads. The first head is the pooled one."""
    biases: Tensor
    """Outputs x heads."""
    held_out: Labelled
    """Its inputs are the heads' out-of-fold outputs, as examples x outputs x heads."""
    batches: Batches

    @classmethod
    def fitted(cls, examples: Labelled, outputs: int, compared: int, cancel: CancelToken) -> "Heads":
        """The inputs are the features. An example in a negative fold is never held out."""
        assert examples.folds is not None
        centre, whitening = _whitening(examples.x)
        rows = nn.functional.pad((examples.x - centre) @ whitening, (0, 1), value=1.0)
        white = Labelled(rows, examples.y, examples.values, examples.environments)
        places = [place for place in range(compared) if len(examples.rows_in(place))]
        folds, by_fold = examples.folds.cpu().numpy(), []
        predicted = rows.new_zeros(len(rows), outputs, 1 + len(places))
        for fold in np.unique(folds[folds >= 0]):
            by_fold.append(_heads(white.take(np.flatnonzero(folds != fold)), outputs, places, cancel))
            inside = examples.folds == int(fold)
            predicted[inside] = torch.tensordot(rows[inside], by_fold[-1], dims=1)
        mean = torch.stack(by_fold).mean(dim=0)
        weights = torch.tensordot(whitening, mean[:-1], dims=1)
        held_out = Labelled(predicted, examples.y, examples.values, examples.environments).take(
            np.flatnonzero(folds >= 0)
        )
        batches = Batches(held_out, compared, len(held_out), seed=0)
        biases = mean[-1] - torch.tensordot(centre, weights, dims=1)
        return cls(weights, biases, held_out.take(next(iter(batches))), batches)

    def mix(self, penalty: Penalty, weight: float, cancel: CancelToken) -> Tensor:
        """A factor for each head. The weight rises tenfold at a time: a constant model meets every penalty,
        and a leap to a large weight lands on it."""
        mix = torch.eye(self.weights.shape[2], device=self.weights.device)[0]
        for power in reversed(range(max(1, math.ceil(math.log10(weight))))):

            def objective(factors: Tensor, stage: float = weight / 10**power) -> Tensor:
                outputs = self.held_out.x @ factors
                seen = Seen(outputs, *losses_and_slopes(outputs, self.held_out))
                return seen.losses.mean() + stage * penalty(seen, self.batches)

            mix = _minimised(objective, mix, cancel)
        return mix


def _whitening(features: Tensor) -> tuple[Tensor, Tensor]:
    """The centre, and a map to the principal components that evens out the strong ones alone."""
    centre = features.mean(dim=0)
    sample = (features - centre).cpu()[spread_rows(len(features), CALIBRATION_EXAMPLES)]
    if not sample.isfinite().all():
        raise Diverged
    _, sizes, directions = torch.linalg.svd(sample, full_matrices=False)
    variances = sizes.square() / len(sample)
    whitening = directions.T / (variances + variances.mean() + 1e-12).sqrt()
    return centre, whitening[:, :COMPONENTS].to(features.device)


def _heads(examples: Labelled, outputs: int, places: list[int], cancel: CancelToken) -> Tensor:
    """The pooled head; one for which its mistakes weigh as much as all else, as in the rich features of Zhang
    and others; and the differences between the environments' own heads, which point along the shortcuts."""

    def fitted(part: Labelled, prior: Tensor, shares: Tensor | None = None) -> Tensor:
        columns = part.x.T.contiguous()  # With the examples last, the short sums are vectorised.

        def objective(head: Tensor) -> Tensor:
            predicted = head.T @ columns
            if part.values is None:
                losses = -predicted.log_softmax(dim=0).gather(0, part.y[None])[0]
            else:
                losses = (predicted[0] - part.values).square()
            risk = losses.mean() if shares is None else losses @ shares / shares.sum()
            return risk + RIDGE * (head - prior)[:-1].square().sum() / len(part)

        return _minimised(objective, prior, cancel) if len(part) else prior

    nothing = examples.x.new_zeros(examples.x.shape[1], outputs)
    pooled = fitted(examples, nothing)
    mistakes = mistakes_of(examples.x @ pooled, examples)
    hard = mistakes > mistakes.mean()
    balanced = fitted(examples, nothing, 1 / torch.where(hard, hard.sum(), (~hard).sum()))
    own = [fitted(examples.take(examples.rows_in(place)), pooled) for place in places]
    return torch.stack([pooled, balanced, *(each - own[0] for each in own[1:])], dim=2)


def _minimised(objective: Callable[[Tensor], Tensor], start: Tensor, cancel: CancelToken) -> Tensor:
    """By SciPy's L-BFGS: torch's optimisers load the compiler, which takes seconds and ignores Stop."""

    def as_tensor(values: Floats) -> Tensor:
        return start.new_tensor(values.astype(np.float32)).reshape(start.shape)

    def value_and_gradient(values: Floats) -> tuple[float, Floats]:
        cancel.check()
        value = objective(point := as_tensor(values).requires_grad_())
        return value.item(), as_array(torch.autograd.grad(value, point)[0]).ravel()

    # SciPy's threads and torch's would take turns, each spinning while it waits for the other's cores.
    with threadpool_limits(1, "blas"):
        options: Any = {"maxiter": ITERATIONS}
        found = minimize(
            value_and_gradient, as_array(start).ravel(), jac=True, method="L-BFGS-B", options=options
        )
    if not math.isfinite(found.fun):
        raise Diverged
    return as_tensor(found.x)
