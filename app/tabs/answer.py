"""Where a finished run lands: the answer for each symmetry, the choice of model, and what to do next."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider

from asymmetry.app import theme
from asymmetry.app.state.advice import with_controls
from asymmetry.app.state.headline import headline
from asymmetry.app.state.jobs import Failure
from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.session import Session
from asymmetry.app.tabs.symmetry_card import SymmetryCard
from asymmetry.app.tabs.tab import MARGIN, RecordTab
from asymmetry.app.widgets.layout import STRETCH, Holder, boxed, button, column, row, scrolling
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.app.widgets.text import label, show_text
from asymmetry.engine.frontend.report import card, choices
from asymmetry.engine.frontend.results import Result, answer, summary, threshold_sentence

NOT_YET = "Once a run has finished, its answer stands here."
MOST_CLASSES = 12


class AnswerTab(RecordTab):
    title = "Answer"

    def __init__(
        self,
        session: Session,
        agree_to_code: Callable[[], bool],
        predict: Callable[[bool], object],
        save_report: Callable[[], object],
        show_evidence: Callable[[], object],
    ) -> None:
        """`predict` is told whether to ask for a folder."""
        super().__init__(session)
        self._agree_to_code = agree_to_code
        self.finding, self.recommendation = label(scale=1.3), label()
        self.expected, self.remark = label(role="heading"), label(role="muted")
        self.beside, self.at_threshold = label(), label(role="muted")
        self.threshold = QSlider(Qt.Orientation.Horizontal)
        self.threshold.setRange(1, 99)
        self.threshold.setTracking(False)
        self.threshold.setAccessibleName("Threshold")
        self.threshold.setToolTip("Predictions and exports keep it. The figures above are those at 50%.")
        self.threshold.setFixedWidth(160)
        self.threshold.valueChanged.connect(lambda percent: session.move_threshold(percent / 100))
        control = row(label("Threshold", wrap=False), self.threshold, self.at_threshold, spacing=10)
        control.setStretch(2, 1)
        self._threshold = boxed(control)
        self.risks, self.problem = Notice("warning"), Notice("error")
        self.cards: dict[str, SymmetryCard] = {}
        self._cards, self._note = Holder(), label(role="muted")
        self.grid, self.steps = Table("Class by class"), label()
        self._by_class = boxed(column(label("Class by class", "heading"), self.grid, spacing=5))
        self._next = boxed(column(label("What to do next", "heading"), self.steps, spacing=5))
        self.predict_folder = button("Predict a folder…", lambda: predict(True))
        self.predict_file = button("Predict a file…", lambda: predict(False))
        self.report = button("Save the report…", save_report)
        self.evidence = button("See the evidence", show_evidence)
        self._actions = boxed(
            row(self.predict_folder, self.predict_file, self.report, STRETCH, self.evidence, margin=8), "bar"
        )
        self._actions.setStyleSheet(f"#bar {{ border-top: 1px solid {theme.LINE}; }}")
        lead = column(
            self.finding,
            self.recommendation,
            self.expected,
            self.beside,
            self._threshold,
            self.remark,
            spacing=4,
        )
        parts = (
            self.stale,
            lead,
            self.risks,
            self.problem,
            self._cards,
            self._note,
            self._by_class,
            self._next,
        )
        page = boxed(column(*parts, STRETCH, margin=MARGIN, spacing=10), "paper")
        column(scrolling(page), self._actions, on=self, spacing=0)

    def refresh(self) -> None:
        super().refresh()
        state, obstacle = self.session.switching, self.session.obstacle_to_switch
        self.problem.say(Failure.of(state.error).message if state.error else "")
        for name, each in self.cards.items():
            each.show_work(state.progress if state.busy and state.symmetry == name else None, obstacle)

    def show_record(self, record: RunRecord | None) -> None:
        result = record.shown if record and record.shown and answer.has_answer(record.shown) else None
        for part in (self._next, self._actions):
            part.setVisible(result is not None)
        self._show_lead(record, result)
        self._show_symmetries(result)
        self._show_grid(result)
        if result and result.started:
            self.steps.setText("\n".join(f"•  {each}" for each in answer.next_steps(result)))
            self.predict_folder.setVisible(result.started.data.modality.drawn_as != "rows")

    def _show_lead(self, record: RunRecord | None, result: Result | None) -> None:
        words = headline(self.session)
        is_searched = result is not None and bool(answer.symmetry_answers(result))
        finding = " ".join(summary.finding_sentences(result)) if result and is_searched else words.sentence
        show_text(self.finding, finding if record and not record.live else "")
        show_text(
            self.recommendation, " ".join(answer.recommendation(result)) if result and is_searched else ""
        )
        show_text(self.expected, card.headline(result.card) if result and result.card else "")
        show_text(self.beside, summary.beside_sentence(result) if result else "")
        self.at_threshold.setText(threshold_sentence(result) if result else "")
        self._threshold.setVisible(bool(self.at_threshold.text()))
        with QSignalBlocker(self.threshold):
            self.threshold.setValue(
                round(100 * result.started.data.threshold) if result and result.started else 50
            )
        show_text(self.remark, words.aside if result else NOT_YET)
        self.risks.say(with_controls("\n".join(answer.risks(result))) if result else "")

    def _show_symmetries(self, result: Result | None) -> None:
        said = answer.symmetry_answers(result) if result else []
        self.cards = {
            each.name: SymmetryCard(
                each, result.started.data, partial(self._switch, each.name), self.session.cancel_switch
            )
            for each in said
            if result and result.started
        }
        self._cards.hold(boxed(column(*self.cards.values())) if said else None)
        is_measured = any(choices.choice_sheet(each).rows for each in said)
        show_text(self._note, answer.choice_note(result) if result and is_measured else "")

    def _show_grid(self, result: Result | None) -> None:
        grid = answer.class_grid(result) if result else []
        self._by_class.setVisible(bool(grid))
        if result and grid:
            rows = [[Cell(name, bold=True), *(_cell(*each) for each in cells)] for name, cells in grid]
            self.grid.show_rows(choices.grid_sheet(result).headers, rows)
            self.grid.fit_height(MOST_CLASSES)

    def _switch(self, symmetry: str, heed: bool) -> None:
        if self._agree_to_code():
            self.session.switch(symmetry, heed)
        self.refresh()


def _cell(text: str, tone: answer.Tone) -> Cell:
    return Cell(text, tentative=tone == "open", tint=theme.WARNING_TINT * (tone == "changes"))
