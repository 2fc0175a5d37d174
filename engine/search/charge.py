"""What a class pays for predicting differently in each environment, and which edges are to blame."""

from collections.abc import Sequence
from itertools import islice, product

import numpy as np
from scipy.special import softmax

from asymmetry.engine.environments.measure import sites_of
from asymmetry.engine.environments.shift import Shift
from asymmetry.engine.events import Judged
from asymmetry.engine.search import costs
from asymmetry.engine.search.costs import Codes, Floats
from asymmetry.engine.search.verdicts import judged_again
from asymmetry.engine.training.problem import Problem

CLEARLY_MORE = 4.0
"""In nats over all held-out examples."""
MOST_DIRECTIONS, FARTHEST = 12, 5.0


class Charge:
    """For the held-out examples `rows`. Without environments, nothing is changed and nothing is paid."""

    def __init__(self, problem: Problem, rows: Codes) -> None:
        self._problem, self._rows = problem, rows
        self.weight = problem.experiment.environments.extrapolation**2
        groups = None if problem.groups is None else problem.groups[rows]
        self._sites = (
            sites_of(problem, problem.train.labels_of(rows), groups) if problem.environments else None
        )

    def balanced(self, logits: Floats) -> Floats:
        return self._sites.balanced(logits) if self._sites else logits

    def shift(self, logits: Floats, parts: Sequence[Floats] = (), columns: Floats | None = None) -> Shift:
        """`parts` are the logits of smaller classes. With `columns`, each environment may also put those to a
        use of its own."""
        if self._sites is None:
            return Shift()
        predictions, *own = map(self._predicted, (logits, *parts))
        # A mean over ranges flattens out at the ends, most of all in the widest environment.
        shapes = [predictions**2, predictions**3] if self._problem.context.schema.amount else []
        if columns is not None:
            directions = np.eye(predictions.shape[1])[-max(1, predictions.shape[1] - 1) :]
            for column, direction in islice(product(_standardised(columns).T, directions), MOST_DIRECTIONS):
                own.append(np.outer(column, direction))
                shapes += [np.outer(bent, direction) for bent in (column**2, np.tanh(column))]
        return self._sites.shift(predictions, own, shapes)

    def judged(
        self, evidence: Judged, heeding: Floats, ignoring: Floats, shift: float, *, has_edge: bool
    ) -> Judged:
        """`shift` is what the edge adds. A shortcut pays more for it than it gains."""
        assert self._sites is not None
        labels = self._problem.train.y.cpu().numpy()[self._rows]
        gains = costs.losses(ignoring, labels) - costs.losses(heeding, labels)
        shortcut = (
            not has_edge and shift * len(gains) > CLEARLY_MORE and self.weight * shift > max(0, gains.mean())
        )
        update = {
            "shortcut": bool(shortcut),
            "shift": max(0.0, shift),
            "gains": tuple(float(gains[rows].mean()) if len(rows) else None for rows in self._sites.rows),
        }
        if shortcut:  # The classes that would miss it are no argument for it.
            update |= {"affected": (), "affected_classes": 0}
        return judged_again(evidence.model_copy(update=update))

    def _predicted(self, logits: Floats) -> Floats:
        if (amount := self._problem.context.schema.amount) is None:
            return costs.doubted(logits)
        return np.asarray(
            softmax(logits, axis=1) @ ((np.array(amount.means)[:, None] - amount.centre) / amount.scale)
        )


def _standardised(columns: Floats) -> Floats:
    """With 0 for a missing cell."""
    known = np.ma.masked_invalid(columns)
    return np.asarray(((known - known.mean(axis=0)) / known.std(axis=0)).filled(0).clip(-FARTHEST, FARTHEST))
