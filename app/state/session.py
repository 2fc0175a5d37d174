"""Everything that one window holds. Widgets read it, call its methods, and refresh when it changes."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from asymmetry.app.state.checks import Checked, check
from asymmetry.app.state.consent import Code, Consent
from asymmetry.app.state.discovering import Discovering
from asymmetry.app.state.downloads import Downloads
from asymmetry.app.state.drafts import Draft, Drafts
from asymmetry.app.state.editor import Editor
from asymmetry.app.state.jobs import Failure, Job, Jobs, Latest
from asymmetry.app.state.loading import Loading
from asymmetry.app.state.opening import Opened, open_source
from asymmetry.app.state.past import Past
from asymmetry.app.state.preferences import remember
from asymmetry.app.state.queue import Queue
from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.running import Order, Running
from asymmetry.app.state.scoring import Scoring
from asymmetry.app.state.stressing import Stressing
from asymmetry.app.state.switching import Switching
from asymmetry.app.state.torch_import import wait_for_torch
from asymmetry.engine.frontend.data import Dataset, Schema, located
from asymmetry.engine.frontend.experiments import (
    EXAMPLE_PREFIX,
    Backbone,
    Context,
    Discovery,
    Experiment,
    Kind,
    Preview,
    make_preview,
    wants_candidates,
    with_candidates,
)
from asymmetry.engine.frontend.report import paths_in, require_no_input
from asymmetry.engine.frontend.results import Result, is_in_history, why_not_switchable
from asymmetry.engine.frontend.system import Device, InputError, survey

FIRST_EXAMPLE = "example:pendulum"
NEEDS_DATA = "Another model needs the data of this run. Open it under Data."


class Session(Editor):
    """Used from one thread, which calls `poll` regularly to hear from the workers."""

    def __init__(self) -> None:
        super().__init__(open_source(FIRST_EXAMPLE).document)
        self.jobs = Jobs()
        self.loading = Loading(self.jobs)
        self.checks: Latest[Checked] = Latest(self.jobs)
        self.preview: Latest[Preview] = Latest(self.jobs)
        self.record: RunRecord | None = None
        self.consent, self.downloads = Consent(), Downloads()
        self.device = "auto"
        self.devices: list[Device] = []
        self.failures: list[Failure] = []
        """Waiting to be shown."""
        self.news = ""
        self.folder = Path.cwd() if sys.stdin and sys.stdin.isatty() else Path.home()
        """Where the next dialog starts. A program that was started by its icon has no folder of its own."""
        self.queue, self.past = Queue(self.jobs, self.failures.append), Past(self.jobs, self._report)
        self.stressing, self.drafts = Stressing(self.jobs), Drafts()
        self.scoring, self.switching = Scoring(self.jobs), Switching(self.jobs, self._report)
        self.discovering = Discovering(self.jobs, self._report)
        self._running: Running | None = None
        self._opening: Job | None = None
        self._watchers: list[Callable[[], None]] = []

    @property
    def schema(self) -> Schema | None:
        return self.loading.dataset.schema if self.loading.dataset else None

    @property
    def has_environments(self) -> bool:
        return self.loading.has_environments

    @property
    def searches_columns(self) -> bool:
        """Whether a run would take the table's columns as its candidates."""
        return (
            self.schema is not None
            and self.has_environments
            and wants_candidates(self.experiment, self.schema)
        )

    @property
    def searches(self) -> bool:
        return self.searches_columns or self.experiment.searches(has_environments=self.has_environments)

    @property
    def running(self) -> bool:
        return self.record is not None and self.record.live

    @property
    def at_work(self) -> Running | None:
        """The run on show, or else that of the queue."""
        return self._running if self.running else self.queue.current

    @property
    def stopping(self) -> bool:
        return self.at_work is not None and self.at_work.job.token.cancelled

    @property
    def opening(self) -> bool:
        return self._opening is not None

    @property
    def stale(self) -> bool:
        """The results on show came from other settings than those on show."""
        return self.record is not None and (self.record.asked != self.experiment or bool(self.unfinished))

    @property
    def resumable(self) -> bool:
        result = self.record.result if self.record else None
        has_data = not (self.loading.missing or self.data_has_changed)
        return bool(result and result.resumable and has_data and any(each.started for each in result.runs))

    @property
    def data_of_run(self) -> Dataset | None:
        """The data that is loaded, if it is that which the results on show came from."""
        started = self.record.started if self.record else None
        return self.loading.dataset if started and started.fingerprint == self.loading.fingerprint else None

    @property
    def data_has_changed(self) -> bool:
        record = self.record
        if not (record and record.started and record.experiment.data.path and self.loading.dataset):
            return False
        is_resized = (
            record.started.data.modality.has_pixels
            and record.experiment.reads_for_network != self.experiment.reads_for_network
        )
        return record.asked.data == self.experiment.data and not is_resized and self.data_of_run is None

    @property
    def obstacle_to_switch(self) -> str:
        """Why the model on show cannot be switched now."""
        result = self.record.result if self.record else None
        if result is None or self.switching.busy:
            return "Wait until the model has been fitted."
        return why_not_switchable(result) or NEEDS_DATA * (self.data_of_run is None and not self.loading.held)

    def watch(self, watcher: Callable[[], None]) -> None:
        self._watchers.append(watcher)

    def poll(self) -> None:
        try:
            self.drafts.follow(self.document)
        except InputError as error:
            self.news = f"Your edits would not survive a crash. {error}"
            self.changed()
        if self.jobs.deliver():
            self.changed()

    def changed(self) -> None:
        """Starts the work that the new state calls for, and tells the watchers."""
        symmetries = self.experiment.symmetry
        if self.queue.advance(may_start=not self.running) and self.past.listed:
            self.past.list_again()
        if not self.opening:
            self.loading.follow(self.experiment)
        if self.schema:
            context = Context(self.schema, source_of=self.consent.source_of)
            key = (self.schema, [each.model_dump(exclude={"depends"}) for each in symmetries], self.consent)
            self.checks.want(key, lambda job: check(symmetries, context, job.token))
        else:
            self.checks.forget()
            self.preview.forget()
        self.discovering.follow(self.loading.dataset)
        result = self.record.result if self.record else None
        self.scoring.follow(self.record, self.device, result is not None and self.consent.covers(result))
        self.switching.follow(result)
        for watcher in self._watchers:
            watcher()

    def find_devices(self) -> None:
        def find(job: Job) -> list[Device]:
            wait_for_torch(job.token)
            return survey()

        self.jobs.start(find, self.devices.extend, self._report)

    def open(self, source: str) -> None:
        """What is open stays, unless the new one can be read."""

        def done(opened: Opened) -> None:
            path = Path(source).expanduser().absolute()
            if not (source.startswith(EXAMPLE_PREFIX) or is_in_history(path)):
                self._met(path)
            self.take(opened)

        def failed(error: BaseException) -> None:
            self._opening = None
            self._report(error)

        if self._opening:
            self._opening.drop()
        self._opening = self.jobs.start(lambda _: open_source(source), done, failed)
        self.changed()

    def take(self, opened: Opened, news: str = "") -> None:
        if self._running:
            self._running.job.drop()
        self.document, self.record = opened.document, opened.record
        self._running = self._opening = None
        self.news = news
        self.loading.forget(hold=self.experiment.data.path if opened.is_foreign else None)
        self.changed()

    def restore(self, draft: Draft) -> None:
        self.drafts.adopt(draft)
        self.take(Opened(draft.document), "Your unsaved edits are back.")

    def locate(self, path: Path) -> None:
        """A new place is no new setting, so the results stay those of the experiment."""
        if self.record:
            self.record.asked = located(self.record.asked, path)
        self.loading.forget()
        self.edit({"data": located(self.experiment, path).data})

    def save(self, path: Path) -> None:
        self.document.save(path)
        self._met(path)
        self.news = f"Saved the experiment as {path.name}"
        self.changed()

    def write(self, noun: str, path: Path, work: Callable[[Job], None]) -> None:
        """An export, in the background. It replaces nothing that the window reads."""
        runs = self.record.result.runs if self.record and self.record.result else []
        experiments = [self.experiment, *(run.experiment for run in runs)]
        inputs = [*self.scoring.paths, *(file for each in experiments for file in paths_in(each))]

        def write(job: Job) -> None:
            require_no_input(path, inputs)
            work(job)

        def failed(error: BaseException) -> None:
            self.news = ""
            self._report(error)

        self.news, self.folder = f"Exporting the {noun}…", path.parent
        self.jobs.start(write, lambda _: setattr(self, "news", f"Exported the {noun} to {path.name}"), failed)
        self.changed()

    def annotate(self, path: Path, **texts: str) -> None:
        """Also the copy on show, which an export or a resumed run would write."""
        self.past.annotate(path, **texts)
        for result in (self.record.result, self.record.shown) if self.record else ():
            if result and result.path == path:
                vars(result).update(texts)

    def list_candidates(self) -> None:
        """Puts the columns into the experiment, where each can be set to yes or no."""
        experiment, dataset = self.experiment, self.loading.dataset

        def done(listed: Experiment) -> None:
            if self.experiment == experiment:
                self.document.edit({"symmetry": listed.symmetry})

        if dataset:
            self.jobs.start(lambda _: with_candidates(experiment, dataset), done, self._report)

    def agree_to(self, code: Code) -> None:
        self.consent = self.consent.including(code)
        self.changed()

    def decide_on(self, backbone: Backbone, *, may_download: bool) -> None:
        self.downloads.answer(backbone, may_download=may_download)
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
        names = list(checked.bound)
        self.preview.want(
            (id(dataset), self.checks.key, seed),
            lambda job: make_preview(dataset, checked.bound, names, seed, job.token),
        )

    def run(self, order: Order) -> None:
        if not self.running:
            self._running = Running(self.jobs, self._consented(order), self.failures.append)
            asked = self.record.asked if order.resume and self.record else self.experiment
            self.record, self.news = self._running.record, ""
            self.record.asked = asked
            self.changed()

    def enqueue(self, order: Order) -> None:
        self.queue.add(self._consented(order))
        self.news = ""
        self.changed()

    def stop(self) -> None:
        self.discovering.cancel()
        if self._running and self.running:
            self._running.job.token.cancel()
        if self.queue.has_work and not (self.running and self.queue.current):
            self.queue.stop()
        self.changed()

    def score(self, paths: Sequence[Path]) -> None:
        """Predicts new data with the model on show. With no paths, it stops doing so."""
        self.scoring.ask(paths)
        if paths:
            self.folder = paths[0].parent
        self.changed()

    def switch(self, symmetry: Kind, heed: bool) -> None:
        """Fits a model that heeds or ignores it. The settings follow, so that they still give that model."""
        if self.obstacle_to_switch or not (self.record and (result := self.record.result)):
            return
        asked, origin = self.record.asked, self.record.origin

        def show(switched: Result) -> None:
            candidates = switched.experiment.symmetry
            if self.experiment.symmetry == asked.symmetry:
                self.document.edit({"symmetry": candidates})
            self.record = RunRecord.replaying(switched)
            self.record.origin = origin
            self.record.asked = asked.model_copy(update={"symmetry": candidates})
            if self.loading.held:  # The refit has read it.
                self.loading.forget()
            if heed:
                self.keep_suspect(symmetry.name)

        allow_code = self.consent.covers(result)
        self.switching.start(result, symmetry, heed, self.data_of_run, self.device, allow_code, show)
        self.changed()

    def keep_suspect(self, name: str) -> bool:
        """Answers its alarm, if it has one. The run in the history remembers that, as does any export."""
        if not (self.record and (result := self.record.result) and self.record.keep_suspect(name)):
            return False
        if result.path and is_in_history(result.path):
            self.past.annotate(result.path, kept=name)
        self.changed()
        return True

    def discover(self, experiment: Experiment) -> None:
        """Adds what is found to the symmetries. `experiment` is the open one, less refused weights."""

        def take(found: Discovery) -> None:
            new = [each.kind for each in found.symmetries if each.name not in self.experiment.names]
            try:
                self.add_symmetries(new)
            except InputError as error:
                self._report(error)

        self.discovering.start(experiment, self.device, take)
        self.changed()

    def cancel_discovery(self) -> None:
        self.discovering.cancel()
        self.changed()

    def cancel_switch(self) -> None:
        self.switching.cancel()
        self.changed()

    def judge_at(self, tolerance: float | None) -> None:
        if self.record:
            self.record.judge_at(tolerance)
            self.changed()

    def move_threshold(self, threshold: float) -> None:
        if self.record:
            self.record.move_threshold(threshold)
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
        self.drafts.clear()

    def _consented(self, order: Order) -> Order:
        return order if self.consent.agreed.issuperset(order.code) else replace(order, code=())

    def _met(self, path: Path) -> None:
        self.folder = path.parent
        remember(path)

    def caution(self, sentence: str) -> None:
        """From any thread."""
        self.jobs.post(partial(self._report, InputError(sentence)))

    def _report(self, error: BaseException) -> None:
        self.failures.append(Failure.of(error))
