"""The rules that choose among models. All but the oracle see the training environments alone."""

from torch import Tensor

from asymmetry.engine.data.metrics import losses_and_slopes, metric
from asymmetry.engine.data.tensors import Labelled, as_array
from asymmetry.engine.training.assessment import Assessment

RISK = 0.05
"""Laxer than the search's, as no verdict hangs on it. With none, noise would favour a constant model."""


def criterion(assessed: Assessment) -> float:
    """Lower is better. Leaving an environment out takes fits of its own, which `loss_of` judges."""
    settings, schema = assessed.problem.experiment.environments, assessed.problem.data.schema
    if settings.selection == "oracle":
        assert assessed.test is not None
        return metric(*assessed.test, schema) if schema.amount else 1 - metric(*assessed.test, schema)
    assert assessed.validation is not None
    penalty = settings.extrapolation**2 * shift_of(assessed) if settings.selection == "invariance" else 0
    return loss_of(*assessed.validation) + penalty


def loss_of(outputs: Tensor, examples: Labelled) -> float:
    """In nats an example: for a numeric label, those of a normal distribution, less a constant."""
    loss = losses_and_slopes(outputs, examples)[0].mean()
    return float(loss if examples.values is None else (loss + 1e-9).log() / 2)


def shift_of(assessed: Assessment) -> float:
    """The nats an example that knowing the environment would add, on the validation examples."""
    assert assessed.validation is not None
    problem, (outputs, examples) = assessed.problem, assessed.validation
    shift = problem.data.sites_of(examples, problem.data.validation_groups).shift(as_array(outputs))
    return shift.estimate if shift.p_value < RISK else 0.0
