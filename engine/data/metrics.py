"""How good a predictor's outputs are."""

from torch import Tensor

from asymmetry.engine.data.schema import NumericLabel, Schema
from asymmetry.engine.data.tensors import Labelled


def standard_values(outputs: Tensor, label: NumericLabel) -> Tensor:
    """In deviations from the mean. A final model has that as its one output; the search's have ranges."""
    if outputs.shape[1] == 1:
        return outputs[:, 0]
    return outputs.softmax(dim=1) @ outputs.new_tensor(label.standard_means)


def metric(outputs: Tensor, examples: Labelled, schema: Schema) -> float:
    """The accuracy or, for a numeric label, the root mean squared error."""
    if schema.amount is None or examples.values is None:
        return int((outputs.argmax(dim=1) == examples.y).sum()) / len(outputs)
    misses = standard_values(outputs, schema.amount) - examples.values
    return schema.amount.scale * float(misses.square().mean().sqrt())


def balanced_accuracy(outputs: Tensor, examples: Labelled) -> float:
    """The mean recall of the classes that occur."""
    labels, predicted = examples.y.cpu(), outputs.argmax(dim=1).cpu()
    sizes = labels.bincount()
    hits = labels[predicted == labels].bincount(minlength=len(sizes))
    return float((hits.double() / sizes)[sizes > 0].mean())


def losses_and_slopes(outputs: Tensor, examples: Labelled) -> tuple[Tensor, Tensor]:
    """Each example's loss, and its derivative by a factor on the outputs, at 1: the gradient of IRMv1."""
    if examples.values is not None:
        misses = outputs[:, 0] - examples.values
        return misses.square(), 2 * misses * outputs[:, 0]
    log_shares, own = outputs.log_softmax(dim=1), examples.y[:, None]
    slopes = (log_shares.exp() * outputs).sum(dim=1) - outputs.gather(1, own)[:, 0]
    return -log_shares.gather(1, own)[:, 0], slopes


def mistakes_of(outputs: Tensor, examples: Labelled) -> Tensor:
    """For each example: 1 where its class is missed or, for a numeric label, the squared error."""
    if examples.values is None:
        return (outputs.argmax(dim=1) != examples.y).float()
    return (outputs[:, 0] - examples.values).square()
