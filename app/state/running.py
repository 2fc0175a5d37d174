"""One run of the engine on a worker thread, feeding a record."""

from collections.abc import Callable, Sequence
from functools import partial

from asymmetry.app.state.consent import Code
from asymmetry.app.state.jobs import Failure, Job, Jobs
from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.torch_import import wait_for_torch
from asymmetry.engine.cancel import Cancelled
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.events import Started
from asymmetry.engine.results.result import Result


class Running:
    def __init__(
        self,
        jobs: Jobs,
        record: RunRecord,
        dataset: Dataset | None,
        device: str,
        agreed_code: Sequence[Code],
        report: Callable[[Failure], None],
    ) -> None:
        self._record, self._report = record, report
        self._result: Result | None = None
        self.job = jobs.start(partial(self._work, dataset, device, agreed_code), record.end, self._failed)

    def _work(self, dataset: Dataset | None, device: str, agreed_code: Sequence[Code], job: Job) -> Result:
        wait_for_torch(job.token)
        from asymmetry.engine.run import Run

        experiment = self._record.experiment
        run = Run(experiment, device=device, allow_code=bool(agreed_code), cancel=job.token, dataset=dataset)
        # The run keeps to these texts, even if a file has changed since the user read it.
        run.result.code.update({code.file.as_posix(): code.text for code in agreed_code})
        self._result = run.result
        for event in run:
            if isinstance(event, Started):
                job.post(partial(setattr, self._record, "experiment", run.result.experiment))
            job.post(partial(self._record.add, event))
        return run.result

    def _failed(self, error: BaseException) -> None:
        if isinstance(error, Cancelled):  # Stopped while torch was still being imported.
            self._record.end(None)
            return
        failure = Failure.of(error)
        self._record.end(self._result, failure.message)
        self._report(failure)
