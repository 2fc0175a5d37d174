"""What a change does to the label, class by class. The audit and the recipe both judge by this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from asymmetry.engine.audit.amounts import Amounts, Range
from asymmetry.engine.stats.evidence import Evidence, Verdict
from asymmetry.engine.symmetries.symmetry import Transformations

WHOLLY_SWAPPED = 0.8
"""The share of two classes' examples that must turn into the other, for their labels to be swapped."""


@dataclass(frozen=True)
class Expectation:
    verdict: Verdict
    holds: dict[str, Range | None] = field(default_factory=dict)
    """The classes whose label it keeps: within these amounts or, for None, throughout."""
    changes: dict[str, float] = field(default_factory=dict)
    """The classes whose label it is known to change, each with about the least share that it changes."""
    swaps: dict[str, str] = field(default_factory=dict)
    """The classes that it turns wholly into another."""
    changed: float | None = None
    """As `changes`, over all examples."""
    unseen: bool = False
    """The data never shows the change, so that the labels hold is only supposed."""


def expectation(
    verdict: Verdict, evidence: Evidence | None, symmetry: Transformations | None, classes: Sequence[str]
) -> Expectation:
    """There is no evidence where the user gave the verdict, and no symmetry where that would run code."""
    if verdict == "invariant":
        return Expectation(verdict, dict.fromkeys(classes))
    if verdict == "unclear" or evidence is None:
        return Expectation(verdict)
    affected = [each for each in evidence.affected if each.label in classes]
    order = _order_of(symmetry) if symmetry else None
    # The cost is measured over the whole orbit, whose identity changes no label.
    without_identity = order / (order - 1) if order else 1

    def share_changed(cost: float) -> float:
        return min(1, without_identity * -math.expm1(-max(0, cost)))

    changes = {each.label: max(each.swapped, share_changed(each.low)) for each in affected}
    changed = share_changed(evidence.low)
    swaps = {
        one.label: other.label
        for one in affected
        for other in affected
        if order == 2
        and (one.confused_with, other.confused_with) == (other.label, one.label)
        and fmean(max(each.swapped, share_changed(each.cost)) for each in (one, other)) >= WHOLLY_SWAPPED
    }
    doubtful = {*changes, *evidence.too_small}
    if symmetry and evidence.safe and (amounts := Amounts.of(symmetry)):
        return Expectation(
            verdict, _safe_amounts(evidence, amounts, classes, doubtful), changes, swaps, changed
        )
    # A class is cleared only by a complete list of those that suffer, and of those that they turn into.
    is_complete = 0 < len(affected) >= evidence.affected_classes
    doubtful |= {each.confused_with for each in affected}
    cleared = [each for each in classes if is_complete and each not in doubtful]
    return Expectation(verdict, dict.fromkeys(cleared), changes, swaps, changed)


def _order_of(symmetry: Transformations) -> int | None:
    """Of a cyclic group, or of the two orders of two things."""
    if not symmetry.generators:
        return None
    return len(symmetry.dial.values) if symmetry.dial else 2 if symmetry.draws == 2 else None


def _safe_amounts(
    evidence: Evidence, amounts: Amounts, classes: Sequence[str], doubtful: set[str]
) -> dict[str, Range | None]:
    """A doubtful class that passed at every amount was too weakly tested, and gets the range of all."""
    assert evidence.safe
    holds: dict[str, Range | None] = {}
    for name in classes:
        limits = evidence.safe_by_class.get(name, evidence.safe)
        if name in doubtful and amounts.within(limits) == amounts.stops:
            limits = evidence.safe
        if len(safe := amounts.within(limits)) > 1:
            holds[name] = None if safe == amounts.stops else limits
    return holds
