"""Which examples are closer together than chance would bring them.

Among independent points in m dimensions, the nearest neighbour is under r times as far as the next with
probability r^m. So closeness is measured against an example's own surroundings, and means little in a table
of two columns and much among photographs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.stats import false_discovery_control

from asymmetry.engine.copies.comparisons import Comparison
from asymmetry.engine.copies.neighbours import SAMPLE, Distances, Points, nearest_others
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.split import Indices
from asymmetry.engine.data.tensors import spread_rows

NEIGHBOURS, SURROUNDINGS = 32, 8
"""Of so many neighbours, at least the last few are taken to be no copies."""
NEAR = 0.5
"""A near copy is at most this share of the way to the next example."""
FALSE_NEAR, FALSE_EQUAL = 0.001, 0.25
"""False discovery rates. Equal examples are counted in any case, so a mistake about them costs little."""
FALSE_IF_MANY, MANY, FEWEST_OF_MANY = 0.2, 0.25, 20
"""Where such a share of the examples seem near copies, the data was augmented, and less proof will do."""
ROUNDING = 1e-5
NO_PAIRS = np.zeros((0, 2), np.int64)


@dataclass(frozen=True)
class Matches:
    """Pairs of examples, a pair in each row."""

    equal: Indices
    near: Indices
    coincidences: Indices
    """They are equal, but so few values are possible that chance explains it."""


def matches(comparison: Comparison, cancel: CancelToken) -> Matches:
    points, views, near = comparison.points, comparison.views, comparison.near
    rows = np.ascontiguousarray(points + 0).view(f"V{points[0].nbytes}")[:, 0]  # Adding 0 turns -0 into 0.
    _, firsts, places, repeats = np.unique(rows, return_index=True, return_inverse=True, return_counts=True)
    later = np.flatnonzero(firsts[places] != np.arange(len(points)))
    equal = np.column_stack([firsts[places[later]], later])
    asked = np.arange(len(firsts)) if near else np.flatnonzero(repeats > 1)
    if len(firsts) < 3 or not len(asked):
        return Matches(NO_PAIRS, NO_PAIRS, equal)

    distinct, count = points[firsts], min(NEIGHBOURS, len(firsts) - 1)
    distances, others = nearest_others(distinct, (each[firsts] for each in views), asked, count, cancel)
    # A value stands for all that round to it, so even equal examples are this far apart.
    blur = _blur(distinct)
    logs = np.log(np.hypot(distances, blur))
    sizes, dimension = _near_copies(logs, points.shape[1])

    # The chance of an equal example is the density that its other neighbours show, in that small volume.
    ranks = (np.arange(1, count + 1) - sizes[:, None]).clip(min=0)
    density = (ranks * np.exp(dimension * (np.log(blur) - logs))).max(axis=1)
    chance = np.ones(len(firsts))
    chance[asked] = np.where(repeats[asked] > 1, density.clip(max=1), 1)
    rate = FALSE_NEAR if comparison.is_reduced else FALSE_EQUAL
    is_copy = (false_discovery_control(chance) <= rate)[places[later]]
    row, rank = np.nonzero(np.arange(count) < sizes[:, None] * near)
    close = firsts[np.column_stack([asked[row], others[row, rank]])]
    return Matches(equal[is_copy], close, equal[~is_copy])


def _blur(points: Points) -> float:
    """The usual distance between two points that round to the same values, in a cube of that volume."""
    steps = np.diff(np.sort(points[spread_rows(len(points), SAMPLE)].astype(np.float64), axis=0), axis=0)
    smallest = np.where(steps > ROUNDING, steps, np.inf).min(axis=0)
    if not len(varying := smallest[np.isfinite(smallest)]):
        return ROUNDING
    return float(np.exp(np.log(varying).mean()) * np.sqrt(len(varying) / 6))


def _near_copies(logs: Distances, width: int) -> tuple[Indices, float]:
    """From the logarithms of the distances to each example's neighbours: how many of those are its copies,
    and the dimension of the data."""
    complete = np.isfinite(logs[:, -1])
    if not complete.any():
        return np.zeros(len(logs), np.int64), 1.0
    logs = np.where(complete[:, None], logs, 0)
    most = max(0, logs.shape[1] - SURROUNDINGS)
    # Two outliers are not copies for being far from all else.
    usual = np.median(logs[complete, most])
    gaps = np.minimum(logs[:, 1 : most + 1], usual) - logs[:, :most]
    # That all of k neighbours lie within a gap has the k-th power of the probability for one.
    surprise = np.pad(np.where(gaps >= -np.log(NEAR), gaps, 0) * np.arange(1, most + 1), ((0, 0), (1, 0)))
    sizes = surprise.argmax(axis=1)
    dimension = _dimension(logs[complete], sizes[complete], width)

    # Each k was tried, which the factor makes up for.
    chance = np.exp(-dimension * surprise.max(axis=1)) * np.maximum(sizes, 1) ** 2
    rates = false_discovery_control(chance.clip(max=1))
    is_augmented = np.count_nonzero(rates <= FALSE_IF_MANY) >= max(FEWEST_OF_MANY, MANY * len(logs))
    return np.where(rates <= (FALSE_IF_MANY if is_augmented else FALSE_NEAR), sizes, 0), dimension


def _dimension(logs: Distances, skipped: Indices, width: int) -> float:
    """Levina and Bickel's estimate, pooled, from the neighbours after those that may be copies."""
    counted = np.arange(logs.shape[1] - 1) >= skipped[:, None]
    spread = ((logs[:, -1:] - logs[:, :-1]) * counted).sum() / counted.sum()
    return float(1 / max(spread, 1 / width))
