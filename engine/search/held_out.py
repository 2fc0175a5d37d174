"""Where a class goes wrong on a sample of the test or, without one, the validation examples."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor

from asymmetry.engine.events import Mistake, measured
from asymmetry.engine.training.evaluate import figure
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import as_array, spread_rows

MOST_MISTAKES = 12


class HeldOut:
    def __init__(self, problem: Problem, most: int) -> None:
        self._schema, everything = problem.context.schema, problem.test or problem.validation
        self.examples = everything.sample(most) if everything else None
        rows = np.arange(len(problem.test)) if problem.test else problem.validation_rows
        self._rows = rows[spread_rows(len(rows), most)]

    def judged(self, train_figure: float, logits_of: Callable[[Tensor], Tensor]) -> dict[str, Any]:
        """The fields of a ClassScored event that say how well it predicts."""
        if self.examples is None:
            return measured(self._schema, train_figure, None)
        logits = logits_of(self.examples.x)
        shares, labels = as_array(logits.softmax(dim=1)), self.examples.y.cpu().numpy()
        predicted, sureness = shares.argmax(axis=1), shares.max(axis=1)
        pairs, counts = np.unique(np.column_stack([labels, predicted]), axis=0, return_counts=True)
        surest = [at for at in np.argsort(-sureness, kind="stable") if labels[at] != predicted[at]]
        return measured(self._schema, train_figure, figure(logits, self.examples, self._schema)) | {
            "confusion": np.column_stack([pairs, counts]).tolist(),
            "mistakes": [
                Mistake(
                    example=self._rows[at],
                    label=labels[at],
                    predicted=predicted[at],
                    probability=round(sureness[at], 3),
                )
                for at in surest[:MOST_MISTAKES]
            ],
        }
