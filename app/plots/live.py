"""The score's terms and the accuracies: within one fit on the left, and across the search on the right."""

from collections.abc import Sequence

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QGridLayout, QWidget

from asymmetry.app.forms.controls import ComboBox
from asymmetry.app.plots import terms
from asymmetry.app.plots.chart import Chart
from asymmetry.app.plots.legend import Legend
from asymmetry.app.state.record import FitRecord, RunRecord
from asymmetry.app.widgets.layout import STRETCH, column, row
from asymmetry.app.widgets.text import label
from asymmetry.engine.events import ClassScored, Point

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
        points, span = fit.points if fit else [], (0, max(1, fit.started.steps) if fit else 100)
        self.show_events([point.step for point in points], points, span, marked=False)

    def show_events(
        self, x: Sequence[int], events: Sequence[Point | ClassScored], span: tuple[float, float], marked: bool
    ) -> None:
        scores = [terms.score_terms(event, self.with_environments) for event in events]
        for chart, figures in ((self.scores, scores), (self.accuracy, [*map(terms.accuracies, events)])):
            values = {name: [each[name] for each in figures] for name in chart.curves}
            chart.show_lines(x, values, span, marked=marked)


class LivePlots(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._record: RunRecord | None = None
        self._fit_numbers: list[int] = []
        self._drawn_fit: object = ()
        self._drawn_search: object = ()
        self._pause = QTimer(self, interval=MS_BETWEEN_LIVE_DRAWINGS, singleShot=True)
        self._pause.timeout.connect(self._draw_live)
        self.fit, self.search = (
            ChartPair("training step", "During a fit"),
            ChartPair("class, in the order scored", "Across the search"),
        )
        self.fit_choice = ComboBox()
        self.fit_choice.setAccessibleName("The fit to show")
        self.fit_choice.addItem("")
        self.fit_choice.activated.connect(self._draw)
        self.legend = legend_of_terms(across=7)

        grid = QGridLayout()
        grid.setVerticalSpacing(0)
        grid.setHorizontalSpacing(14)
        heading = row(label("During a fit", "heading", wrap=False), self.fit_choice, spacing=10)
        heading.setStretch(1, 1)
        grid.addLayout(heading, 0, 0)
        grid.addWidget(label("Across the search", "heading"), 0, 1)
        for place, pair in enumerate((self.fit, self.search)):
            grid.addWidget(pair.scores, 1, place)
            grid.addWidget(pair.accuracy, 2, place)
            grid.setColumnStretch(place, 1)
        grid.setRowStretch(1, 6)
        grid.setRowStretch(2, 5)
        column(grid, row(STRETCH, self.legend, STRETCH), on=self, spacing=2)

    def show_record(self, record: RunRecord | None) -> None:
        if record is not self._record:
            self._record, self._fit_numbers = record, []
            self.fit_choice.clear()
            self.fit_choice.addItem("")
        for number, fit in list(record.fits.items() if record else ())[len(self._fit_numbers) :]:
            self._fit_numbers.append(number)
            self.fit_choice.addItem(record.name_of(fit.started) if record else "")
        telling = record.telling_fit if record else None
        lead = "Live" if record and record.live else "Chosen" if record and record.finished else "Last"
        self.fit_choice.setItemText(
            0, f"{lead}: {record.name_of(telling.started)}" if record and telling else "No fit yet"
        )
        self.fit_choice.setEnabled(telling is not None)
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
        if number in self._fit_numbers:
            self.fit_choice.setCurrentIndex(self._fit_numbers.index(number) + 1)
            self._draw()

    def _draw_live(self) -> None:
        before = self._drawn_fit, self._drawn_search
        self._draw()
        if before != (self._drawn_fit, self._drawn_search):
            self._pause.start()

    def _shown_fit(self) -> FitRecord | None:
        if self._record is None:
            return None
        choice = self.fit_choice.currentIndex()
        return self._record.fits[self._fit_numbers[choice - 1]] if choice > 0 else self._record.telling_fit

    def _draw(self) -> None:
        record, fit = self._record, self._shown_fit()
        points = fit.points if fit else []
        if (state := (record, fit and fit.started, len(points))) != self._drawn_fit:
            self._drawn_fit = state
            self.fit.show_fit(fit)
        classes, leading = (record.classes, record.leading_class) if record else ([], None)
        if (progress := (record, len(classes), leading)) != self._drawn_search:
            self._drawn_search = progress
            numbers = range(1, len(classes) + 1)
            self.search.show_events(numbers, classes, (0.6, max(len(classes), 3) + 0.4), marked=True)
            for chart in (self.search.scores, self.search.accuracy):
                chart.highlight(classes.index(leading) + 1 if leading else None)
