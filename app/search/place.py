"""The views of a run, of which only those that apply are offered."""

from collections.abc import Callable

from PySide6.QtWidgets import QTabWidget

from asymmetry.app.exporting import Exporting
from asymmetry.app.forms.controls import ComboBox
from asymmetry.app.search.environments import EnvironmentsPane
from asymmetry.app.search.methods import MethodsPane
from asymmetry.app.search.published import PublishedPane
from asymmetry.app.search.scores import ScoresPane
from asymmetry.app.search.study import StudyPane
from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.session import Session
from asymmetry.app.widgets.layout import boxed, button, column, row
from asymmetry.app.widgets.pane import MARGIN, Pane


class SearchPlace(Pane):
    def __init__(self, session: Session, run: Callable[[], None]) -> None:
        super().__init__(session)
        self.scores, self.published = ScoresPane(session, run), PublishedPane(session)
        self.environments, self.methods = EnvironmentsPane(session), MethodsPane(session, run)
        self.study = StudyPane(session)
        self._stage: object = ()
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Views of the search")
        for pane in (self.scores, self.environments, self.methods, self.study, self.published):
            self.tabs.addTab(pane, pane.title)
        self.tabs.currentChanged.connect(self._refresh_pane)
        self.run_choice = ComboBox()
        self.run_choice.setAccessibleName("The run to show")
        self.run_choice.setMinimumContentsLength(28)
        self.run_choice.activated.connect(self._pick_run)
        self.save = button(
            "Save as HDF5…", Exporting(session, self).result, "Every figure here, and the model."
        )
        corner = row(self.run_choice, self.save)
        corner.setContentsMargins(0, 0, MARGIN, 4)
        self.tabs.setCornerWidget(boxed(corner))
        column(self.tabs, on=self)

    def refresh(self) -> None:
        session, record = self.session, self.session.record
        environments = session.has_environments or bool(record and record.in_view.environments)
        is_published = bool(record and record.paper_table)
        is_study = bool(record and record.is_study and not is_published)
        for pane, is_shown in (
            (self.environments, environments),
            (self.methods, environments),
            (self.study, is_study),
            (self.published, is_published),
        ):
            if is_shown != self.tabs.isTabVisible(self.tabs.indexOf(pane)):
                self.tabs.setTabVisible(self.tabs.indexOf(pane), is_shown)
        has_choice = environments or is_study or is_published
        for each in (self.tabs.tabBar(), self.tabs.cornerWidget()):
            each.setVisible(has_choice)
        if (stage := (record, session.running and (is_published or is_study))) != self._stage:
            self._stage = stage
            self._list_runs(record)
            during = self.environments if record and environments and not session.searches else self.scores
            is_whole = record and all(each.finished and not each.finished.stopped for each in record.parts)
            after = self.published if is_published and is_whole else self.study if is_study else during
            self.tabs.setCurrentWidget(during if session.running else after)
        if record and record.is_study:
            self.run_choice.setCurrentIndex(record.parts.index(record.in_view))
        self.save.setEnabled(bool(record and record.result and any(each.started for each in record.runs)))
        self._refresh_pane()

    def _list_runs(self, record: RunRecord | None) -> None:
        self.run_choice.clear()
        parts = record.parts if record and record.is_study else []
        self.run_choice.addItems([f"Run {at}: {each.experiment.name}" for at, each in enumerate(parts, 1)])

    def _pick_run(self, place: int) -> None:
        if record := self.session.record:
            record.pick(place)
            self.session.changed()

    def _refresh_pane(self) -> None:
        if isinstance(pane := self.tabs.currentWidget(), Pane):
            self.run_choice.setVisible(
                self.run_choice.count() > 0 and pane not in (self.study, self.published)
            )
            pane.refresh()
