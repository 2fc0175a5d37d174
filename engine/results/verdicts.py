"""A result's verdicts, as what each symmetry does to the label of each class."""

from collections.abc import Mapping
from dataclasses import replace

from asymmetry.engine.audit.expectation import Expectation, expectation
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.events import Judged, Started
from asymmetry.engine.stats.evidence import Verdict, is_unopposed
from asymmetry.engine.symmetries.symmetry import Transformations


def has_verdicts(result: Result) -> bool:
    finished = result.finished
    return bool(
        finished
        and result.started
        and result.experiment.symmetry
        and not (finished.stopped or finished.method)
    )


def require_verdicts(result: Result) -> Started:
    if not (has_verdicts(result) and result.started):
        raise InputError(
            f"{result.path or 'The result'} holds no verdicts. Run an experiment that searches symmetries "
            "to its end."
        )
    return result.started


def expectations(result: Result, symmetries: Mapping[str, Transformations]) -> dict[str, Expectation]:
    classes, finished = require_verdicts(result).data.classes, result.finished
    assert finished
    evidence = {each.symmetry: each for each in result.all(Judged)}

    supposed = {name for name, each in evidence.items() if is_unopposed(each) and name not in result.assumed}

    def verdict_on(name: str) -> Verdict:
        return (
            "invariant"
            if name in finished.invariant
            else "depends"
            if name in finished.depends
            else "unclear"
        )

    return {
        name: replace(
            expectation(verdict_on(name), evidence.get(name), symmetries.get(name), classes),
            unseen=name in supposed,
        )
        for name in result.experiment.names
    }
