"""Everything that one window holds. Widgets read it, call its methods, and refresh when it changes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from asymmetry.app.state.checks import Checked, check
from asymmetry.app.state.consent import Code, Consent
from asymmetry.app.state.document import with_changes
from asymmetry.app.state.jobs import Failure, Job, Jobs, Latest
from asymmetry.app.state.loading import Loading
from asymmetry.app.state.opening import Opened, open_source
from asymmetry.app.state.preview import Preview, make_preview
from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.running import Running
from asymmetry.app.state.torch_import import wait_for_torch
from asymmetry.engine.data.environments import large_enough
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.device import Device, survey
from asymmetry.engine.environments.candidates import needs_candidates, with_candidates
from asymmetry.engine.experiment import Experiment
from asymmetry.engine.experiment_file import validated
from asymmetry.engine.results.hdf5 import write_result
from asymmetry.engine.symmetries.kind import Context, Kind

FIRST_EXAMPLE = "example:pendulum"


class Session:
    """Used from one thread, which calls `poll` regularly to hear from the workers."""

    def __init__(self) -> None:
        self.jobs = Jobs()
        self.document = open_source(FIRST_EXAMPLE).document
        self.loading = Loading(self.jobs)
        self.checks: Latest[Checked] = Latest(self.jobs)
        self.preview: Latest[Preview] = Latest(self.jobs)
        self.record: RunRecord | None = None
        self.consent = Consent()
        self.device = "auto"
        self.devices: list[Device] = []
        self.selected: tuple[int, ...] = ()
        """The positions of the symmetries that are picked for editing and for the preview."""
        self.unfinished: dict[tuple[str, object], str] = {}
        """By step and form: what is wrong with an entry that could not be taken into the experiment."""
        self.failures: list[Failure] = []
        """Waiting to be shown."""
        self.news = ""
        self._running: Running | None = None
        self._opening: Job | None = None
        self._watchers: list[Callable[[], None]] = []

    @property
    def experiment(self) -> Experiment:
        return self.document.experiment

    @property
    def schema(self) -> Schema | None:
        return self.loading.dataset.schema if self.loading.dataset else None

    @property
    def has_environments(self) -> bool:
        """Whether the data has two or more to compare."""
        return self.loading.dataset is not None and len(large_enough(self.loading.dataset)) > 1

    @property
    def searches_columns(self) -> bool:
        """Whether a run would take the table's columns as its candidates."""
        dataset = self.loading.dataset
        return dataset is not None and needs_candidates(self.experiment, dataset)

    @property
    def running(self) -> bool:
        return self.record is not None and self.record.live

    @property
    def stopping(self) -> bool:
        return self.running and self._running is not None and self._running.job.token.cancelled

    @property
    def opening(self) -> bool:
        return self._opening is not None

    @property
    def stale(self) -> bool:
        """The results on show came from other settings than those on show."""
        return self.record is not None and (self.record.asked != self.experiment or bool(self.unfinished))

    @property
    def previewed(self) -> Sequence[str]:
        """The selected symmetries, or all where none is selected."""
        names = self.experiment.names
        return [names[position] for position in self.selected] or names

    def watch(self, watcher: Callable[[], None]) -> None:
        self._watchers.append(watcher)

    def poll(self) -> None:
        if self.jobs.deliver():
            self.changed()

    def changed(self) -> None:
        """Starts the work that the new state calls for, and tells the watchers."""
        symmetries = self.experiment.symmetry
        self.selected = tuple(position for position in self.selected if position < len(symmetries))
        if not self.opening:
            self.loading.follow(self.experiment)
        if self.schema:
            context = Context(self.schema, source_of=self.consent.source_of)
            key = (self.schema, [each.model_dump(exclude={"depends"}) for each in symmetries], self.consent)
            self.checks.want(key, lambda job: check(symmetries, context, job.token))
        else:
            self.checks.forget()
            self.preview.forget()
        for watcher in self._watchers:
            watcher()

    def find_devices(self) -> None:
        def find(job: Job) -> list[Device]:
            wait_for_torch(job.token)
            return survey()

        self.jobs.start(find, self.devices.extend, self._report)

    def open(self, source: str) -> None:
        """What is open stays, unless the new one can be read."""

        def failed(error: BaseException) -> None:
            self._opening = None
            self._report(error)

        if self._opening:
            self._opening.drop()
        self._opening = self.jobs.start(lambda _: open_source(source), self._take, failed)
        self.changed()

    def _take(self, opened: Opened) -> None:
        if self._running:
            self._running.job.drop()
        self.document, self.record = opened.document, opened.record
        self._running = self._opening = None
        self.selected, self.news = (), ""
        self.loading.forget()

    def save(self, path: Path) -> None:
        self.document.save(path)
        self.news = f"Saved the experiment as {path.name}"
        self.changed()

    def export(self, path: Path) -> None:
        record = self.record
        if record is None or (result := record.result) is None:
            return

        def done(_: None) -> None:
            record.unsaved, self.news = False, f"Exported the result to {path.name}"

        self.jobs.start(lambda _: write_result(result, path), done, self._report)

    def edit(self, changes: Mapping[str, Any], section: str = "", typing_in: str = "") -> None:
        """Changes keys of the experiment, or of its table `section`. A mistake raises InputError."""
        if section:
            settings = getattr(self.experiment, section)
            changes = {section: validated(type(settings), with_changes(settings, changes))}
        self.document.edit(changes, typing_in)
        self.changed()

    def add_symmetries(self, new: Sequence[Kind]) -> None:
        before = self.experiment.symmetry
        self.document.edit({"symmetry": (*before, *new)})
        self.select(range(len(before), len(before) + len(new)))

    def list_candidates(self) -> None:
        """Puts the columns into the experiment, where each can be set to yes or no."""
        experiment, dataset = self.experiment, self.loading.dataset

        def done(listed: Experiment) -> None:
            if self.experiment == experiment:
                self.document.edit({"symmetry": listed.symmetry})

        if dataset:
            self.jobs.start(lambda _: with_candidates(experiment, dataset), done, self._report)

    def replace_symmetry(self, position: int, symmetry: Kind, typing_in: str = "") -> None:
        symmetries = list(self.experiment.symmetry)
        symmetries[position] = symmetry
        self.edit({"symmetry": symmetries}, typing_in=typing_in)

    def remove_selected(self) -> None:
        kept = [each for place, each in enumerate(self.experiment.symmetry) if place not in self.selected]
        self.selected = ()
        self.edit({"symmetry": kept})

    def select(self, positions: Iterable[int]) -> None:
        self.selected = tuple(sorted(positions))
        self.changed()

    def undo(self) -> None:
        self.document.undo()
        self.changed()

    def redo(self) -> None:
        self.document.redo()
        self.changed()

    def agree_to(self, code: Code) -> None:
        self.consent = self.consent.including(code)
        self.changed()

    def check_again(self) -> None:
        """For when a Python file has changed."""
        self.checks.forget()
        self.preview.forget()
        self.changed()

    def reload(self) -> None:
        self.loading.forget()
        self.changed()

    def cancel_loading(self) -> None:
        self.loading.cancel()
        self.changed()

    def want_preview(self, seed: int) -> None:
        dataset, checked = self.loading.dataset, self.checks.value
        if dataset is None or checked is None:
            self.preview.forget()
            return
        names = [name for name in self.previewed if name in checked.bound]
        self.preview.want(
            (id(dataset), self.checks.key, names, seed),
            lambda job: make_preview(dataset, checked.bound, names, seed, job.token),
        )

    def run(self, code: Sequence[Code] = ()) -> None:
        """`code` is that of the experiment's Python files, all of which the user must have agreed to."""
        if self.running:
            return
        agreed = code if self.consent.agreed.issuperset(code) else ()
        self.record, self.news = RunRecord(self.experiment), ""
        self._running = Running(
            self.jobs, self.record, self.loading.dataset, self.device, agreed, self.failures.append
        )
        self.changed()

    def stop(self) -> None:
        if self._running:
            self._running.job.token.cancel()
            self.changed()

    def judge_at(self, tolerance: float | None) -> None:
        if self.record:
            self.record.judge_at(tolerance)
            self.changed()

    def adopt_tolerance(self) -> None:
        if self.record and self.record.shown:
            self.edit({"tolerance": self.record.shown.experiment.search.tolerance}, "search")

    def restore_settings_of_run(self) -> None:
        if self.record:
            self.edit(dict(self.record.asked))

    def close(self) -> None:
        self._watchers.clear()
        self.jobs.drop_all()

    def _report(self, error: BaseException) -> None:
        self.failures.append(Failure.of(error))
