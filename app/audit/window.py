"""The window that audits a model."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QMenu, QProgressBar, QPushButton, QWidget

from asymmetry.app import messages
from asymmetry.app.audit.findings import FindingsView
from asymmetry.app.commands import MODELS
from asymmetry.app.exporting import RECIPES, Exporting, offer_choices, recipes_for
from asymmetry.app.forms.controls import ListControl, PathControl
from asymmetry.app.forms.form import Form, controls_for
from asymmetry.app.heartbeat import INTERVAL_MS
from asymmetry.app.run_commands import RunCommands
from asymmetry.app.state.auditing import Auditing, verdicts_on_show
from asymmetry.app.state.consent import code_of
from asymmetry.app.state.jobs import Failure
from asymmetry.app.state.session import Session
from asymmetry.app.widgets.busy import show_fraction
from asymmetry.app.widgets.layout import STRETCH, Holder, boxed, button, column, row, scrolling
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.text import label, show_text
from asymmetry.engine.frontend.audits import EXAMPLE_MODEL, ONNX, PROGRAM, AuditSettings, is_repository
from asymmetry.engine.frontend.experiments import EXAMPLE_PREFIX, Experiment, validated
from asymmetry.engine.frontend.results import Result
from asymmetry.engine.frontend.system import InputError

FORM_WIDTH, MARGIN = 330, 14
FOR_IMAGES = ("size", "crop", "resample", "pixels")
TAKES, JUDGING = (
    ("mean", "std", "order", "channels_last", "classes"),
    ("part", "examples", "tolerance", "check"),
)
INTRODUCTION = (
    "An audit shows your model the examples of the open experiment under each symmetry. It is fragile "
    "where the label holds and it changes its mind, and blind where the label changes and it does not notice."
)
RUNS_FIRST = "The experiment is run first, to find what the label depends on."
STALE = "The settings have changed since this audit. What is shown here is from the earlier ones."


class AuditWindow(QDialog):
    """It audits on whichever experiment is open. Closing it stops the work."""

    def __init__(self, session: Session, runs: RunCommands, model: Path | None, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session, self._exporting = session, Exporting(session, self)
        self.view: FindingsView | None = None
        self.export, self._close, self._content = button("Export"), button("Close", self.reject), Holder()
        self.export.setMenu(QMenu(self))
        self.setWindowTitle("Audit a model")
        self.resize(1060, 700)
        self._runs, self.work = runs, Auditing(session.jobs)
        self._after_run: Callable[[], None] | None = None
        self._audited: object = None
        self._shown: Result | None = None
        self._document: object = None
        self.model = PathControl("a file, a folder, or owner/name", filters=MODELS, folders=True)
        self.model.box.setAccessibleName("The model")
        is_example = session.experiment.data.generator == EXAMPLE_MODEL.removeprefix(EXAMPLE_PREFIX)
        self.model.show_value(model or (EXAMPLE_MODEL if is_example else None))
        self.forms = [
            Form(AuditSettings, controls_for(AuditSettings, keys)) for keys in (FOR_IMAGES, TAKES, JUDGING)
        ]
        self.start, self.stop = button("Audit", self._start), button("Stop", self._stop)
        self.mend = button(
            "Mend", self.work.mend, "Wrap the model, so that it ignores what it is fragile under."
        )
        self.mistake, self.stale = Notice("error"), Notice("warning")
        self.hint, self.status = label(role="muted"), label(role="muted", wrap=False)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setMaximumWidth(160)
        self._progress.setAccessibleName("Auditing")
        for control in (each for form in self.forms for each in form.controls.values()):
            if isinstance(control, ListControl):
                control.box.setPlaceholderText("auto")
        self._lay_out()
        self._show(None)
        for each in self.findChildren(QPushButton):
            each.setAutoDefault(False)
        self.start.setDefault(True)
        self.finished.connect(self._stop)
        self._timer = QTimer(self, interval=INTERVAL_MS)
        self._timer.timeout.connect(self.refresh)
        self._timer.start()
        self.refresh()

    def refresh(self) -> None:
        session, work = self._session, self.work
        if session.document is not self._document:
            self._document, self._after_run = session.document, None
            for form in self.forms:
                form.show_values(session.experiment.audit.stated | {"check": session.experiment.audit.check})
        if self._after_run and not session.running:
            go_on, self._after_run = self._after_run, None
            go_on()
        if work.failure:
            failure, work.failure = work.failure, None
            self._say(failure)
        if work.result is not self._shown:
            self._shown = work.result
            self._show(work.result)
        is_busy, audit = work.busy or self._after_run is not None, work.result and work.result.audit
        progress = session.record.progress if self._after_run and session.record else work.progress
        self.forms[0].setVisible(self._has_pixels)
        self.start.setEnabled(not is_busy and session.loading.dataset is not None)
        self.stop.setEnabled(is_busy)
        self.mend.setEnabled(bool(audit and audit.mendable and not (is_busy or work.mended)))
        self.stale.say(
            STALE if work.result and self._audited != (self._entries(), session.experiment) else ""
        )
        show_text(self.hint, "" if work.result else self._hint())
        show_text(self.status, progress.text if is_busy else "")
        self._progress.setVisible(is_busy)
        show_fraction(self._progress, progress.fraction if is_busy else 1)

    @property
    def _has_pixels(self) -> bool:
        return self._session.schema is not None and self._session.schema.modality.has_pixels

    def _lay_out(self) -> None:
        form = column(
            label("The model", "heading"),
            self.model,
            label("What it takes and gives", "heading"),
            label("auto is what its file declares. Separate several values by commas.", "muted"),
            *self.forms[:2],
            label("The audit", "heading"),
            self.forms[2],
            STRETCH,
            margin=MARGIN,
            spacing=6,
        )
        for place in (6, 2):
            form.insertSpacing(place, 10)
        (side := scrolling(boxed(form))).setFixedWidth(FORM_WIDTH)
        page = column(self.mistake, self.stale, self.hint, self._content, STRETCH, margin=MARGIN)
        buttons = (
            self.start,
            self.stop,
            self._progress,
            self.status,
            STRETCH,
            self.mend,
            self.export,
            self._close,
        )
        column(
            row(side, scrolling(boxed(page, "paper")), spacing=0), row(*buttons, margin=8), on=self, spacing=0
        )

    def _hint(self) -> str:
        session = self._session
        if session.loading.dataset is None:
            return f"{INTRODUCTION}\n\nOpen the data or the experiment to audit on, in the main window."
        name, first = session.experiment.name or "Untitled", "" if verdicts_on_show(session) else RUNS_FIRST
        return f'{INTRODUCTION}\n\nThe open experiment is "{name}". {first}'

    def _show(self, result: Result | None) -> None:
        self.view = FindingsView(result) if result else None
        self._content.hold(self.view)
        self.export.setEnabled(result is not None)
        (menu := self.export.menu()).clear()
        if result is None:
            return
        menu.addAction("The result, as HDF5…", partial(self._exporting.of, result, "result", ".h5"))
        menu.addAction("A report, as HTML…", partial(self._exporting.of, result, "report", ".html"))
        for what in recipes_for(result):
            menu.addAction(RECIPES[what], partial(self._exporting.recipe, what, result))
        parts = menu.addMenu("A plot or a table")
        parts.aboutToShow.connect(partial(self._exporting.offer_all, parts))
        offer_choices(menu)
        if mended := self.work.mended:
            menu.addSeparator()
            for ending, form in ((ONNX, "as ONNX"), (PROGRAM, "for PyTorch")):
                save = partial(
                    self._exporting.write, "mended", "mended model", ending, lambda _, path: mended.save(path)
                )
                menu.addAction(f"The mended model, {form}…", save).setEnabled(ending in mended.endings)

    def _entries(self) -> tuple[str, dict[str, object]]:
        forms = self.forms if self._has_pixels else self.forms[1:]
        values = {key: control.value() for form in forms for key, control in form.controls.items()}
        return self.model.box.text().strip().strip('"'), {
            key: each for key, each in values.items() if each is not None
        }

    def _start(self) -> None:
        session, (model, values) = self._session, (entries := self._entries())
        self.mistake.say("")
        try:
            if not model:
                raise InputError("Name the model: an .onnx or .pt2 file, or a Hugging Face image classifier.")
            settings = validated(AuditSettings, values | {"outputs": session.experiment.audit.outputs})
        except InputError as error:
            self._say(Failure.of(error))
            return
        if not self._may_load(model):
            return

        def begin() -> None:
            source, dataset = verdicts_on_show(session), session.loading.dataset
            if source is None or dataset is None:
                self.mistake.say(
                    "The run gave no verdicts. Run it to its end, or set each symmetry to yes or no."
                )
            elif self._may_run_code_of(source):
                self._audited = entries, session.experiment
                self.work.audit(model, source, dataset, settings, session.device, allow_code=True)

        if verdicts_on_show(session):
            begin()
        else:
            if not session.running:
                self._runs.run()
            self._after_run = begin if session.running else None
        self.refresh()

    def _may_load(self, model: str) -> bool:
        if is_repository(model):
            question = (
                f"Fetch {model} from Hugging Face, unless it is here already?\n\nNone of your data is sent, "
                "and none of its code is run."
            )
            return bool(messages.ask(self, question, "Download"))
        question = (
            f"Load {Path(model).name}?\n\nA torch program can do anything that you can do on this computer, "
            "so allow it only if you trust it."
        )
        return Path(model).suffix.lower() != PROGRAM or bool(messages.ask(self, question, "Allow"))

    def _may_run_code_of(self, source: Experiment | Result) -> bool:
        if isinstance(source, Result):
            return self._runs.load_code_of_result()
        self._runs.load_code()
        try:
            return self._session.consent.agreed.issuperset(code_of(source.symmetry))
        except InputError:  # It has just been reported.
            return False

    def _say(self, failure: Failure) -> None:
        if failure.details:
            messages.show_failure(self, failure)
        else:
            self.mistake.say(failure.message)

    def _stop(self) -> None:
        if self._after_run and self.isVisible():
            self._session.stop()
        self._after_run = None
        self.work.stop()
