"""The score's terms and the accuracies: within one fit on the left, and across the search on the right."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QGridLayout, QWidget

from asymmetry.app.plots import terms
from asymmetry.app.plots.chart import Chart
from asymmetry.app.plots.fit_choice import FitChoice
from asymmetry.app.plots.legend import Legend
from asymmetry.app.state.record import FitRecord, RunRecord
from asymmetry.app.widgets.layout import STRETCH, column, row
from asymmetry.app.widgets.text import label
from asymmetry.engine.frontend.events import HypothesisScored, Point

MS_BETWEEN_LIVE_DRAWINGS = 400  # Drawing holds the interpreter's lock, so training waits for it.


def legend_of_terms(across: int) -> Legend:
    return Legend(terms.score_lines() | terms.ACCURACY_LINES, terms.MEANINGS, across)


class ChartPair:
    """Scores above accuracies, over the same axis."""

    def __init__(self, x_label: str, title: str) -> None:
        self.scores = Chart(x_label, "nats (log)", "nats", terms.score_lines())
        self.scores.plot.getAxis("bottom").setStyle(showValues=False)
        self.scores.plot.getAxis("bottom").showLabel(False)
        self.scores.setAccessibleName(f"{title}: the scores")
        self.accuracy = Chart(x_label, "accuracy", "share", terms.ACCURACY_LINES)
        self.accuracy.setAccessibleName(f"{title}: the accuracy")
        self.with_environments = False

    def show_fit(self, fit: FitRecord | None) -> None:
        points, span = fit.points if fit else [], fit.span if fit else (0, 100)
        for chart in (self.scores, self.accuracy):
            chart.name_x(fit.axis if fit else "training step")
        has_few_points = fit is not None and fit.started.counts_examples
        self.show_events([point.step for point in points], points, span, marked=has_few_points)

    def show_events(
        self,
        x: Sequence[int],
        events: Sequence[Point | HypothesisScored],
        span: tuple[float, float],
        marked: bool,
    ) -> None:
        scores = [terms.score_terms(event, self.with_environments) for event in events]
        for chart, metrics in ((self.scores, scores), (self.accuracy, [*map(terms.accuracies, events)])):
            values = {name: [each[name] for each in metrics] for name in chart.curves}
            chart.show_lines(x, values, span, marked=marked)


class LivePlots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._record: RunRecord | None = None
        self._drawn_fit: object = ()
        self._drawn_search: object = ()
        self._pause = QTimer(self, interval=MS_BETWEEN_LIVE_DRAWINGS, singleShot=True)
        self._pause.timeout.connect(self._draw_live)
        self.fit, self.search = (
            ChartPair("training step", "During a fit"),
            ChartPair("hypothesis, in the order scored", "Across the search"),
        )
        self.fit_choice = FitChoice()
        self.fit_choice.activated.connect(self._draw)
        self.legend = legend_of_terms(across=7)

        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        grid.setHorizontalSpacing(14)
        grid.addLayout(self.fit_choice.heading(), 0, 0)
        self.early = label("early estimates", "muted", wrap=False)
        grid.addLayout(row(label("Across the search", "heading", wrap=False), self.early, STRETCH), 0, 1)
        for place, pair in enumerate((self.fit, self.search)):
            grid.addWidget(pair.scores, 1, place)
            grid.addWidget(pair.accuracy, 2, place)
            grid.setColumnStretch(place, 1)
        grid.setRowStretch(1, 6)
        grid.setRowStretch(2, 5)
        column(grid, row(STRETCH, self.legend, STRETCH), on=self, spacing=2)

    def show_record(self, record: RunRecord | None) -> None:
        self._record = record
        fits, telling = (list(record.fits.values()), record.telling_fit) if record else ([], None)
        self.fit_choice.offer(record, fits, telling, chosen=bool(record and record.finished))
        self.early.setVisible(bool(record and record.early))
        self.legend.labels["Test"].setText(record.held_out_name if record else "Test")
        self.search.with_environments = bool(record and record.environments)
        self.legend.entries["ENV"].setVisible(self.search.with_environments)
        for pair in (self.fit, self.search):
            pair.accuracy.show_measure(numeric=bool(record and record.numeric))
        if not (record and record.live):
            self._draw()
        elif not self._pause.isActive():
            self._draw_live()

    def show_fit(self, number: int) -> None:
        self.fit_choice.choose(number)
        self._draw()

    def _draw_live(self) -> None:
        before = self._drawn_fit, self._drawn_search
        self._draw()
        if before != (self._drawn_fit, self._drawn_search):
            self._pause.start()

    def _draw(self) -> None:
        record, fit = self._record, self.fit_choice.shown
        points = fit.points if fit else []
        if (state := (record, fit and fit.started, len(points))) != self._drawn_fit:
            self._drawn_fit = state
            self.fit.show_fit(fit)
        hypotheses, leading = (record.hypotheses, record.leading_hypothesis) if record else ([], None)
        if (progress := (record, hypotheses, leading)) != self._drawn_search:
            self._drawn_search = progress
            numbers = range(1, len(hypotheses) + 1)
            self.search.show_events(numbers, hypotheses, (0.6, max(len(hypotheses), 3) + 0.4), marked=True)
            for chart in (self.search.scores, self.search.accuracy):
                chart.highlight(hypotheses.index(leading) + 1 if leading else None)
