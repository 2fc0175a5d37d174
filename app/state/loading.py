"""The data of the experiment, read in the background whenever its settings change."""

from functools import partial
from typing import Any

from asymmetry.app.state.jobs import Job, Jobs, Latest
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.failures import LoadError
from asymmetry.engine.data.outline import Outline
from asymmetry.engine.data.spec import DataKind
from asymmetry.engine.errors import InputError
from asymmetry.engine.events import Progress
from asymmetry.engine.experiment import Experiment
from asymmetry.engine.sources import dataset_of


class Loading:
    def __init__(self, jobs: Jobs) -> None:
        self._latest: Latest[Dataset] = Latest(jobs)
        self._kinds: tuple[DataKind, ...] = ()
        self.progress = Progress(text="")

    @property
    def dataset(self) -> Dataset | None:
        """Always that of the present settings."""
        return self._latest.value

    @property
    def error(self) -> BaseException | None:
        return self._latest.error

    @property
    def busy(self) -> bool:
        return self._latest.busy

    @property
    def guesses(self) -> dict[str, Any]:
        return self._understood.guesses if self._understood else {}

    @property
    def outline(self) -> Outline:
        return self._understood.outline if self._understood else Outline()

    @property
    def notes(self) -> tuple[str, ...]:
        return self._understood.notes if self._understood else ()

    @property
    def _understood(self) -> Dataset | LoadError | None:
        return self.dataset or (self.error if isinstance(self.error, LoadError) else None)

    def follow(self, experiment: Experiment) -> None:
        data, kinds = experiment.data, _kinds_of(experiment)
        # The symmetries settle what an ambiguous file holds, but ruling out what it was not changes nothing.
        if not (self.dataset and self.dataset.schema.kind in kinds and set(kinds) <= set(self._kinds)):
            self._kinds = kinds
        key = (data, experiment.seed) if data.generator else (data, self._kinds)
        if key != self._latest.key:
            self.progress = Progress(text="Reading the data")
            self._latest.want(key, partial(self._load, experiment))

    def cancel(self) -> None:
        self._latest.cancel()

    def forget(self) -> None:
        self._latest.forget()

    def _load(self, experiment: Experiment, job: Job) -> Dataset:
        def report(fraction: float, text: str) -> None:
            job.post(partial(setattr, self, "progress", Progress(text=text, fraction=fraction)))

        return dataset_of(experiment, progress=report, cancel=job.token)


def _kinds_of(experiment: Experiment) -> tuple[DataKind, ...]:
    try:
        return experiment.data_kinds()
    except InputError:  # Loading reports it.
        return ()
