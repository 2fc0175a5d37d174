"""The verdict rules by name. A result records the one that judged it, so a changed rule takes a new name."""

from typing import Protocol

from asymmetry.engine.stats import contradiction, held_out_cost
from asymmetry.engine.stats.evidence import AnyEvidence, Evidence


class Rule(Protocol):
    """What stored evidence is asked, long after its run."""

    def judged_again(self, evidence: AnyEvidence, factor: float = 1.0) -> AnyEvidence: ...

    def tolerated(self, evidence: Evidence) -> float: ...

    def times_the_examples(self, evidence: Evidence) -> float | None: ...


HELD_OUT_COST, CONTRADICTION = "held-out-cost", "contradiction"
RULES: dict[str, Rule] = {HELD_OUT_COST: held_out_cost, CONTRADICTION: contradiction}
CURRENT_RULE = CONTRADICTION
