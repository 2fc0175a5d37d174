"""The result's model on new data: what changed, its predictions and, with labels, its report card."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget, QWidget

from asymmetry.app import messages
from asymmetry.app.answer.closer_look import HINT, HeatDialog
from asymmetry.app.answer.report_card import ReportCardView
from asymmetry.app.run_commands import RunCommands
from asymmetry.app.state.advice import with_controls
from asymmetry.app.state.jobs import Failure
from asymmetry.app.state.session import Session
from asymmetry.app.use.changes import Changes
from asymmetry.app.use.prediction_table import PredictionTable
from asymmetry.app.widgets.busy import Busy
from asymmetry.app.widgets.layout import STRETCH, boxed, button, column, row, scrolling
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.pane import MARGIN, Pane
from asymmetry.app.widgets.segments import Segments
from asymmetry.app.widgets.text import label, show_text
from asymmetry.engine.frontend.data import shrunk
from asymmetry.engine.frontend.report import card, write_sheet
from asymmetry.engine.frontend.results import Scored, answer_text, metric_text
from asymmetry.engine.frontend.system import ConsentRequired, count, stem_for

NOT_YET = "Once a run has a model, drop new examples here to get its predictions."
INVITATION = "Drop a folder or a file here, to see what has changed, and to get predictions."
WITH_LABELS = {
    "pictures": "If the images are in a folder for each class, you also get a report card for them.",
    "curves": "If they have labels, you also get a report card for them.",
    "rows": "If the table has the label's column, you also get a report card for it.",
}
NEEDS_CONSENT = "This result holds Python code, which runs only once you allow it."
VIEWS = {
    "changes": "What changed",
    "predictions": "Predictions",
    "card": "Report card",
    "reading": "How it was read",
}


class PredictPane(Pane):
    def __init__(self, session: Session, runs: RunCommands) -> None:
        super().__init__(session)
        self._runs = runs
        self.changes: Changes | None = None
        self.problem, self.busy = (
            Notice("warning", "Allow…", runs.load_code_of_result),
            Busy("Predicting", self._stop),
        )
        self.heading, self.forecast = label(scale=1.3), label(role="heading")
        self.facts, self.cautions = label(role="muted"), label()
        self.save = button("Save as CSV…", self._save, "Every prediction, in the order on show.")
        self.views, self._view = Segments(VIEWS, self._turn_to), QStackedWidget()
        self._pages: dict[str, QWidget] = {}
        self.table: PredictionTable | None = None
        self.card: ReportCardView | None = None
        self._scored: Scored | None = None
        self.invitation, self._hint = label(scale=1.15), label(role="muted")
        for each in (self.invitation, self._hint):
            each.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._empty = boxed(column(STRETCH, self.invitation, self._hint, STRETCH), "target")
        words = column(self.heading, self.forecast, self.facts, self.cautions, spacing=4)
        (filled := column(words, row(self.views, STRETCH, self.save), self._view)).setStretch(2, 1)
        self._filled = boxed(filled)
        layout = column(self.problem, self.busy, self._empty, self._filled, STRETCH, on=self, margin=MARGIN)
        for area in (self._empty, self._filled):
            layout.setStretchFactor(area, 1000)

    def refresh(self) -> None:
        state, record = self.session.scoring, self.session.record
        error, scored, is_busy = state.scored.error, state.scored.value, state.scored.busy
        asks = isinstance(error, ConsentRequired)
        self.problem.say(NEEDS_CONSENT if asks else Failure.of(error).message if error else "", remedy=asks)
        if scored is not self._scored:
            self._show(scored)
        modality = record.started.data.modality if state.has_model and record and record.started else None
        self.invitation.setText(INVITATION if modality else NOT_YET)
        self._hint.setText(WITH_LABELS[modality.drawn_as] if modality else "")
        switching = self.session.switching
        self.busy.show_work(switching.progress if switching.busy else state.progress if is_busy else None)
        for each in self.changes.rows if self.changes else ():
            each.allow_choice(self.session.obstacle_to_switch, is_fitting=switching.busy)
        self._empty.setVisible(not (is_busy or scored))
        self._filled.setVisible(scored is not None)

    def _stop(self) -> None:
        if self.session.switching.busy:
            self.session.cancel_switch()
        else:
            self.session.score(())

    def _explain(self, at: int) -> None:
        if scored := self._scored:
            said = answer_text(scored.schema, scored.predicted[at])
            title = f"Example {scored.name_of(at)} is predicted as {said}."
            HeatDialog(self.session, title, lambda: scored.x[at], self).show()

    def _turn_to(self, view: str) -> None:
        self.views.show_value(view)
        self._view.setCurrentWidget(self._pages[view])

    def _show(self, scored: Scored | None) -> None:
        self._scored, self.table, self.card, self.changes = scored, None, None, None
        while self._pages:
            self._view.removeWidget(gone := self._pages.popitem()[1])
            gone.deleteLater()
        if scored is None:
            return
        record, field, before = self.session.record, scored.field, self.session.scoring.before
        if field and record and record.result:
            self.changes = Changes(scored, record.result, self._runs.choose)
            self._pages["changes"] = _scrolled(self.changes)
        self.table = table = PredictionTable(scored)
        table.clicked.connect(lambda index: self._explain(table.example_at(index)))
        self._pages["predictions"] = boxed(
            column(table, label(f"{card.flag_sentence(scored)} {HINT}", "muted"))
        )
        if scored.notes:
            self._pages["reading"] = _scrolled(label(with_controls("\n".join(scored.notes))))
        heading = f"{scored.source}: {count(len(scored.x), 'example')}"
        if graded := scored.card:
            mistaken = [shrunk(scored.x[at], scored.schema) for at in scored.mistaken]
            self.card = ReportCardView(graded, scored.schema, mistaken)
            self.card.picked.connect(lambda at: self._explain(int(scored.mistaken[at])))
            self._pages["card"] = _scrolled(self.card)
            value = metric_text(graded.overall.value, graded.numeric)
            heading += f", with a typical error of {value}" if graded.numeric else f", {value} right"
            heading += f" among the {graded.overall.examples:,} with labels" * (
                graded.overall.examples < len(scored.x)
            )
        self.heading.setText(field.headline if field else heading)
        show_text(self.facts, f"{heading}." if field else "")
        show_text(self.forecast, _forecast(scored, before))
        show_text(self.cautions, " ".join(scored.cautions))
        for name, each in self.views.buttons.items():
            each.setVisible(name in self._pages)
        for view in self._pages.values():
            self._view.addWidget(view)
        self._turn_to("changes" if self.changes and scored.changes else "predictions")

    def _save(self) -> None:
        if not ((scored := self._scored) and self.table):
            return
        name, order = stem_for(f"{Path(scored.source).stem} predictions", "predictions"), self.table.order
        if path := messages.choose_target(self, "Save", "CSV (*.csv)", self.session.folder / f"{name}.csv"):
            self.session.write(
                "predictions", path, lambda _: write_sheet(card.prediction_sheet(scored, order), path)
            )


def _forecast(scored: Scored, before: Scored | None) -> str:
    if scored.field is None:
        return ""
    earlier = before.field.forecast if before and before.field else None
    if earlier is None or earlier == scored.field.forecast:
        return scored.field.forecast.sentence
    value = metric_text(earlier.value, numeric=True) if earlier.numeric else f"{earlier.value:.0%}"
    return f"{scored.field.forecast.sentence} For the model before this one, it was about {value}."


def _scrolled(content: QWidget) -> QWidget:
    return scrolling(boxed(column(content, STRETCH), "paper"))
