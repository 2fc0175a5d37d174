"""One audit of the user's own model, in the background, and its mending."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from asymmetry.app.state.jobs import Failure, Job, Jobs
from asymmetry.app.state.session import Session
from asymmetry.app.state.torch_import import wait_for_torch
from asymmetry.engine.frontend.audits import AuditSettings, Autosave, has_verdicts
from asymmetry.engine.frontend.data import Dataset
from asymmetry.engine.frontend.events import Progress
from asymmetry.engine.frontend.experiments import Experiment
from asymmetry.engine.frontend.results import Result, history

if TYPE_CHECKING:
    from asymmetry.engine.frontend.work import Auditor, MendedModel


def verdicts_on_show(session: Session) -> Experiment | Result | None:
    """What an audit can go by: the result of these settings and this data, or the user's own yes and no."""
    result = session.record.shown if session.record and not session.stale else None
    if result and has_verdicts(result) and session.data_of_run:
        return result
    symmetries = session.experiment.symmetry
    return session.experiment if symmetries and all(each.depends != "auto" for each in symmetries) else None


class Auditing:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._job: Job | None = None
        self._auditor: Auditor | None = None
        self.progress = Progress(text="Starting")
        self.result: Result | None = None
        self.mended: MendedModel | None = None
        self.failure: Failure | None = None

    @property
    def busy(self) -> bool:
        return self._job is not None

    def audit(
        self,
        model: str,
        source: Experiment | Result,
        dataset: Dataset,
        settings: AuditSettings,
        device: str,
        *,
        allow_code: bool,
    ) -> None:
        if isinstance(source, Result):
            source = replace(source, experiment=source.experiment.model_copy(update={"audit": settings}))
        else:
            source = source.model_copy(update={"audit": settings})

        def work(job: Job) -> None:
            from asymmetry.engine.frontend.work import Auditor

            auditor = Auditor(
                model, source, dataset, {}, device, allow_code, job.token, partial(self._tell, job)
            )
            result = auditor.result
            try:
                Autosave("audit", None).finish(result)
            finally:  # One that could not be saved can still be shown and exported.
                job.post(lambda: vars(self).update(_auditor=auditor, result=result))

        self.result = self.mended = self._auditor = None
        self._start(work)

    def mend(self) -> None:
        def work(auditor: Auditor, job: Job) -> None:
            auditor.cancel, auditor.progress = job.token, partial(self._tell, job)
            mended = auditor.mend()
            result = replace(auditor.with_mending(mended))
            job.post(lambda: vars(self).update(mended=mended, result=result))
            if result.path:
                history.annotate(result.path, audit=result.audit)

        if self._auditor:
            self._start(partial(work, self._auditor))

    def stop(self) -> None:
        if self._job:
            self._job.drop()
        self._job = None

    def _start(self, work: Callable[[Job], None]) -> None:
        def with_torch(job: Job) -> None:
            wait_for_torch(job.token)
            work(job)

        self.stop()
        self.failure, self.progress = None, Progress(text="Starting")
        self._job = self._jobs.start(with_torch, self._ended, self._ended)

    def _ended(self, error: BaseException | None) -> None:
        self._job, self.failure = None, Failure.of(error) if error else None

    def _tell(self, job: Job, progress: Progress) -> None:
        job.post(partial(setattr, self, "progress", progress))
