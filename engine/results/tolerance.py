"""A result's verdicts under another tolerance, from the evidence that it has stored."""

from dataclasses import replace

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.events import Event, Finished, Judged
from asymmetry.engine.spec.experiment import SearchSettings
from asymmetry.engine.spec.experiment_file import validated
from asymmetry.engine.stats.evidence import RULE, judged_at


def can_be_judged_again(result: Result) -> bool:
    return result.rule == RULE


def with_tolerance(result: Result, tolerance: float) -> Result:
    """A copy with new verdicts. Nothing is trained, so its model, scores and accuracy are the run's."""
    settings = result.experiment.search
    validated(SearchSettings, {"tolerance": tolerance})
    if not result.all(Judged):
        raise InputError(
            f"{result.path or 'The result'} holds no evidence that a tolerance could apply to. Run it to "
            'the end with score = "evidence", and a symmetry on auto.'
        )
    if tolerance == settings.tolerance:
        return result
    if not can_be_judged_again(result):
        raise InputError(
            f"{result.path or 'The result'} was judged by an earlier test, whose evidence fits no other "
            "tolerance. Run it again with the tolerance that you want."
        )
    evidence = {each.symmetry: judged_at(each, tolerance) for each in result.all(Judged)}

    def again(event: Event) -> Event:
        if isinstance(event, Judged):
            return evidence[event.symmetry]
        if not isinstance(event, Finished):
            return event
        verdicts = {
            name: "unclear" if name in event.unclear else "invariant" if name in event.ignored else "depends"
            for name in result.experiment.names
        }
        verdicts |= {name: each.verdict for name, each in evidence.items()}
        return event.model_copy(
            update={
                verdict: tuple(name for name in verdicts if verdicts[name] == verdict)
                for verdict in ("depends", "invariant", "unclear")
            }
        )

    search = settings.model_copy(update={"tolerance": tolerance})
    experiment = result.experiment.model_copy(update={"search": search})
    return replace(result, experiment=experiment, events=[again(event) for event in result.events])
