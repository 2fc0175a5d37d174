"""The main window: the toolbar, one of three pages, and the status bar."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import QMimeData, QObject, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QContextMenuEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QStackedWidget, QWidget

from asymmetry.app import messages, theme
from asymmetry.app.commands import Commands, finish_typing
from asymmetry.app.exporting import Exporting, is_exportable
from asymmetry.app.heartbeat import Heartbeat
from asymmetry.app.pages.start import StartPage
from asymmetry.app.run_commands import RunCommands
from asymmetry.app.state.opening import is_data
from asymmetry.app.state.session import Session
from asymmetry.app.status_bar import StatusBar
from asymmetry.app.toolbar import Toolbar
from asymmetry.app.view import EXPERIMENT, HISTORY, START, View

if TYPE_CHECKING:
    from asymmetry.app.pages.history import HistoryPage
    from asymmetry.app.pages.work import WorkPage

    Page = StartPage | WorkPage | HistoryPage

PREDICT, TRAIN = "Predict", "New experiment"


class Window(QMainWindow):
    def __init__(self, session: Session, page: str = EXPERIMENT) -> None:
        super().__init__()
        self.session, self.commands, self.view = session, Commands(session, self), View(self, page)
        self.runs = RunCommands(session, self, self.commands)
        self.exporting = Exporting(session, self, self.runs.load_code_of_result)
        self.commands.audit, self._document = self.audit, session.document
        self._build()
        self.setAcceptDrops(True)
        self.view.turned.connect(self._turn)
        self.view.restyled.connect(self._restyle, Qt.ConnectionType.QueuedConnection)
        self.runs.held_up.connect(self._show_step)
        self.runs.began.connect(self._show_run)
        self._heartbeat = Heartbeat(self, session.poll)
        session.watch(self._refresh)
        self._turn()

    @property
    def work(self) -> WorkPage:
        return cast("WorkPage", self._page(EXPERIMENT))

    @property
    def page(self) -> Page:
        """The one in front."""
        return self._page(self.view.page)

    def audit(self, model: Path | None = None) -> None:
        from asymmetry.app.audit.window import AuditWindow  # The window starts without its plots.

        AuditWindow(self.session, self.runs, model, self).show()

    def _build(self) -> None:
        self.setStyleSheet(theme.style_sheet())
        self.toolbar = Toolbar(
            self, self.session, self.commands, self.runs, self.exporting, self.view, self.audit
        )
        self.status, self._stack = StatusBar(self.session), QStackedWidget()
        self._pages: dict[str, Page] = {}
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        self.setCentralWidget(self._stack)

    def _page(self, name: str) -> Page:
        """Each is built when it is first needed, so that the window is up sooner."""
        if name not in self._pages:
            self._pages[name] = self._new_page(name)
            self._stack.addWidget(self._pages[name])
        return self._pages[name]

    def _new_page(self, name: str) -> Page:
        if name == START:
            return StartPage(self.session, self.commands)
        # Imported here, since the start page needs no plots.
        from asymmetry.app.pages.history import HistoryPage
        from asymmetry.app.pages.work import WorkPage

        if name == HISTORY:
            return HistoryPage(self.session, self.commands, self.runs)
        return WorkPage(self.session, self.commands, self.runs)

    def _restyle(self) -> None:
        """Plots and cells hold their colours, and all state is in the session, so they are built afresh."""
        finish_typing()
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        if not theme.apply_theme(application, self.view.scheme):
            return
        place = self.work.place if EXPERIMENT in self._pages else None
        self.removeToolBar(self.toolbar)
        self.toolbar.deleteLater()
        self.session.unfinished.clear()
        self._build()
        self._turn()
        if place:
            self.work.refresh()
            self.work.go_to(*place)

    def _turn(self) -> None:
        self._stack.setCurrentWidget(self.page)
        if self.view.page == HISTORY:
            self.session.past.list_again()
        self.session.changed()

    def _refresh(self) -> None:
        session = self.session
        if session.document is not self._document:
            self._document = session.document
            self.view.turn_to(EXPERIMENT)
            if session.record and session.record.result and session.record.result.audit:
                from asymmetry.app.audit.window import SavedAuditWindow

                SavedAuditWindow(session, session.record.result, self).show()
        # The steps come first: a form that is refreshed withdraws its unfinished entry.
        for part in dict.fromkeys((self._pages.get(EXPERIMENT), self.page, self.toolbar, self.status)):
            if part:
                part.refresh()
        name = (session.experiment.name or "Untitled").replace("[*]", "[*][*]")  # Qt's own placeholder.
        title = f"{name}{' (edited)' if session.document.modified else ''} – {messages.TITLE}"
        self.setWindowTitle(messages.TITLE if self.view.page == START else title)
        while session.failures:
            messages.show_failure(self, session.failures.pop(0))

    def _show_step(self, title: str) -> None:
        self.view.turn_to(EXPERIMENT)
        self.work.show_step(title)

    def _show_run(self) -> None:
        self.view.turn_to(EXPERIMENT)
        self.work.show_run()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_keyboard = event.reason() == QContextMenuEvent.Reason.Keyboard
        under: QObject | None = self.focusWidget() if by_keyboard else self.childAt(event.pos())
        while under is not None and not is_exportable(under):
            under = under.parent()
        if isinstance(under, QWidget):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self.exporting.offer(under, menu)
            menu.popup(event.globalPos())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped_paths(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := _dropped_paths(event.mimeData()):
            event.acceptProposedAction()
            # A question asked within the drop would hold up the program that it came from.
            QTimer.singleShot(0, self, lambda: self._take(paths))

    def _take(self, paths: list[Path]) -> None:
        """Data that is dropped on a model is to be predicted, or trained on. Some tabs say which."""
        # Of several, the training data: the Data step then offers the test file that lies beside it.
        path = min(paths, key=lambda each: "train" not in each.name.lower())
        if not (self.view.page == EXPERIMENT and self.session.scoring.has_model and is_data(path)):
            self.commands.open(path)
            return
        work, name = self.work, path.name if len(paths) == 1 else f"these {len(paths):,} files"
        answers = {work.predict_tab: PREDICT, work.data_tab: TRAIN}
        if work.stress_tab.takes_files:
            work.stress_tab.try_file(path)
            return
        answer = next((each for tab, each in answers.items() if tab.isVisible()), None) or messages.ask(
            self, f"Predict {name} with this result's model, or start a new experiment?", PREDICT, TRAIN
        )
        if answer == PREDICT:
            work.predict(paths)
        elif answer == TRAIN:
            self.commands.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.commands.may_close():
            self._heartbeat.stop()
            self.session.close()
        else:
            event.ignore()


def _dropped_paths(dropped: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in dropped.urls() if url.isLocalFile()]
