"""A model's predictions and accuracy, a bounded batch at a time."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.data.schema import Amount, Schema
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.training.memory import in_pieces
from asymmetry.engine.training.tensors import Labelled, as_float

VALUES_IN_A_BATCH = 2**20
MOST_IN_A_BATCH = 4096
LARGEST_LOG_SCALE = 6.0


def batches_of(x: Tensor, values: int = VALUES_IN_A_BATCH, most: int = MOST_IN_A_BATCH) -> Sequence[Tensor]:
    return torch.split(x, min(most, max(1, values // x[0].numel())))


def logits_of(model: InvariantModel, x: Tensor, cancel: CancelToken | None = None) -> Tensor:
    def outputs(batch: Tensor) -> Tensor:
        return model.forward(as_float(batch.to(model.device)), cancel)

    was_training = model.network.training
    model.network.eval()
    try:
        with torch.no_grad():
            return torch.cat([in_pieces(outputs, batch) for batch in batches_of(x)])
    finally:
        model.network.train(was_training)


def standard_amounts(outputs: Tensor, amount: Amount) -> Tensor:
    """In deviations from the mean. A final model has that as its one output; the search's have ranges."""
    if outputs.shape[1] == 1:
        return outputs[:, 0]
    return outputs.softmax(dim=1) @ outputs.new_tensor(
        [(mean - amount.centre) / amount.scale for mean in amount.means]
    )


def figure(outputs: Tensor, examples: Labelled, schema: Schema) -> float:
    """The accuracy or, for a numeric label, the root mean squared error."""
    if schema.amount is None or examples.amounts is None:
        return int((outputs.argmax(dim=1) == examples.y).sum()) / len(outputs)
    misses = standard_amounts(outputs, schema.amount) - examples.amounts
    return schema.amount.scale * float(misses.square().mean().sqrt())


def figure_of(model: InvariantModel, examples: Labelled, cancel: CancelToken | None = None) -> float:
    return figure(logits_of(model, examples.x, cancel), examples, model.model_class.schema)


def best_scale(logits: Tensor, labels: Tensor, *, cautious: bool = False) -> float:
    """The factor on the logits that gives the lowest loss: one over the temperature.

    `cautious` doubts the labels a little, so that the factor stays finite where every prediction is right.
    """
    doubt, by_class = 1 / (len(labels) + 2) if cautious else 0.0, logits.T.contiguous()[None]

    def loss(log_scale: float) -> float:
        scaled = by_class * math.exp(log_scale)
        return float(torch.nn.functional.cross_entropy(scaled, labels[None], label_smoothing=doubt))

    low, high = -LARGEST_LOG_SCALE, LARGEST_LOG_SCALE
    for _ in range(20):  # The loss is convex in the scale.
        third = (high - low) / 3
        low, high = (low, high - third) if loss(low + third) <= loss(high - third) else (low + third, high)
    return math.exp((low + high) / 2)
