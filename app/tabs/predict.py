"""The result's model on new data: its predictions and, where the data has labels, its report card."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QProgressBar, QStackedWidget, QWidget

from asymmetry.app import messages, theme
from asymmetry.app.panels.reading_options import DATA_FILTERS
from asymmetry.app.state.advice import with_controls
from asymmetry.app.state.jobs import Failure
from asymmetry.app.state.session import Session
from asymmetry.app.tabs.prediction_table import PredictionTable
from asymmetry.app.tabs.report_card import ReportCardView
from asymmetry.app.tabs.tab import MARGIN, StaleMark, Tab
from asymmetry.app.widgets.fold import Fold
from asymmetry.app.widgets.layout import STRETCH, boxed, button, column, row, scrolling
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.text import label, show_text
from asymmetry.engine.frontend.data import shrunk
from asymmetry.engine.frontend.report import card, write_sheet
from asymmetry.engine.frontend.results import Scored, metric_text
from asymmetry.engine.frontend.system import ConsentRequired, count, stem_for

NOT_YET = "Once a run has a model, drop new examples here to get its predictions."
INVITATION = "Drop a folder or a file here, and the model predicts each example."
WITH_LABELS = {
    "pictures": "If the images are in a folder for each class, you also get a report card for them.",
    "curves": "If they have labels, you also get a report card for them.",
    "rows": "If the table has the label's column, you also get a report card for it.",
}
NEEDS_CONSENT = "This result holds Python code, which runs only once you allow it."
STEPS = 1000


class PredictTab(Tab):
    title = "Predict"

    def __init__(self, session: Session, agree_to_code: Callable[[], object]) -> None:
        super().__init__(session)
        self.stale, self.problem = StaleMark(session), Notice("warning", "Allow…", agree_to_code)
        self.heading, self.flags, self.cautions = label(scale=1.15), label(), label()
        self.notes = label(role="muted")
        self._reading = Fold("How it was read", self.notes)
        self.choose_folder = button("Choose a folder…", lambda: self.choose(folder=True))
        self.choose_file = button("Choose a file…", lambda: self.choose(folder=False))
        self.save = button("Save as CSV…", self._save, "Every prediction, in the order on show.")
        self.stop = button("Cancel", lambda: session.score(()))
        self.bar, self._doing = QProgressBar(textVisible=False, maximum=STEPS), label(role="muted")
        self.show_predictions, self.show_card = button("Predictions"), button("Report card")
        self._views, self._switch = QStackedWidget(), QButtonGroup(self)
        for place, each in enumerate((self.show_predictions, self.show_card)):
            each.setCheckable(True)
            self._switch.addButton(each, place)
        self._switch.idClicked.connect(self._views.setCurrentIndex)
        self.table: PredictionTable | None = None
        self.card: ReportCardView | None = None
        self._scored: Scored | None = None

        self.invitation, self._hint = label(scale=1.15), label(role="muted")
        for each_label in (self.invitation, self._hint):
            each_label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._empty = boxed(column(STRETCH, self.invitation, self._hint, STRETCH), "target")
        self._empty.setStyleSheet(f"#target {{ border: 1px dashed {theme.BORDER}; border-radius: 8px; }}")
        self._busy = boxed(column(self._doing, row(self.bar, self.stop, spacing=12), STRETCH))
        self._summary = boxed(column(self.heading, self.flags, self.cautions, self._reading, spacing=4))
        actions = row(
            self.show_predictions, self.show_card, STRETCH, self.choose_folder, self.choose_file, self.save
        )
        areas = (self._empty, self._busy, self._views)
        page = column(self.stale, self.problem, self._summary, actions, *areas, on=self, margin=MARGIN)
        for area in areas:
            page.setStretchFactor(area, 1)

    def refresh(self) -> None:
        state, record = self.session.scoring, self.session.record
        self.stale.refresh()
        error, scored, busy = state.scored.error, state.scored.value, state.scored.busy
        asks = isinstance(error, ConsentRequired)
        self.problem.say(NEEDS_CONSENT if asks else Failure.of(error).message if error else "", remedy=asks)
        if scored is not self._scored:
            self._show(scored)
        modality = record.started.data.modality if state.has_model and record and record.started else None
        self.invitation.setText(INVITATION if modality else NOT_YET)
        self._hint.setText(WITH_LABELS[modality.drawn_as] if modality else "")
        self.bar.setValue(round(STEPS * state.progress[0]))
        self._doing.setText(state.progress[1])
        shown: dict[QWidget, bool] = {
            self._empty: not (busy or scored),
            self._busy: busy,
            self.choose_file: bool(modality),
            self.choose_folder: bool(modality and not modality.has_columns),
            **dict.fromkeys((self._summary, self._views, self.save), bool(scored)),
            **dict.fromkeys((self.show_predictions, self.show_card), bool(scored and scored.card)),
        }
        for part, is_shown in shown.items():
            part.setVisible(is_shown)

    def _show(self, scored: Scored | None) -> None:
        self._scored, self.table, self.card = scored, None, None
        while (view := self._views.widget(0)) is not None:
            self._views.removeWidget(view)
            view.deleteLater()
        if scored is None:
            return
        self.table = PredictionTable(scored)
        self._views.addWidget(self.table)
        self.show_predictions.setChecked(True)
        heading = f"{scored.source}: {count(len(scored.x), 'example')}"
        if graded := scored.card:
            mistaken = [shrunk(scored.x[at], scored.schema) for at in scored.mistaken]
            self.card = ReportCardView(graded, scored.schema, mistaken)
            self._views.addWidget(scrolling(boxed(column(self.card, STRETCH), "paper")))
            value = metric_text(graded.overall.value, graded.numeric)
            heading += f", with a typical error of {value}" if graded.numeric else f", {value} right"
            heading += f" among the {graded.overall.examples:,} with labels" * (
                graded.overall.examples < len(scored.x)
            )
        self.heading.setText(heading)
        self.flags.setText(card.flag_sentence(scored))
        show_text(self.cautions, " ".join(scored.cautions))
        self.notes.setText(with_controls("\n".join(scored.notes)))
        self._reading.setVisible(bool(scored.notes))

    def choose(self, *, folder: bool) -> bool:
        """Asks for new examples, and says whether any were chosen."""
        path = (
            messages.choose_folder(self, "Predict a folder", self.session.folder)
            if folder
            else messages.choose_file(self, "Predict new examples", DATA_FILTERS, self.session.folder)
        )
        if path:
            self.session.score([path])
        return path is not None

    def _save(self) -> None:
        if not ((scored := self._scored) and self.table):
            return
        name, order = stem_for(f"{Path(scored.source).stem} predictions", "predictions"), self.table.order
        if path := messages.choose_target(self, "Save", "CSV (*.csv)", self.session.folder / f"{name}.csv"):
            self.session.write(
                "predictions", path, lambda _: write_sheet(card.prediction_sheet(scored, order), path)
            )
