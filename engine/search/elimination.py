"""Verdicts on properties and free columns, which have no copies: each is left out of a fit in turn."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, islice

from asymmetry.engine.search.evidence import evidence_of_fits
from asymmetry.engine.search.fits import Fits
from asymmetry.engine.spec.events import Edges, Judged
from asymmetry.engine.stats.evidence import judged_at
from asymmetry.engine.symmetries.symmetry import Property
from asymmetry.engine.training.fitted import Fitted

NEXT_TO_NOTHING = 0.25
"""As a share of what a symmetry costs."""
MOST_PAIRS = 8


def eliminate(fits: Fits, names: Sequence[str], shortcuts: Edges, conclude: Callable[[Judged], None]) -> None:
    """From the last to the first. What is cleared stays out, so of two that stand in for each other one is
    kept. What is kept is concluded last, when it is known what stands in for it."""
    problem, cleared, kept = fits.problem, list[str](), dict[str, Judged]()

    def fit(name: str, *without: str) -> Fitted:
        """A property must tell about the label by itself, and not through the rest of the example."""
        is_property = isinstance(problem.hypotheses.symmetries[name], Property)
        fitted = fits.of(problem.without(*shortcuts, *without), only_properties=is_property)
        if not fitted.spec.only_properties:
            fits.report(fitted)
        return fitted

    def loss(name: str, *without: str) -> float:
        fitted = fit(name, *without)
        return fits.held_out_loss(fitted.outputs, fitted.held)

    for name in reversed(names):
        evidence = evidence_of_fits(fits, name, fit(name, *cleared), fit(name, *cleared, name))
        if evidence.verdict != "depends" and (heeding := fit(name, *cleared)).spec.only_properties:
            whole = evidence_of_fits(fits, name, fits.of(heeding.spec.edges), heeding)
            update = {"unexplained": whole.verdict == "depends"}
            evidence = judged_at(evidence.model_copy(update=update), evidence.tolerance)
        if evidence.verdict == "invariant":
            cleared.append(name)
            conclude(evidence)
        else:
            kept[name] = evidence
    needed = {name: each for name, each in kept.items() if each.verdict == "depends"}
    pairs, unclear = _only_together(loss, needed, cleared), [name for name in kept if name not in needed]
    # Near duplicates may each be unclear, though the label cannot do without them all.
    if cleared and len(unclear) > 1:
        heeding, ignoring = fit(unclear[0], *cleared), fit(unclear[0], *cleared, *unclear)
        needed = (
            kept if evidence_of_fits(fits, unclear[0], heeding, ignoring).verdict == "depends" else needed
        )
    group = _stand_ins(loss, needed, cleared)
    for name in (each for each in names if each in kept):
        others = tuple(each for each in names if each in group and each != name) if name in group else ()
        partners = tuple(each for each in names if (each, name) in pairs or (name, each) in pairs)
        conclude(kept[name].model_copy(update={"stand_ins": others, "only_with": partners}))


def _stand_ins(loss: Callable[..., float], needed: Mapping[str, Judged], cleared: Sequence[str]) -> set[str]:
    """Those that were needed only once others were out, and the cleared ones that make up for them."""
    replaceable = [
        name
        for name, evidence in needed.items()
        if cleared and loss(name, name) - loss(name) < NEXT_TO_NOTHING * evidence.cost
    ]
    if not replaceable:
        return set()
    first, out = replaceable[0], [*replaceable, *cleared]
    lost = loss(first, *out) - loss(first, *cleared)
    makes_up = [
        name
        for name in cleared
        if loss(first, *out) - loss(first, *(each for each in out if each != name)) > NEXT_TO_NOTHING * lost
    ]
    return {*replaceable, *makes_up} if makes_up else set()


def _only_together(
    loss: Callable[..., float], needed: Mapping[str, Judged], cleared: Sequence[str]
) -> list[tuple[str, str]]:
    """Pairs of which, once one is gone, the other is worth next to nothing. Each then costs about as
    much as both."""
    alike = (
        (one.symmetry, other.symmetry, max(one.cost, other.cost))
        for one, other in combinations(needed.values(), 2)
        if min(one.cost, other.cost) > (1 - NEXT_TO_NOTHING) * max(one.cost, other.cost)
    )
    return [
        (one, other)
        for one, other, cost in islice(alike, MOST_PAIRS)
        if loss(one, *cleared, one, other) - loss(one, *cleared) < (1 + NEXT_TO_NOTHING) * cost
    ]
