"""One run: its events recorded, and saved as they come."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from asymmetry.engine.core.cancel import Cancelled, CancelToken
from asymmetry.engine.core.device import alone_on
from asymmetry.engine.core.memory import explaining_lack_of_memory
from asymmetry.engine.core.stepping import stepped
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.learners.heads.recipe import description_of
from asymmetry.engine.results.autosave import Autosave
from asymmetry.engine.results.result import Result
from asymmetry.engine.runs.pipeline import conduct
from asymmetry.engine.runs.preparation import Preparation
from asymmetry.engine.spec.backbones import backbone_name
from asymmetry.engine.spec.events import (
    Compared,
    Event,
    Finished,
    FitStarted,
    HypothesisScored,
    Judged,
    Point,
    Tell,
)
from asymmetry.engine.spec.experiment import Experiment


class Run:
    """Iterate over it to do the work and watch the events, or call `finish`. `result` grows as it goes.

    It saves itself to the runs folder, or to `out`, unless `save` is off. `dataset` spares reading data that
    is already loaded. `resume` is the result of an earlier run of the experiment that was cut short.
    """

    def __init__(
        self,
        experiment: Experiment,
        *,
        out: Path | str | None = None,
        device: str = "auto",
        allow_code: bool = False,
        cancel: CancelToken | None = None,
        dataset: Dataset | None = None,
        resume: Result | None = None,
        save: bool = True,
    ) -> None:
        self.result, self._earlier = Result.planned(experiment), resume or Result.planned(experiment)
        if resume:
            self.result = replace(self.result, created=resume.created, title=resume.title, note=resume.note)
            self.result.snapshots, self.result.code = dict(resume.snapshots), dict(resume.code)
        self._out = None if out is None else Path(out)
        self._device, self._cancel = device, cancel or CancelToken()
        self._preparation = Preparation(
            self.result, self._earlier, dataset, device, allow_code, self._cancel, self._tell
        )
        self._saves, self._has_scored = save, False
        self._autosave: Autosave | None = None
        self._steps: Iterator[Event] | None = None
        self._progress: Tell = lambda _: None

    def __iter__(self) -> Iterator[Event]:
        self._steps = self._steps or stepped(self._work)
        return self._steps

    def finish(self, progress: Tell = lambda _: None) -> Result:
        """`progress` is told each event."""
        if self._steps is None:
            self._steps = iter(())
            self._work(progress)
        for event in self._steps:
            progress(event)
        return self.result

    def _work(self, progress: Tell) -> None:
        self._progress, began, fields = progress, time.perf_counter(), dict[str, Any]()
        if self._saves:
            self._autosave = Autosave(self.result.experiment.name, self._out, self._earlier.path)
        try:
            with alone_on(self._device, self._cancel), explaining_lack_of_memory():
                conduct(self._preparation, self.result, fields)
        except Cancelled:
            fields["stopped"] = True
            if not self._has_caught_up():  # The earlier run had got further.
                self.result = replace(self._earlier, events=self._earlier_work())
        except Exception:
            if self._autosave and self.result.path:
                self._autosave.checkpoint(self.result, goes_on=False)
            raise
        seconds = (
            time.perf_counter() - began + (self._earlier.finished.seconds if self._earlier.finished else 0)
        )
        finished = outcome_of(self.result, seconds, self._preparation.lacking, fields)
        self.result.events.append(finished)
        try:
            if self._autosave:
                self._autosave.finish(self.result)
        finally:  # A result that could not be saved can still be shown and exported.
            progress(finished)

    def _tell(self, event: Event) -> None:
        if event.saved:
            self.result.events.append(event)
        if isinstance(event, FitStarted):
            self._forget_other_fits(event)
        if self._autosave and isinstance(event, HypothesisScored | Judged | Compared | Point) and event.saved:
            is_first = not (self._has_scored or isinstance(event, Point))
            if (is_first or self._autosave.is_due()) and self._has_caught_up():
                self._has_scored = self._has_scored or is_first
                self._autosave.checkpoint(self.result)
        self._progress(event)
        self._cancel.check()

    def _forget_other_fits(self, started: FitStarted) -> None:
        """On another device a search may take another turn. From there on, a number names another fit."""
        so_far, earlier = (_steady(each.all(FitStarted)) for each in (self.result, self._earlier))
        if so_far != earlier[: len(so_far)]:
            self.result.snapshots.pop(started.fit, None)

    def _earlier_work(self) -> list[Event]:
        return [each for each in self._earlier.events if not isinstance(each, Finished)]

    def _has_caught_up(self) -> bool:
        return len(_steady(self.result.events)) >= len(_steady(self._earlier_work()))


def _steady(events: Sequence[Event]) -> list[Event]:
    """Without a blend's points and the tests of symmetries and models, of which a slower run tells more."""
    paced = {each.fit for each in events if isinstance(each, FitStarted) and each.counts_examples}
    return [
        each
        for each in events
        if not (isinstance(each, Point) and each.fit in paced)
        and not (isinstance(each, FitStarted) and (each.is_test or each.role == "check"))
    ]


def outcome_of(result: Result, seconds: float, lacking: str, fields: Mapping[str, Any]) -> Finished:
    """The verdicts so far, and what the result's model does about them."""
    experiment, model, started = result.experiment, result.model, result.started
    learner = description_of(model, backbone_name(experiment, started.data)) if model and started else ""
    names, evidence = experiment.names, result.all(Judged)
    known = {"learner": learner, "lacking": lacking, "seconds": round(seconds, 2), **fields}
    if model is None or "method" in fields:
        return Finished(unclear=names, **known)
    verdicts = {name: "depends" if name in model.edges else "invariant" for name in names}
    if experiment.search.score == "evidence":
        verdicts |= {name: "unclear" for name in names if name not in result.assumed}
    verdicts |= {each.symmetry: each.verdict for each in evidence}
    return Finished(
        depends=tuple(name for name in names if verdicts[name] == "depends"),
        invariant=tuple(name for name in names if verdicts[name] == "invariant"),
        unclear=tuple(name for name in names if verdicts[name] == "unclear"),
        ignored=tuple(name for name in names if name not in model.edges),
        hedged=model.hedged,
        shortcuts=tuple(each.symmetry for each in evidence if each.shortcut),
        sampled=model.join.sampled,
        **known,
    )
