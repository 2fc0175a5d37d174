"""The open experiment: four steps on the left, tabs on the right."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QSplitter, QTabWidget

from asymmetry.app.commands import Commands
from asymmetry.app.exporting import Exporting
from asymmetry.app.panels.data_step import DataStep
from asymmetry.app.panels.depends_step import DependsStep
from asymmetry.app.panels.symmetries_step import SymmetriesStep
from asymmetry.app.panels.train_step import TrainStep
from asymmetry.app.run_commands import RunCommands
from asymmetry.app.state.session import Session
from asymmetry.app.state.steps import DATA, DEPENDS, SYMMETRIES, TRAIN, statuses
from asymmetry.app.tabs.accuracy import AccuracyTab
from asymmetry.app.tabs.answer import AnswerTab
from asymmetry.app.tabs.banners import Banners
from asymmetry.app.tabs.data import DataTab
from asymmetry.app.tabs.environments import EnvironmentsTab
from asymmetry.app.tabs.evidence import EvidenceTab
from asymmetry.app.tabs.hypotheses import HypothesesTab
from asymmetry.app.tabs.methods import MethodsTab
from asymmetry.app.tabs.predict import PredictTab
from asymmetry.app.tabs.preview import PreviewTab
from asymmetry.app.tabs.search import SearchTab
from asymmetry.app.tabs.stress import StressTab
from asymmetry.app.tabs.study import StudyTab
from asymmetry.app.tabs.tab import Tab
from asymmetry.app.widgets.accordion import Accordion
from asymmetry.app.widgets.layout import boxed, column
from asymmetry.engine.frontend.results import answer

STEPS_WIDTH = 370


class WorkPage(QSplitter):
    def __init__(self, session: Session, commands: Commands, runs: RunCommands) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._session = session
        self.data_step = DataStep(session, commands.open_file, commands.open_folder)
        self.symmetries_step = SymmetriesStep(session, runs.load_code)
        self.depends_step, self.train_step = DependsStep(session), TrainStep(session)
        self._steps = (self.data_step, self.symmetries_step, self.depends_step, self.train_step)
        self.steps = Accordion(dict(zip((DATA, SYMMETRIES, DEPENDS, TRAIN), self._steps, strict=True)))
        self.steps.setMinimumWidth(STEPS_WIDTH - 30)
        self.steps.chosen.connect(self.show_step)

        self.data_tab, self.preview_tab = DataTab(session), PreviewTab(session)
        self.search_tab, self.hypotheses_tab = SearchTab(session), HypothesesTab(session)
        self.evidence_tab, self.accuracy_tab = EvidenceTab(session), AccuracyTab(session)
        self.stress_tab, self.study_tab = StressTab(session, runs.load_code_of_result), StudyTab(session)
        self.environments_tab, self.methods_tab = EnvironmentsTab(session), MethodsTab(session, runs.run)
        self.predict_tab = PredictTab(session, runs.load_code_of_result)
        self.answer_tab = AnswerTab(
            session,
            runs.load_code_of_result,
            self._predict_chosen,
            lambda: Exporting(session, self).result(".html"),
            self._show_evidence,
        )
        self.tabs, self.banners = QTabWidget(), Banners(session, commands, runs)
        self.tabs.tabBar().setAccessibleName("Views of the experiment")
        of_a_run = (
            self.answer_tab,
            self.search_tab,
            self.hypotheses_tab,
            self.evidence_tab,
            self.accuracy_tab,
            self.stress_tab,
            self.predict_tab,
        )
        for tab in (
            self.data_tab,
            self.preview_tab,
            *of_a_run,
            self.environments_tab,
            self.methods_tab,
            self.study_tab,
        ):
            self.tabs.addTab(tab, tab.title)
        self.tabs.currentChanged.connect(self._refresh_tab)

        self.addWidget(self.steps)
        self.addWidget(boxed(column(self.banners, self.tabs, spacing=0)))
        self.setStretchFactor(1, 1)
        self.setSizes([STEPS_WIDTH, 2 * STEPS_WIDTH])
        self._document: object = None
        self._was_running = False

    def refresh(self) -> None:
        session, record = self._session, self._session.record
        for step in self._steps:
            step.refresh()
        for title, status in statuses(session).items():
            self.steps.headers[title].show_status(status)
        environments = session.has_environments or bool(record and record.environments)
        not_for_audits = (
            self.answer_tab,
            self.hypotheses_tab,
            self.accuracy_tab,
            self.stress_tab,
            self.predict_tab,
        )
        optional: dict[Tab, bool] = {
            **dict.fromkeys(not_for_audits, not (record and record.result and record.result.audit)),
            self.environments_tab: environments,
            self.methods_tab: environments,
            self.study_tab: bool(record and record.is_study),
        }
        for tab, shown in optional.items():
            if shown != self.tabs.isTabVisible(self.tabs.indexOf(tab)):
                self.tabs.setTabVisible(self.tabs.indexOf(tab), shown)
        if session.document is not self._document:
            self._document = session.document
            self.show_step(DEPENDS if session.experiment.symmetry or record else DATA)
            if record:
                self.show_run()
        elif self._was_running and not session.running and self.tabs.currentWidget() is self._tab_of_live_run:
            self._refresh_tab()
            self.show_run()
        self._was_running = session.running
        self.banners.refresh()
        self._refresh_tab()

    def show_step(self, title: str) -> None:
        """With the tab that shows its effect."""
        self.steps.open(title)
        beside: dict[str, Tab] = {DATA: self.data_tab, SYMMETRIES: self.preview_tab}
        self.tabs.setCurrentWidget(beside.get(title, self.search_tab))

    @property
    def place(self) -> tuple[str, int]:
        """The step that is open, and the tab in front."""
        return next(
            title for title, header in self.steps.headers.items() if header.isChecked()
        ), self.tabs.currentIndex()

    def go_to(self, step: str, tab: int) -> None:
        self.steps.open(step)
        self.tabs.setCurrentIndex(tab)

    def show_run(self) -> None:
        record = self._session.record
        has_answer = record and record.shown and answer.has_answer(record.shown) and not record.is_study
        self.tabs.setCurrentWidget(self.answer_tab if has_answer else self._tab_of_live_run)

    @property
    def _tab_of_live_run(self) -> Tab:
        session = self._session
        if session.record and session.record.is_study:
            return self.study_tab
        return self.search_tab if session.searches or not session.has_environments else self.environments_tab

    def _show_evidence(self) -> None:
        record = self._session.record
        self.tabs.setCurrentWidget(self.evidence_tab if record and record.evidence else self._tab_of_live_run)

    def predict(self, paths: Sequence[Path]) -> None:
        self._session.score(paths)
        self.tabs.setCurrentWidget(self.predict_tab)

    def _predict_chosen(self, folder: bool) -> None:
        if self.predict_tab.choose(folder=folder):
            self.tabs.setCurrentWidget(self.predict_tab)

    def _refresh_tab(self) -> None:
        if isinstance(tab := self.tabs.currentWidget(), Tab):
            tab.refresh()
