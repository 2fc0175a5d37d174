"""Puts a run's models into its result."""

from collections.abc import Callable

from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.results.result import Result
from asymmetry.engine.runs.final import Final


class Keeper:
    def __init__(self, result: Result) -> None:
        self.result = result
        self.leader: Callable[[], InvariantModel] | None = None
        """Makes the model of the best hypothesis so far, where that is not yet in the result."""

    def with_leader(self) -> Result:
        if self.leader:
            self.keep(self.leader())
        return self.result

    def keep(self, model: InvariantModel) -> None:
        self.leader = None
        self.result.model, self.result.weights = model.hypothesis.spec, model.arrays()

    def keep_beside(self, ours: Final, plain: Final | None) -> None:
        if plain and plain is not ours:
            self.result.baseline, self.result.baseline_weights = (
                plain.model.hypothesis.spec,
                plain.model.arrays(),
            )
        self.result.twins = {
            role: each.twin.classifier.arrays()
            for role, each in (("model", ours), ("baseline", None if plain is ours else plain))
            if each and each.twin is not each.model
        }
