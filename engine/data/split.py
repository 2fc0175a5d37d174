"""Holding out a share of the examples."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.dataset import Examples
from asymmetry.engine.data.spec import DataSpec

Indices = NDArray[np.int64]
FEW_GROUPS = (3, 12)
USUAL_SHARE = DataSpec.model_fields["validation"].default


def goes_in_turn(examples: Examples, share: float) -> bool:
    """Whether each group is held out by itself: there are few, and each is like a small set of data."""
    # Stretches of time are not, and a single one would leave the validation with one observation.
    if examples.groups is None or examples.in_stretches or share != USUAL_SHARE:
        return False
    names, groups = np.unique(examples.groups, return_inverse=True)
    if not FEW_GROUPS[0] <= len(names) <= FEW_GROUPS[1]:
        return False
    has = np.zeros((len(names), examples.labels.max() + 1), bool)
    has[groups, examples.labels] = True
    return bool((has.sum(axis=1) > 1).all() and (has.sum(axis=0) != 1).all())


def validation_split(
    examples: Examples, share: float, seed: int, *, in_turn: bool
) -> tuple[Indices, Indices]:
    """As `split`, but of few groups it holds out one. Without `in_turn`, it splits as earlier runs did."""
    if examples.groups is None or not (in_turn and goes_in_turn(examples, share)):
        return split(examples, share, seed)
    held = examples.groups == np.random.default_rng(seed).choice(np.unique(examples.groups))
    return np.flatnonzero(~held), np.flatnonzero(held)


def split(examples: Examples, share: float, seed: int) -> tuple[Indices, Indices]:
    """The sorted indices of the examples kept and of those held out.

    About `share` of each class is held out. A group stays on one side, and every class among those kept.
    Of stretches of time the last are held out, since a stretch between two others is still much like them.
    """
    y = examples.labels
    groups = (
        np.arange(len(y)) if examples.groups is None else np.unique(examples.groups, return_inverse=True)[1]
    )
    sizes = np.bincount(y)
    members = np.split(groups[np.argsort(y, kind="stable")], np.cumsum(sizes)[:-1])
    rng = np.random.default_rng(seed)
    held = np.zeros(len(y), bool)
    settled = np.zeros(len(y), bool)

    # Rare classes have the least choice of groups, so they choose first.
    for label in np.argsort(sizes, kind="stable"):
        own, weights = np.unique(members[label], return_counts=True)
        free = np.flatnonzero(~settled[own])
        free = free[::-1] if examples.in_stretches else rng.permutation(free)
        already = int(weights[held[own]].sum())
        wanted = share * sizes[label] - already
        # A group that would overshoot by itself is the last resort, the smallest of them first.
        free = free[np.argsort(np.where(weights[free] > 1.5 * wanted, weights[free], 0), kind="stable")]
        taken = int(np.abs(np.cumsum(np.r_[0, weights[free]]) - wanted).argmin())
        none_kept = not (settled[own] & ~held[own]).any()
        taken = max(0, min(max(taken, int(already == 0)), len(free) - none_kept))
        held[own[free[:taken]]] = True
        settled[own] = True

    # Rarer classes may between them have taken every group that holds some other class.
    for own in members:
        if len(own) and held[own].all():
            held[own[0]] = False
    if not held.any():
        unit = "example" if examples.groups is None else "group"
        raise InputError(f"Nothing can be held out, as each class needs its only {unit}. Add more {unit}s.")
    return np.flatnonzero(~held[groups]), np.flatnonzero(held[groups])


def parts_of(
    labels: Indices,
    groups: Indices | None,
    count: int,
    seed: int,
    most: int | None = None,
    *,
    in_stretches: bool = False,
) -> Iterator[Indices]:
    """Up to `count` disjoint parts, each held out as `split` would. All but the last have at most `most`."""
    unused = np.arange(len(labels))
    everything = Examples(unused, labels, groups, in_stretches=in_stretches)
    for remaining in range(count, 0, -1):
        chosen = unused
        if remaining > 1:
            share = min(1 / remaining, (most or len(unused)) / len(unused))
            with suppress(InputError):  # What is left cannot be split again, so it is the last part.
                chosen = unused[split(everything.take(unused), share, seed)[1]]
        yield chosen
        if not len(unused := np.setdiff1d(unused, chosen)):
            return
