"""The terms of the score and the accuracies, during one fit."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QWidget

from asymmetry.app import theme
from asymmetry.app.plots.chart import Line
from asymmetry.app.plots.fit_choice import FitChoice
from asymmetry.app.plots.legend import Legend
from asymmetry.app.plots.panel import SYMBOLS, PanelPlot
from asymmetry.app.search.hypothesis_table import COLOURS
from asymmetry.app.state.record import RunRecord
from asymmetry.app.widgets.layout import STRETCH, Holder, boxed, column, row
from asymmetry.app.widgets.text import label, markup
from asymmetry.engine.frontend.events import HypothesisScored
from asymmetry.engine.frontend.search import Term

MS_BETWEEN_DRAWINGS = 400  # Drawing holds the interpreter's lock, so training waits for it.
DASHED = Qt.PenStyle.DashLine
ESTIMATES = {
    True: "Early points are quick fits to the first examples. A scored fit ends on its row.",
    False: "Points are running estimates from a few examples. A scored fit ends on its row.",
}
"""By whether the fit counts examples."""


def line_of(term: Term) -> Line:
    lines = {field: Line(colour, SYMBOLS[at]) for at, (field, colour) in enumerate(COLOURS.items())}
    lines |= {"score": Line(theme.INK, "+", DASHED), "train": Line(theme.SKY, "d")}
    return lines.get(term.field, Line(theme.RED, "t", DASHED))


class Curves(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._record: RunRecord | None = None
        self._drawn: object = ()
        self._keyed: object = ()
        self._pause = QTimer(self, interval=MS_BETWEEN_DRAWINGS, singleShot=True)
        self._pause.timeout.connect(self._draw)
        self.fit_choice, self.remark = FitChoice(), label(role="muted")
        self.fit_choice.activated.connect(self._draw)
        self.plots, self.legends = (PanelPlot(), PanelPlot()), (Holder(), Holder())
        sides = row(
            *(column(*each, spacing=0) for each in zip(self.plots, self.legends, strict=True)), spacing=16
        )
        for side in (0, 1):
            sides.setStretch(side, 1)
        column(self.fit_choice.heading(self.remark), sides, on=self, spacing=2).setStretch(1, 1)

    def show_record(self, record: RunRecord) -> None:
        self._record = record
        fits, is_chosen = list(record.fits.values()), record.board.chosen is not None
        self.fit_choice.offer(record, fits, record.telling_fit, chosen=is_chosen)
        if not (record.live and self._pause.isActive()):
            self._draw()

    def show_fit_of(self, scored: HypothesisScored) -> None:
        self.fit_choice.choose(scored.fit)
        self._draw()
        if self._record and (fit := self.fit_choice.shown) and fit.started.edges != scored.edges:
            name = self._record.board.name_of(scored.edges)
            self.remark.setText(f'"{name}" is read off this fit, and has no curve of its own.')

    def _draw(self) -> None:
        if (record := self._record) is None:
            return
        fit, board = self.fit_choice.shown, record.board
        started, points = (fit.started, fit.points) if fit else (None, [])
        if started and [each.step >= started.steps for each in points] == [True]:
            self.remark.setText("It was solved in one step, so it has one point.")
        elif started and started.is_test:
            self.remark.setText("The model is fixed, and goes through the test set in random order.")
        else:
            self.remark.setText(ESTIMATES[started.counts_examples] if started and points else "")
        if (state := (record, started, len(points))) == self._drawn:
            return
        self._drawn = state
        terms = {each.title: each for each in (*board.columns, *board.metrics_of(started))}
        lines, panels = {name: line_of(term) for name, term in terms.items()}, board.curves(started, points)
        keys = [{each.name: terms[each.name].meaning for each in panel.series} for panel in panels]
        for plot, legend, panel, key in zip(self.plots, self.legends, panels, keys, strict=True):
            plot.show_panel(panel, lines)
            if keys != self._keyed:
                plot.setToolTip(markup("\n".join(f"{name}: {meaning}" for name, meaning in key.items())))
                legend.hold(boxed(row(STRETCH, Legend({name: lines[name] for name in key}, key), STRETCH)))
        self._keyed = keys
        self._pause.start()
