"""The chosen model beside a plain model, and how invariant it was measured to be."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from asymmetry.app import theme
from asymmetry.app.plots.chart import Chart, Line
from asymmetry.app.plots.legend import Legend
from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.session import Session
from asymmetry.app.tabs.tab import MARGIN, RecordTab
from asymmetry.app.widgets.layout import STRETCH, boxed, column, row, scrolling
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.app.widgets.text import label, show_text
from asymmetry.engine.frontend.events import Finished
from asymmetry.engine.frontend.report import MODEL, PLAIN
from asymmetry.engine.frontend.results import metric_text

LINES = {MODEL: Line(theme.BLUE, "o"), PLAIN: Line(theme.ORANGE, "s", Qt.PenStyle.DashLine)}
NO_TEST_SET = "There is no test set."
SIMULATED = (
    "The simulated rows are held-out examples that were transformed here, with their labels kept. They are "
    "no real shift, and mean little for a symmetry that the label depends on."
)


class AccuracyTab(RecordTab):
    title = "Accuracy"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.remark = label(role="muted")
        self.scores = Table("Accuracy", stretch=[1, 2])
        self.invariance = Table("Measured invariance", stretch=[0, 1, 2])
        self.chart = Chart("training step", "accuracy", "share", LINES)
        self.chart.setMinimumHeight(150)
        self._chart_title = label(role="heading", wrap=False)
        self.heading, self._meaning = label("Accuracy", "heading"), label(role="muted")
        self._invariance_part = boxed(
            column(label("Measured invariance", "heading"), self.invariance, self._meaning, spacing=6)
        )
        self._chart_part = boxed(
            column(row(self._chart_title, STRETCH, Legend(LINES)), self.chart, spacing=2)
        )
        self.chart.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        accuracy = column(self.heading, self.scores, self.remark, spacing=6)
        page = column(
            self.stale, accuracy, self._invariance_part, self._chart_part, margin=MARGIN, spacing=14
        )
        page.setStretch(3, 100)
        page.addStretch(1)
        column(scrolling(boxed(page, "paper")), on=self)

    def show_record(self, record: RunRecord | None) -> None:
        finished = record.finished if record else None
        numeric = bool(record and record.numeric)
        self.heading.setText("Root mean squared error (lower is better)" if numeric else "Accuracy")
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
        self._draw_training(record)

    def _draw_training(self, record: RunRecord | None) -> None:
        fits = {MODEL: record.kept_fit, PLAIN: record.fit_of("baseline")} if record else {}
        self._chart_part.setVisible(any(fits.values()))
        if record and any(fits.values()):
            measure = "error" if record.numeric else "accuracy"
            oracle = " (oracle)" * bool(record.finished and record.finished.oracle)
            self._chart_title.setText(f"{record.held_out_name} {measure} during training{oracle}")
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


def _invariance(finished: Finished) -> list[list[Cell]]:
    return [
        [
            Cell(name),
            Cell("roughly, by sampling" if name in finished.sampled else "exactly, by construction"),
            Cell("cannot be measured" if error is None else f"{error:.2g}"),
        ]
        for name, error in finished.invariance_error.items()
    ]
