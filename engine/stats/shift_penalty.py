"""What a hypothesis pays for predicting differently in each environment, and which edges are to blame."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product

import numpy as np
from scipy.special import softmax

from asymmetry.engine.stats import costs
from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.stats.contradiction import judged_again
from asymmetry.engine.stats.evidence import Evidence
from asymmetry.engine.stats.shift import Shift, Sites

CLEARLY_MORE = 4.0
"""In nats over all held-out examples."""
MOST_DIRECTIONS, FARTHEST = 12, 5.0


@dataclass(frozen=True)
class ShiftPenalty:
    """For one set of held-out examples."""

    sites: Sites
    labels: Codes
    weight: float
    range_means: Floats | None = None
    """For a numeric label, whose classes are ranges: the mean of each, in deviations."""

    def shift(self, logits: Floats, parts: Sequence[Floats] = (), columns: Floats | None = None) -> Shift:
        """`parts` are the logits of smaller hypotheses. With `columns`, each environment may also put those
        to a use of its own."""
        predictions, *own = map(self._predicted, (logits, *parts))
        # A mean over ranges flattens out at the ends, most of all in the widest environment.
        shapes = [predictions**2, predictions**3] if self.range_means is not None else []
        if columns is not None:
            directions = np.eye(predictions.shape[1])[-max(1, predictions.shape[1] - 1) :]
            for column, direction in islice(product(_standardised(columns).T, directions), MOST_DIRECTIONS):
                own.append(np.outer(column, direction))
                shapes += [np.outer(bent, direction) for bent in (column**2, np.tanh(column))]
        return self.sites.shift(predictions, own, shapes)

    def judged(
        self, evidence: Evidence, heeding: Floats, ignoring: Floats, shift: float, *, has_edge: bool
    ) -> Evidence:
        """`shift` is what the edge adds. A shortcut pays more for it than it gains."""
        gains = costs.losses(ignoring, self.labels) - costs.losses(heeding, self.labels)
        shortcut = (
            not has_edge and shift * len(gains) > CLEARLY_MORE and self.weight * shift > max(0, gains.mean())
        )
        update = {
            "shortcut": bool(shortcut),
            "shift": max(0.0, shift),
            "gains": tuple(float(gains[rows].mean()) if len(rows) else None for rows in self.sites.rows),
        }
        if shortcut:  # The classes that would miss it are no argument for it.
            update |= {"affected": (), "affected_classes": 0}
        return judged_again(evidence.model_copy(update=update))

    def _predicted(self, logits: Floats) -> Floats:
        if self.range_means is None:
            return costs.smoothed_log_probs(logits)
        return np.asarray(softmax(logits, axis=1) @ self.range_means[:, None])


def _standardised(columns: Floats) -> Floats:
    """With 0 for a missing cell."""
    known = np.ma.masked_invalid(columns)
    return np.asarray(((known - known.mean(axis=0)) / known.std(axis=0)).filled(0).clip(-FARTHEST, FARTHEST))
