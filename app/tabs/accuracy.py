"""The chosen model: its report card, a plain model beside it, what it is made of, and how invariant it is."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from asymmetry.app import theme
from asymmetry.app.plots.chart import Chart, Line
from asymmetry.app.plots.legend import Legend
from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.session import Session
from asymmetry.app.tabs.report_card import ReportCardView
from asymmetry.app.tabs.tab import MARGIN, RecordTab
from asymmetry.app.widgets.layout import STRETCH, Holder, boxed, column, row, scrolling
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.app.widgets.text import label, show_text
from asymmetry.engine.frontend.events import Finished, Raced
from asymmetry.engine.frontend.report import MODEL, PLAIN
from asymmetry.engine.frontend.results import Result, metric_text

LINES = {MODEL: Line(theme.BLUE, "o"), PLAIN: Line(theme.ORANGE, "s", Qt.PenStyle.DashLine)}
NO_TEST_SET = "There is no test set."
RACE = "Each learner was tried while ignoring nothing. A costlier one needed a clearly lower loss to win."
SIMULATED = (
    "The simulated rows are held-out examples that were transformed here, with their labels kept. They are "
    "no real shift, and mean little for a symmetry that the label depends on."
)


class AccuracyTab(RecordTab):
    title = "Accuracy"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.remark, self._card_place = label(role="muted"), Holder()
        self.card: ReportCardView | None = None
        self._graded: object = ()
        self.scores = Table("Accuracy", stretch=[1, 2])
        self.invariance = Table("Measured invariance", stretch=[0, 1, 2])
        self.chart = Chart("training step", "accuracy", "share", LINES)
        self.chart.setMinimumHeight(150)
        self._chart_title = label(role="heading", wrap=False)
        self.heading, self._meaning = label("Accuracy", "heading"), label(role="muted")
        self._invariance_part = boxed(
            column(label("Measured invariance", "heading"), self.invariance, self._meaning, spacing=6)
        )
        self.learner, self.race = label(), Table("The learners that were tried", stretch=[0])
        self._race_part = boxed(column(self.race, label(RACE, "muted"), spacing=6))
        self._learner_part = boxed(
            column(label("The learner", "heading"), self.learner, self._race_part, spacing=6)
        )
        self._chart_part = boxed(
            column(row(self._chart_title, STRETCH, Legend(LINES)), self.chart, spacing=2)
        )
        self.chart.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        accuracy = column(self.heading, self.scores, self.remark, spacing=6)
        parts = (self._card_place, accuracy, self._learner_part, self._invariance_part, self._chart_part)
        page = column(self.stale, *parts, margin=MARGIN, spacing=14)
        page.setStretch(len(parts), 100)
        page.addStretch(1)
        column(scrolling(boxed(page, "paper")), on=self)

    def show_record(self, record: RunRecord | None) -> None:
        finished = record.finished if record else None
        numeric = bool(record and record.numeric)
        self._show_card(record.result if record else None)
        measure = "Root mean squared error (lower is better)" if numeric else "Accuracy"
        self.heading.setText(measure + ", beside a plain model" * bool(self.card))
        self._meaning.setText(
            "The error is the most that a symmetry moved a prediction, "
            + ("in standard deviations of the label." if numeric else "from 0 (not at all) to 1.")
        )
        self.chart.show_measure(numeric=numeric)
        scores, invariance = (_scores(finished, numeric), _invariance(finished)) if finished else ([], [])
        self.scores.show_rows(
            ["Examples", MODEL + " (oracle)" * bool(finished and finished.oracle), PLAIN], scores
        )
        self.invariance.show_rows(["Ignored symmetry", "How", "Invariance error"], invariance)
        for table in (self.scores, self.invariance):
            table.fit_height(30)
        self.scores.setVisible(bool(scores))
        self._invariance_part.setVisible(bool(invariance))
        show_text(self.remark, _remark(record))
        self._show_learner(finished.learner if finished else "", record.raced if record else [], numeric)
        self._draw_training(record)

    def _show_card(self, result: Result | None) -> None:
        if (graded := result.card if result else None) is self._graded:
            return
        self._graded, self.card = graded, None
        if graded and result and result.started and result.finished:
            mistaken = [] if result.mistaken is None else list(result.mistaken)
            self.card = ReportCardView(graded, result.started.data, mistaken, oracle=result.finished.oracle)
        self._card_place.hold(self.card)

    def _show_learner(self, learner: str, raced: Sequence[Raced], numeric: bool) -> None:
        show_text(self.learner, f"The model is made of {learner}." if learner else "")
        headers = ["Learner", "Examples", f"Held-out {'error' if numeric else 'accuracy'}"]
        self.race.show_rows(headers, [_entry(each, numeric) for each in raced])
        self.race.fit_height(30)
        self._race_part.setVisible(len(raced) > 1)
        self._learner_part.setVisible(bool(learner) or len(raced) > 1)

    def _draw_training(self, record: RunRecord | None) -> None:
        fits = {MODEL: record.kept_fit, PLAIN: record.plain_fit} if record else {}
        has_curve = any(len(fit.points) > 1 for fit in fits.values() if fit)
        self._chart_part.setVisible(has_curve)
        if record and has_curve:
            measure = "error" if record.numeric else "accuracy"
            oracle = " (oracle)" * bool(record.finished and record.finished.oracle)
            self._chart_title.setText(f"{record.held_out_name} {measure} during training{oracle}")
            self.chart.name_x(next(fit.axis for fit in fits.values() if fit))
            points = {name: fit.points if fit else [] for name, fit in fits.items()}
            self.chart.show_lines(
                {name: [point.step for point in each] for name, each in points.items()},
                {name: [point.held_out for point in each] for name, each in points.items()},
                (0, max(fit.started.steps for fit in fits.values() if fit)),
                marked=True,
            )


def _remark(record: RunRecord | None) -> str:
    if record is None:
        return "Press Run. The model that the search chooses is then compared here with a plain model."
    if record.live:
        return "The results come once the search is over and the final model is trained."
    if record.finished is None or record.finished.stopped:
        return "This run ended before its model was measured."
    if record.finished.metrics[0].test is None:
        return f"{NO_TEST_SET} {SIMULATED}" if record.finished.simulated else NO_TEST_SET
    return ""


def _scores(finished: Finished, numeric: bool) -> list[list[Cell]]:
    longest = max((each or 0 for row in finished.rows for each in row[1:]), default=1) if numeric else 1

    def bar(metric: float | None, colour: str) -> Cell:
        if metric is None:
            return Cell("–")
        return Cell(metric_text(metric, numeric), metric, bar=(metric / (longest or 1), colour))

    return [
        [Cell(title), bar(model, theme.BLUE), bar(baseline, theme.ORANGE)]
        for title, model, baseline in finished.rows
    ]


def _entry(raced: Raced, numeric: bool) -> list[Cell]:
    cells = [
        (raced.description[:1].upper() + raced.description[1:] + " (chosen)" * raced.chosen, None),
        (f"{raced.examples:,}", raced.examples),
        (metric_text(raced.metric, numeric), raced.metric),
    ]
    return [Cell(text, number, tint=theme.ACCENT_TINT * raced.chosen) for text, number in cells]


def _invariance(finished: Finished) -> list[list[Cell]]:
    return [
        [
            Cell(name),
            Cell("roughly, by sampling" if name in finished.sampled else "exactly, by construction"),
            Cell("cannot be measured" if error is None else f"{error:.2g}"),
        ]
        for name, error in finished.invariance_error.items()
    ]
