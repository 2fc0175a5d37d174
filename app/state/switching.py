"""The model of the result on show, fitted again to heed or to ignore a symmetry."""

from collections.abc import Callable
from functools import partial

from asymmetry.app.state.jobs import Job, Jobs
from asymmetry.app.state.torch_import import wait_for_torch
from asymmetry.engine.frontend.data import Dataset
from asymmetry.engine.frontend.events import Event, Progress
from asymmetry.engine.frontend.results import Result


class Switching:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._job: Job | None = None
        self._made: list[Result] = []
        """The results of one search, so that switching back fits nothing."""
        self.symmetry, self.progress = "", Progress(text="")
        self.error: BaseException | None = None

    @property
    def busy(self) -> bool:
        return self._job is not None

    def follow(self, result: Result | None) -> None:
        if not any(each is result for each in self._made):
            self.cancel()
            self._made, self.error = [result] if result else [], None

    def cancel(self) -> None:
        if self._job:
            self._job.drop()
        self._job = None

    def start(
        self,
        result: Result,
        symmetry: str,
        heed: bool,
        dataset: Dataset | None,
        device: str,
        allow_code: bool,
        show: Callable[[Result], None],
    ) -> None:
        def work(job: Job) -> Result:
            wait_for_torch(job.token)
            from asymmetry.engine.frontend.work import switched

            def tell(event: Event) -> None:
                if isinstance(event, Progress):
                    job.post(partial(setattr, self, "progress", event))

            return switched(
                result,
                symmetry,
                heed=heed,
                dataset=dataset,
                device=device,
                allow_code=allow_code,
                cancel=job.token,
                progress=tell,
            )

        def done(made: Result) -> None:
            self._job = None
            self._made.append(made)
            show(made)

        def failed(error: BaseException) -> None:
            self._job, self.error = None, error

        self.cancel()
        self.symmetry, self.progress, self.error = symmetry, Progress(text="Starting"), None
        assert result.model is not None
        edges = set(result.model.edges) - {symmetry} | ({symmetry} if heed else set())
        wanted = edges, set(result.model.hedged) - {symmetry}
        if known := next(
            (
                each
                for each in self._made
                if each.model and (set(each.model.edges), set(each.model.hedged)) == wanted
            ),
            None,
        ):
            show(known)
        else:
            self._job = self._jobs.start(work, done, failed)
