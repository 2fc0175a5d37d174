"""The rule "held-out-cost": a verdict from the held-out loss that ignoring a symmetry adds.

Result files of formats 1 to 4 are judged by it for good, so `verdict_on` and its constants must never change.
"""

from asymmetry.engine.stats.evidence import AnyEvidence, Evidence, Verdict

CLEARLY_ABOVE_ZERO, SHARE_OF_COST, MARGIN = 0.1, 0.06, 2.0


def verdict_on(evidence: Evidence) -> Verdict:
    if evidence.shortcut:
        return "invariant"
    if not evidence.learnt:
        return "unclear"
    is_real = evidence.low > _floor(evidence)
    if (is_real and evidence.cost > evidence.tolerance) or any(
        each.low > each.tolerance for each in evidence.affected
    ):
        return "depends"
    return "invariant" if evidence.high < _ceiling(evidence) else "unclear"


def _floor(evidence: Evidence) -> float:
    """What the lower end must clear. On little data, the share of the cost asks for 99.5% confidence."""
    return max(CLEARLY_ABOVE_ZERO * evidence.tolerance, SHARE_OF_COST * evidence.cost)


def _ceiling(evidence: Evidence) -> float:
    """A network finds only part of a weak dependence, so a real cost near the tolerance may lie above it."""
    return evidence.tolerance * (1 if evidence.low > 0 else MARGIN)


def tolerated(evidence: Evidence) -> float:
    return evidence.tolerance


def judged_again(evidence: AnyEvidence, factor: float = 1.0) -> AnyEvidence:
    """The same evidence under `factor` times the tolerance."""
    affected = tuple(
        each.model_copy(update={"tolerance": factor * each.tolerance}) for each in evidence.affected
    )
    moved = evidence.model_copy(update={"tolerance": factor * evidence.tolerance, "affected": affected})
    return moved.model_copy(update={"verdict": verdict_on(moved)})


def times_the_examples(evidence: Evidence) -> float | None:
    """How many times the examples would settle an unclear verdict if the cost stayed as it is. None where
    no likely number would."""
    cost = max(evidence.cost, 0.0)
    if cost > evidence.tolerance:
        needed = ((cost - evidence.low) / (cost - _floor(evidence))) ** 2
    else:
        # The orbit model's bound on a small cost shrinks with the examples, and a paired one with their root.
        power = 2 if evidence.occurrence is None else 1
        needed = ((evidence.high - cost) / max(_ceiling(evidence) - cost, 1e-12)) ** power
    return max(2.0, needed) if needed <= 100 else None
