"""An experiment's verdicts alone, without the model that a run goes on to fit."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.device import alone_on
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.memory import explaining_lack_of_memory
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.fingerprint import fingerprint
from asymmetry.engine.results.result import Result
from asymmetry.engine.results.verdicts import require_verdicts
from asymmetry.engine.runs.preparation import Preparation
from asymmetry.engine.runs.race import chosen_learner
from asymmetry.engine.search.published import published_search
from asymmetry.engine.search.verdicts import verdicts_by_evidence
from asymmetry.engine.spec.events import Edges, Event, Finished, Judged, Progress, Started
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
    result = Result.planned(experiment)

    def tell(event: Event) -> None:
        if isinstance(event, Progress):
            progress(event)
        elif isinstance(event, Started | Judged):
            result.events.append(event)

    earlier, cancel = Result.planned(experiment), cancel or CancelToken()
    preparation = Preparation(result, earlier, dataset, device, allow_code, cancel, tell)
    with alone_on(device, cancel), explaining_lack_of_memory():
        problem = preparation.problem()
        if not problem.searches:
            raise InputError(
                "The experiment searches none of its symmetries. Set search = true under [environments]."
            )
        if experiment.search.score == "published":
            return _concluded(result, result.events, published_search(problem, lambda _: None).current)
        found = verdicts_by_evidence(chosen_learner(problem, partial(preparation.fetch, problem)))
    result.exhibits = found.exhibits
    cleared = (name for name, each in found.evidence.items() if each.verdict == "invariant")
    return _concluded(result, result.events, problem.without(*cleared))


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
