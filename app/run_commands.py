"""Starting, queueing, repeating and resuming runs, with the questions that must be asked first."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from asymmetry.app import messages
from asymmetry.app.commands import Commands, finish_typing
from asymmetry.app.state.consent import Code, code_in, code_of
from asymmetry.app.state.document import Document
from asymmetry.app.state.downloads import to_download, without_weights
from asymmetry.app.state.jobs import Failure
from asymmetry.app.state.opening import Opened
from asymmetry.app.state.preferences import prefer
from asymmetry.app.state.readiness import obstacle_to_run
from asymmetry.app.state.running import Order
from asymmetry.app.state.session import Session
from asymmetry.app.study_dialog import StudyDialog
from asymmetry.engine.frontend.data import Schema, located
from asymmetry.engine.frontend.experiments import Backbone, Experiment, Kind, requires_backbone
from asymmetry.engine.frontend.results import Result, require_at_rest
from asymmetry.engine.frontend.search import published
from asymmetry.engine.frontend.system import InputError

DOWNLOAD, DO_WITHOUT = "Download", "Run without them"


class RunCommands(QObject):
    held_up, began = Signal(), Signal()

    def __init__(self, session: Session, window: QWidget, commands: Commands) -> None:
        super().__init__(window)
        self._session, self._window, self._commands = session, window, commands
        self._awaiting_data: tuple[object, Callable[[], None]] | None = None
        """A document, and the command that was given for it."""
        session.watch(self._go_on_once_read)

    def run(self) -> None:
        if order := self._with_weights_settled(self._order(self.run)):
            self._begin(order)

    def queue(self) -> None:
        if order := self._with_weights_settled(self._order(self.queue)):
            self._session.enqueue(order)

    def discover(self) -> None:
        session = self._session
        if order := self._with_weights_settled(Order([session.experiment])):
            session.discover(order.experiments[0])

    def choose(self, symmetry: Kind, heed: bool) -> None:
        """Fits the model again, to heed it or to ignore it. To keep a suspect that it heeds takes no fit."""
        if not (heed and self._session.keep_suspect(symmetry.name)) and self.load_code_of_result():
            self._session.switch(symmetry, heed)

    def study(self) -> None:
        if order := self._order(self.study):
            dialog = StudyDialog(self._session.experiment, self._window)
            if dialog.exec():
                prefer(scheduler=dialog.address.text().strip())
                order = replace(
                    order, experiments=dialog.experiments, scheduler=dialog.scheduler, dataset=None
                )
                if order := self._with_weights_settled(order):
                    (self._session.enqueue if self._session.running else self._begin)(order)
            dialog.deleteLater()

    def reproduce(self, table: str) -> None:
        """Runs a table of one of the papers."""
        order = Order([each.experiment for each in published.TABLES[table].parts], self._session.device)
        if self._commands.may_leave() and (settled := self._with_weights_settled(order)):
            self._session.take(Opened(Document(order.experiments[0])))
            self._begin(settled)

    def resume(self) -> None:
        record = self._session.record
        if record and record.result and (order := self._again(record.result, resumed=True)):
            if (path := record.asked.data.path) != record.result.experiment.data.path:
                order = replace(order, experiments=[located(each, path) for each in order.experiments])
            dataset = None if self._session.stale else self._session.data_of_run
            self._session.run(replace(order, dataset=dataset, stamp=self._session.loading.stamp))
            self.began.emit()

    def repeat(self, results: Iterable[Result]) -> None:
        for order in filter(None, (self._again(each, resumed=False) for each in results)):
            self._session.enqueue(order)

    def resume_later(self, results: Iterable[Result]) -> None:
        for order in filter(None, (self._again(each, resumed=True) for each in results)):
            self._session.enqueue(order)

    def load_code(self) -> None:
        if self._agreed(lambda: code_of(self._session.experiment.symmetry)) is not None:
            self._session.check_again()

    def load_code_of_result(self) -> bool:
        record = self._session.record
        return self._agreed(lambda: code_in(record.result) if record and record.result else []) is not None

    def _begin(self, order: Order) -> None:
        if not self._session.running and self._commands.may_drop_result():
            self._session.run(order)
            self.began.emit()

    def _order(self, command: Callable[[], None]) -> Order | None:
        """For the experiment as it stands, if that is ready. `command` is given again if it has to wait."""
        session = self._session
        finish_typing()
        # First, since a file that has been corrected is checked again once it is agreed to.
        if (code := self._agreed(lambda: code_of(session.experiment.symmetry))) is None:
            return None
        if obstacle := obstacle_to_run(session):
            self.held_up.emit()
            messages.show_failure(self._window, Failure(obstacle))
            return None
        # Only the data can tell whether there is a download to ask about.
        backbone = to_download(session.experiment, None) if session.loading.busy else None
        if backbone and not session.downloads.allows(backbone):
            self._awaiting_data = session.document, command
            return None
        session.loading.look_again(session.experiment.data)
        return Order(
            [session.experiment], session.device, code, session.loading.dataset, stamp=session.loading.stamp
        )

    def _go_on_once_read(self) -> None:
        session, loading = self._session, self._session.loading
        if self._awaiting_data and not loading.busy:
            (document, command), self._awaiting_data = self._awaiting_data, None
            if document is session.document and (loading.dataset or loading.error):
                QTimer.singleShot(0, self, command)

    def _again(self, result: Result, *, resumed: bool) -> Order | None:
        def needed() -> list[Code]:
            if resumed and result.path:
                require_at_rest(result.path)
            return code_in(result)

        if (code := self._agreed(needed)) is None:
            return None
        experiments = [each.experiment for each in result.runs]
        order = Order(experiments, self._session.device, code, resume=result if resumed else None)
        return self._with_weights_settled(order, result)

    def _with_weights_settled(self, order: Order | None, earlier: Result | None = None) -> Order | None:
        """Without the pretrained weights that may not be downloaded. None if the question is cancelled."""
        if order is None:
            return None
        experiments, answers = list(order.experiments), dict[Backbone, bool | None]()
        for place, experiment in enumerate(experiments):
            run = earlier.runs[place] if earlier else None
            if order.resume and run and (run.backbone or run.status == "finished"):
                continue
            schema = run.started.data if run and run.started else self._schema_of(experiment)
            if (backbone := to_download(experiment, schema, elsewhere=order.is_remote)) is None:
                continue
            if backbone not in answers:
                hears = schema.modality.is_audible if schema else "images" not in experiment.data_kinds()
                answers[backbone] = self._may_download(
                    backbone, is_named=requires_backbone(experiment), hears=hears
                )
            if answers[backbone] is None:
                return None
            if not answers[backbone]:
                experiments[place] = without_weights(experiment)
        reads_alike = experiments[0].reads_for_network == order.experiments[0].reads_for_network
        return replace(order, experiments=experiments, dataset=order.dataset if reads_alike else None)

    def _schema_of(self, experiment: Experiment) -> Schema | None:
        return self._session.schema if experiment.data == self._session.experiment.data else None

    def _may_download(self, backbone: Backbone, *, is_named: bool, hears: bool) -> bool | None:
        """An earlier refusal does not silently overrule an experiment that names the weights."""
        known = self._session.downloads.allows(backbone)
        if known or (known is False and not is_named):
            return known
        helped = "speech and other sounds" if hears else "photographs"
        why = "The experiment asks for them." if is_named else f"On {helped} they often do far better."
        question = (
            f"Download the pretrained weights {backbone.name}?\n\n{why} They come from Hugging Face, once, "
            f"take {backbone.megabytes} MB, and are under {backbone.licence}. None of your data is sent.\n\n"
            "Without them, the built-in learners are used. You can change your answer under Data."
        )
        if (answer := messages.ask(self._window, question, DOWNLOAD, DO_WITHOUT)) is None:
            return None
        self._session.decide_on(backbone, may_download=answer == DOWNLOAD)
        return answer == DOWNLOAD

    def _agreed(self, needed: Callable[[], Sequence[Code]]) -> Sequence[Code] | None:
        """The Python files, after asking about each that is new or changed. None if refused."""
        try:
            files = needed()
        except InputError as error:
            messages.show_failure(self._window, Failure.of(error))
            return None
        for code in files:
            if code not in self._session.consent.agreed:
                question = (
                    f"Run the Python code in {code.file}?\n\nIt can do anything that you can do on this "
                    "computer, so allow it only if you trust it. The details show the code."
                )
                if not messages.ask(self._window, question, "Allow", details=code.text):
                    return None
                self._session.agree_to(code)
        return files
