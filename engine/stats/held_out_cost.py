"""The rule "held-out-cost": a verdict from the held-out loss that ignoring a symmetry adds.

Result files of formats 1 to 4 are judged by it for good, so `verdict_on` and its constants must never change.
"""

from asymmetry.engine.stats.evidence import AnyEvidence, Evidence, Verdict

ALL_THERE, ONE_CLASS = 0.1, 5.0
ABSENT, ABSENT_PER_NAT = 3.0, 14.0
CLEARLY_ABOVE_ZERO, SHARE_OF_COST, MARGIN = 0.1, 0.06, 2.0
HIDDEN_EXAMPLES = 2.0
MOSTLY_THERE, MODEST_COST = 0.8, 0.25


def tolerance_for(setting: float, occurrence: float | None, loss: float, *, one_class: bool = False) -> float:
    """Where the variation is all there, any real cost contradicts the invariance. Where it is absent, the
    data cannot object, and a cost mostly means that the network has more to learn: the more, the higher
    its `loss` with the edge. Without an occurrence, two fits were compared, and luck has its part."""
    if occurrence is None:
        return setting * (2 * ONE_CLASS if one_class else 1)
    difficulty = (1 - occurrence) * (ABSENT + ABSENT_PER_NAT * loss)
    return setting * (ONE_CLASS + 2 * difficulty if one_class else ALL_THERE + difficulty)


def hidden_cost(loss: float, examples: int) -> float:
    """How much of the unexplained loss may be a dependence that so few examples could not teach."""
    return HIDDEN_EXAMPLES * loss / examples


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


def has_edge(evidence: Evidence) -> bool:
    """For an unclear symmetry, the model follows the cost as it was measured."""
    if evidence.verdict == "unclear":
        return evidence.cost > evidence.tolerance
    return evidence.verdict == "depends"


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


def is_mostly_there(evidence: Evidence) -> bool:
    """Whether the data shows nearly all of the variation."""
    return evidence.occurrence is not None and evidence.occurrence > MOSTLY_THERE


def may_be_half_learnt(evidence: Evidence) -> bool:
    """A model that shares its steps among symmetries can miss that a variation is absent. It then takes its
    own trouble with the strange views for a modest dependence."""
    if evidence.verdict == "unclear":
        return evidence.learnt and evidence.low > 0 and not is_mostly_there(evidence)
    return evidence.verdict == "depends" and evidence.cost < MODEST_COST
