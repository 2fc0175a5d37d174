"""A model's risk, penalty and figure in each environment."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from asymmetry.engine.environments.shift import Sites
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.search.costs import Codes
from asymmetry.engine.training.evaluate import figure, logits_of
from asymmetry.engine.training.problem import Problem, live_examples
from asymmetry.engine.training.tensors import Labelled, as_array

FEWEST_WATCHED = 32


def losses_and_slopes(outputs: Tensor, examples: Labelled) -> tuple[Tensor, Tensor]:
    """Each example's loss, and its derivative by a factor on the outputs, at 1: the gradient of IRMv1."""
    if examples.amounts is not None:
        misses = outputs[:, 0] - examples.amounts
        return misses.square(), 2 * misses * outputs[:, 0]
    log_shares, own = outputs.log_softmax(dim=1), examples.y[:, None]
    slopes = (log_shares.exp() * outputs).sum(dim=1) - outputs.gather(1, own)[:, 0]
    return -log_shares.gather(1, own)[:, 0], slopes


def sites_of(problem: Problem, examples: Labelled, groups: Codes | None) -> Sites:
    assert examples.environments is not None
    amounts = None if examples.amounts is None else as_array(examples.amounts)
    labels, places = examples.y.cpu().numpy(), examples.environments.cpu().numpy()
    return Sites(labels, amounts, places, groups, len(problem.environments))


def _held_out_parts(problem: Problem, most: int) -> list[Labelled | None]:
    """The validation examples of each environment, and then the test set, if there is one."""
    validation, parts = problem.validation, list[Labelled | None]()
    for place in range(len(problem.environments)):
        rows = validation.rows_in(place) if validation else np.zeros(0, np.int64)
        parts.append(validation.take(rows).sample(most) if validation and len(rows) else None)
    return [*parts, *([problem.test.sample(most)] if problem.test else [])]


class Watch:
    """Looks at the same few held-out examples throughout a fit."""

    def __init__(self, problem: Problem, model: InvariantModel) -> None:
        self._problem, self._model = problem, model
        each = max(FEWEST_WATCHED, 2 * live_examples(model.model_class) // max(2, len(problem.environments)))
        self._parts = _held_out_parts(problem, each) if problem.environments else []

    def look(self) -> dict[str, Any]:
        """The fields of a Point that go by environment."""
        by_part = [self._measured(part) if part else (None, None, None) for part in self._parts]
        return dict(zip(("risks", "penalties", "figures"), zip(*by_part, strict=True), strict=False))

    def _measured(self, part: Labelled) -> tuple[float | None, float | None, float | None]:
        outputs = logits_of(self._model, part.x, self._problem.cancel)
        losses, slopes = losses_and_slopes(outputs, part)
        if not torch.isfinite(slopes.mean().square()):
            return None, None, None
        return (
            float(losses.mean()),
            float(slopes.mean().square()),
            figure(outputs, part, self._problem.context.schema),
        )
