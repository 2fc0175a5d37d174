"""An experiment's verdicts alone, without the model that a run goes on to fit."""

from collections.abc import Callable
from dataclasses import replace

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.fingerprint import fingerprint
from asymmetry.engine.results.result import Result
from asymmetry.engine.results.verdicts import require_verdicts
from asymmetry.engine.runs.run import Run
from asymmetry.engine.spec.events import Edges, Event, Finished, FitStarted, Judged, Progress, Started
from asymmetry.engine.spec.experiment import Experiment


def verdicts_of(
    experiment: Experiment,
    dataset: Dataset,
    *,
    device: str = "auto",
    allow_code: bool = False,
    cancel: CancelToken | None = None,
    progress: Callable[[Progress], None] = lambda _: None,
) -> Result:
    """Nothing is searched where the user has set every symmetry to yes or no."""
    if all(each.depends != "auto" for each in experiment.symmetry):
        started = Started(
            data=dataset.schema,
            fingerprint=fingerprint(dataset.train),
            train_examples=len(dataset.train),
            validation_examples=0,
            test_examples=len(dataset.test or ()),
            device="cpu",
            notes=dataset.notes,
        )
        edges = tuple(each.name for each in experiment.symmetry if each.depends == "yes")
        return _concluded(Result.planned(experiment), [started], edges)
    cancel = cancel or CancelToken()
    run = Run(experiment, dataset=dataset, device=device, allow_code=allow_code, cancel=cancel, save=False)
    for event in run:
        cancel.check()
        if isinstance(event, Progress):
            progress(event)
        elif isinstance(event, FitStarted) and event.role == "final":
            return _concluded(run.result, [*run.result.all(Started), *run.result.all(Judged)], event.edges)
    raise InputError(
        "The experiment searches none of its symmetries. Set search = true under [environments]."
    )


def verdicts_in(result: Result) -> Result:
    """Those of a finished run, or of an earlier audit."""
    started, finished = require_verdicts(result), result.finished
    assert finished
    verdicts = Finished(
        seconds=0, **finished.model_dump(include={"depends", "invariant", "unclear", "ignored", "shortcuts"})
    )
    return _holding(result, [started, *result.all(Judged), verdicts])


def _concluded(result: Result, events: list[Event], edges: Edges) -> Result:
    judged = [each for each in events if isinstance(each, Judged)]
    unclear = tuple(each.symmetry for each in judged if each.verdict == "unclear")
    finished = Finished(
        depends=tuple(name for name in edges if name not in unclear),
        invariant=tuple(name for name in result.experiment.names if name not in (*edges, *unclear)),
        unclear=unclear,
        ignored=tuple(name for name in result.experiment.names if name not in edges),
        shortcuts=tuple(each.symmetry for each in judged if each.shortcut),
        seconds=0,
    )
    return _holding(result, [*events, finished])


def _holding(result: Result, events: list[Event]) -> Result:
    return replace(
        Result.planned(result.experiment),
        events=events,
        code=dict(result.code),
        exhibits=result.exhibits,
        rule=result.rule,
    )
