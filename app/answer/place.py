"""Where a finished run lands."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from asymmetry.app import theme
from asymmetry.app.answer.closer_look import HeatDialog, SensitivityDialog
from asymmetry.app.answer.model_card import ModelCard
from asymmetry.app.answer.report_card import ReportCardView
from asymmetry.app.answer.rows import RowView, every_row
from asymmetry.app.audit.findings import FindingsView
from asymmetry.app.forms.boxes import EXAMPLES_TO_DRAW_ON, RegionDialog
from asymmetry.app.run_commands import RunCommands
from asymmetry.app.state.advice import with_controls
from asymmetry.app.state.headline import headline
from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.session import Session
from asymmetry.app.widgets.busy import Busy
from asymmetry.app.widgets.expander import Expander
from asymmetry.app.widgets.layout import STRETCH, Holder, boxed, button, column, row
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.pane import MARGIN, RecordPane, page
from asymmetry.app.widgets.text import label, show_text
from asymmetry.engine.frontend.experiments import Region, varied_examples
from asymmetry.engine.frontend.report import answer_page, details
from asymmetry.engine.frontend.results import Result, answer

SIDE_WIDTH = 340
NOT_YET = "The answer comes once a run has finished."


class AnswerPlace(RecordPane):
    def __init__(
        self,
        session: Session,
        runs: RunCommands,
        use: Callable[[], object],
        save_report: Callable[[], object],
    ) -> None:
        super().__init__(session)
        self._runs = runs
        self._origin: object = None
        self.rows: list[RowView] = []
        self.details: dict[str, Expander] = {}
        self.audit: FindingsView | None = None
        self.headline, self.scope = label(scale=1.5), label(role="muted")
        self.risks, self._list, self._details_place = Notice("warning"), Holder(), Holder()
        self.draw = button("Ignore a region that you draw…", self._draw_region)
        self.draw.setProperty("role", "link")
        self.busy, self.model = (
            Busy("Fitting the model", session.cancel_switch),
            ModelCard(session, use, save_report),
        )
        self.busy.setContentsMargins(MARGIN, 8, MARGIN, 8)
        self.scroll_area = page(
            column(self.headline, self.scope, spacing=4),
            self.risks,
            self._list,
            row(self.draw, STRETCH),
            self._details_place,
        )
        self._side = page(self.model, name="side")
        self._side.setFixedWidth(SIDE_WIDTH)
        row(self._side, column(self.scroll_area, self.busy, spacing=0), on=self, spacing=0)

    def refresh(self) -> None:
        super().refresh()
        state = self.session.switching
        self.busy.show_work(state.progress if state.busy else None)
        obstacle, dataset = self.session.obstacle_to_switch, self.session.data_of_run
        for each in self.rows:
            each.allow_choice(obstacle, is_fitting=state.busy)
        self.draw.setVisible(not obstacle and dataset is not None and dataset.schema.modality.has_pixels)

    def row_named(self, name: str) -> RowView:
        return next(each for each in every_row(self.rows) if each.said.name == name)

    def show_record(self, record: RunRecord | None) -> None:
        shown, words = record.shown if record else None, headline(self.session)
        opened = {each.said.name for each in every_row(self.rows) if each.is_open}
        before = {each.said.name for each in self.rows}
        self.rows, self.details, self.audit = [], {}, FindingsView(shown) if shown and shown.audit else None
        if not (record and shown and shown.started and answer.has_answer(shown)):
            self._side.hide()
            self.headline.setStyleSheet("")
            show_text(
                self.headline, "" if self.audit else words.sentence if record and not record.live else NOT_YET
            )
            show_text(self.scope, words.remark if record and not self.audit else "")
            self.risks.say("")
            self._list.hold(self.audit)
            self._details_place.hold(None)
            return
        said = answer_page(shown)
        self._side.show()
        self.model.show_page(said, record, shown)
        show_text(self.headline, said.headline)
        self.headline.setStyleSheet(f"color: {theme.ERROR}" * said.is_alarming)
        show_text(self.scope, f"{said.scope} {words.aside}".strip())
        self.risks.say(with_controls("\n".join(said.risks)))
        self.rows = [RowView(each, shown.started.data, self._runs.choose) for each in said.rows]
        for each in self.rows:
            each.planting.connect(self._plant)
        self.details = self._details(shown)
        more = column(label("In detail", "heading"), *self.details.values(), spacing=6)
        self._list.hold(boxed(column(*self.rows, spacing=6)))
        self._details_place.hold(boxed(more))
        if record.origin is not self._origin:  # Another choice of model keeps the reader's place.
            self._origin, opened = record.origin, {each.name for each in said.rows[:1]}
            self.scroll_area.verticalScrollBar().setValue(0)
        opened |= {each.name for each in said.rows if each.badge == "Ignored"} - before
        for each in every_row(self.rows):
            each.open(each.said.name in opened or any(inner.name in opened for inner in each.said.rows))

    def _details(self, result: Result) -> dict[str, Expander]:
        assert result.started is not None
        rows: dict[str, Expander] = {
            each.name: RowView(each, result.started.data, self._runs.choose) for each in details(result)
        }
        if result.card is None:
            return rows
        title = "The predictions, and their errors" if result.numeric else "Each class, and the mistakes"
        return {"card": Expander(title, partial(self._report_card, result))} | rows

    def _report_card(self, result: Result) -> QWidget:
        assert result.card and result.started and result.finished
        mistaken = [] if result.mistaken is None else list(result.mistaken)
        view = ReportCardView(result.card, result.started.data, mistaken, oracle=result.finished.oracle)
        view.picked.connect(partial(self._explain, result))
        return view

    def _explain(self, result: Result, at: int) -> None:
        assert result.card and result.mistaken is not None
        miss, example = (
            result.card.mistakes[at],
            partial(answer.example_behind, result, at, self.session.data_of_run),
        )
        if self._runs.load_code_of_result():
            title = f"{miss.example}: the label is {miss.label}, and the model says {miss.predicted}."
            HeatDialog(self.session, title, example, self).show()

    def _plant(self, symmetry: str) -> None:
        if self._runs.load_code_of_result():
            SensitivityDialog(self.session, symmetry, self).show()

    def _draw_region(self) -> None:
        dataset = self.session.data_of_run
        assert dataset is not None
        dialog = RegionDialog(list(varied_examples(dataset.train, EXAMPLES_TO_DRAW_ON).x), self)
        dialog.accepted.connect(
            lambda: self._runs.choose(Region(name="drawn region", boxes=dialog.boxes.value()), False)
        )
        dialog.open()
