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
            return torch.cat(
                [model(as_float(batch.to(model.device)), cancel) for batch in torch.split(x, size)]
            )
    finally:
        model.network.train(was_training)


def share_right(logits: Tensor, labels: Tensor) -> float:
    return int((logits.argmax(dim=1) == labels).sum()) / len(labels)


def accuracy_of(model: InvariantModel, examples: Labelled, cancel: CancelToken | None = None) -> float:
    return share_right(logits_of(model, examples.x, cancel), examples.y)


def best_scale(logits: Tensor, labels: Tensor, doubt: float = 0.0) -> float:
    """The factor on the logits that gives the lowest loss: one over the temperature.

    `doubt` is spread over all classes, so that the factor stays finite where every prediction is right.
    """

    def loss(log_scale: float) -> float:
        scaled = logits * math.exp(log_scale)
        return float(torch.nn.functional.cross_entropy(scaled, labels, label_smoothing=doubt))

    low, high = -LARGEST_LOG_SCALE, LARGEST_LOG_SCALE
    for _ in range(20):  # The loss is convex in the scale.
        third = (high - low) / 3
        low, high = (low, high - third) if loss(low + third) <= loss(high - third) else (low + third, high)
    return math.exp((low + high) / 2)
