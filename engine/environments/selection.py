"""The rules that choose among models. All but the oracle see the training environments alone."""

from torch import Tensor

from asymmetry.engine.environments.measure import losses_and_slopes, sites_of
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.search.judge import as_array
from asymmetry.engine.training.evaluate import figure_of, logits_of
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import Labelled, spread_rows

MOST_JUDGED = 10_000


def criterion(problem: Problem, model: InvariantModel) -> float:
    """Lower is better. Leaving an environment out takes fits of its own, and has `loss_of` judge those."""
    settings = problem.experiment.environments
    if settings.selection == "oracle":
        assert problem.test is not None
        figure = figure_of(model, problem.test, problem.cancel)
        return figure if problem.context.schema.amount else 1 - figure
    assert problem.validation is not None
    loss = loss_of(problem, model, problem.validation)
    return (
        loss + settings.extrapolation**2 * shift_of(problem, model)
        if settings.selection == "invariance"
        else loss
    )


def loss_of(problem: Problem, model: InvariantModel, examples: Labelled) -> float:
    """In nats an example: for a numeric label, those of a normal distribution, less a constant."""
    examples = examples.sample(MOST_JUDGED)
    loss: Tensor = losses_and_slopes(logits_of(model, examples.x, problem.cancel), examples)[0].mean()
    return float(loss if examples.amounts is None else (loss + 1e-9).log() / 2)


def shift_of(problem: Problem, model: InvariantModel) -> float:
    """The nats an example that knowing the environment would add, on the validation examples."""
    assert problem.validation is not None
    rows, groups = spread_rows(len(problem.validation), MOST_JUDGED), problem.validation_groups
    examples = problem.validation.take(rows)
    outputs = as_array(logits_of(model, examples.x, problem.cancel))
    return sites_of(problem, examples, None if groups is None else groups[rows]).shift(outputs).estimate
