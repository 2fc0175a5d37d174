"""The main window: four steps on the left, tabs on the right."""

from pathlib import Path

from PySide6.QtCore import QMimeData, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QTabWidget

from asymmetry.app import messages
from asymmetry.app.commands import Commands, finish_typing
from asymmetry.app.heartbeat import Heartbeat
from asymmetry.app.panels.data_step import DataStep
from asymmetry.app.panels.depends_step import DependsStep
from asymmetry.app.panels.symmetries_step import SymmetriesStep
from asymmetry.app.panels.train_step import TrainStep
from asymmetry.app.state.jobs import Failure
from asymmetry.app.state.session import Session
from asymmetry.app.state.steps import DATA, DEPENDS, SYMMETRIES, TRAIN, statuses
from asymmetry.app.status_bar import StatusBar
from asymmetry.app.tabs.accuracy import AccuracyTab
from asymmetry.app.tabs.data import DataTab
from asymmetry.app.tabs.environments import EnvironmentsTab
from asymmetry.app.tabs.evidence import EvidenceTab
from asymmetry.app.tabs.methods import MethodsTab
from asymmetry.app.tabs.preview import PreviewTab
from asymmetry.app.tabs.search import SearchTab
from asymmetry.app.tabs.tab import Tab
from asymmetry.app.toolbar import Toolbar
from asymmetry.app.widgets.accordion import Accordion

STEPS_WIDTH = 370


class Window(QMainWindow):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.commands = session, Commands(session, self)
        self._document: object = None
        self.toolbar, self.status = Toolbar(self, session, self.commands, self._run), StatusBar(session)
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)

        self.data_step = DataStep(session, self.commands.open_file, self.commands.open_folder)
        self.symmetries_step = SymmetriesStep(session, self.commands.load_code)
        self.depends_step, self.train_step = DependsStep(session), TrainStep(session)
        self.steps = Accordion(
            {
                DATA: self.data_step,
                SYMMETRIES: self.symmetries_step,
                DEPENDS: self.depends_step,
                TRAIN: self.train_step,
            }
        )
        self.steps.setMinimumWidth(STEPS_WIDTH - 30)
        self.steps.chosen.connect(self._show_step)

        self.data_tab, self.preview_tab = DataTab(session), PreviewTab(session)
        self.search_tab, self.accuracy_tab = SearchTab(session), AccuracyTab(session)
        self.evidence_tab = EvidenceTab(session)
        self.tabs = QTabWidget()
        self.environments_tab, self.methods_tab = EnvironmentsTab(session), MethodsTab(session, self._run)
        results = (
            self.search_tab,
            self.evidence_tab,
            self.accuracy_tab,
            self.environments_tab,
            self.methods_tab,
        )
        for tab in (self.data_tab, self.preview_tab, *results):
            self.tabs.addTab(tab, tab.title)
        self.tabs.currentChanged.connect(self._refresh_tab)

        sides = QSplitter(childrenCollapsible=False, handleWidth=1)
        sides.addWidget(self.steps)
        sides.addWidget(self.tabs)
        sides.setStretchFactor(1, 1)
        sides.setSizes([STEPS_WIDTH, 2 * STEPS_WIDTH])
        self.setCentralWidget(sides)
        self.setAcceptDrops(True)

        self._heartbeat = Heartbeat(self, session.poll)
        session.watch(self._refresh)
        session.changed()

    def _refresh(self) -> None:
        session = self.session
        # The steps come first: a form that is refreshed withdraws its unfinished entry.
        for part in (
            self.data_step,
            self.symmetries_step,
            self.depends_step,
            self.train_step,
            self.toolbar,
            self.status,
        ):
            part.refresh()
        for title, status in statuses(session).items():
            self.steps.headers[title].show_status(status)
        if session.document is not self._document:
            self._document = session.document
            self._show_step(DEPENDS if session.experiment.symmetry else DATA)
        for tab in (self.environments_tab, self.methods_tab):
            shown = session.has_environments or bool(session.record and session.record.environments)
            if shown != self.tabs.isTabVisible(self.tabs.indexOf(tab)):
                self.tabs.setTabVisible(self.tabs.indexOf(tab), shown)
        self._refresh_tab()
        name = (session.experiment.name or "Untitled").replace("[*]", "[*][*]")  # Qt's own placeholder.
        self.setWindowTitle(f"{name}{' (edited)' if session.document.modified else ''} – {messages.TITLE}")
        while session.failures:
            messages.show_failure(self, session.failures.pop(0))

    def _refresh_tab(self) -> None:
        if isinstance(tab := self.tabs.currentWidget(), Tab):
            tab.refresh()

    def _show_step(self, title: str) -> None:
        """With the tab that shows its effect."""
        self.steps.open(title)
        beside: dict[str, Tab] = {DATA: self.data_tab, SYMMETRIES: self.preview_tab}
        self.tabs.setCurrentWidget(beside.get(title, self.search_tab))

    def _run(self) -> None:
        finish_typing()
        # First, since a file that has been corrected is checked again once it is agreed to.
        if (code := self.commands.agreed_code()) is None:
            return
        for title, status in statuses(self.session).items():
            if status.state == "missing":
                self._show_step(title)
                messages.show_failure(self, Failure(f"The step {title} is not ready. {status.text}"))
                return
        if self.commands.may_drop_result():
            session, experiment = self.session, self.session.experiment
            searches = session.searches_columns or (experiment.symmetry and experiment.environments.search)
            self.tabs.setCurrentWidget(
                self.search_tab if searches or not session.has_environments else self.environments_tab
            )
            self.session.run(code)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_path(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _dropped_path(event.mimeData()):
            event.acceptProposedAction()
            # A question asked within the drop would hold up the program that it came from.
            QTimer.singleShot(0, self, lambda: self.commands.open(path))

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.commands.may_leave():
            self._heartbeat.stop()
            self.session.close()
        else:
            event.ignore()


def _dropped_path(dropped: QMimeData) -> Path | None:
    """Of several, the training data: the Data step then offers the test file that lies beside it."""
    paths = [Path(url.toLocalFile()) for url in dropped.urls() if url.isLocalFile()]
    return min(paths, key=lambda path: "train" not in path.name.lower(), default=None)
