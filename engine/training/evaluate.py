"""A model's predictions and accuracy, a bounded batch at a time."""

import math

import torch
from torch import Tensor

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.training.tensors import Labelled, as_float

VALUES_IN_A_BATCH = 2**20
MOST_IN_A_BATCH = 4096
LARGEST_LOG_SCALE = 6.0


def logits_of(model: InvariantModel, x: Tensor, cancel: CancelToken | None = None) -> Tensor:
    size = min(MOST_IN_A_BATCH, max(1, VALUES_IN_A_BATCH // x[0].numel()))
    was_training = model.network.training
    model.network.eval()
    try:
        with torch.no_grad():
            return torch.cat([model(as_float(batch.to(model.device)), cancel) for batch in x.split(size)])
    finally:
        model.network.train(was_training)


def share_right(logits: Tensor, labels: Tensor) -> float:
    return int((logits.argmax(dim=1) == labels).sum()) / len(labels)


def accuracy_of(model: InvariantModel, examples: Labelled, cancel: CancelToken | None = None) -> float:
    return share_right(logits_of(model, examples.x, cancel), examples.y)


def best_nll(logits: Tensor, labels: Tensor) -> float:
    """The summed NLL at the best scale of the logits. Scaling stays within a class, and a short fit is
    mostly short of confidence."""

    def nll(log_scale: float) -> float:
        return float(torch.nn.functional.cross_entropy(logits * math.exp(log_scale), labels, reduction="sum"))

    low, high = -LARGEST_LOG_SCALE, LARGEST_LOG_SCALE
    for _ in range(20):  # The NLL is convex in the scale.
        third = (high - low) / 3
        low, high = (low, high - third) if nll(low + third) < nll(high - third) else (low + third, high)
    return nll((low + high) / 2)
