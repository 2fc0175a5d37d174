"""Runs side by side: the settings that differ, their seeds summed up, and their curves overlaid."""

from collections.abc import Sequence
from typing import Literal

from PySide6.QtWidgets import QWidget

from asymmetry.app.forms.controls import ComboBox
from asymmetry.app.plots.legend import Legend
from asymmetry.app.plots.panel import PanelPlot, lines_for
from asymmetry.app.widgets.layout import STRETCH, Holder, boxed, column, row
from asymmetry.app.widgets.table import Table
from asymmetry.app.widgets.text import label
from asymmetry.engine.frontend.report import plots, sheets
from asymmetry.engine.frontend.results import Result, spread, summary

MOST_ROWS, MOST_OVERLAID = 12, 24
FITS: dict[str, Literal["final", "baseline", "search"]] = {
    "The final model": "final",
    "The plain model": "baseline",
    "The search's best fit": "search",
}


class Comparison(QWidget):
    """Of one run alone, it shows the verdict and all the settings."""

    def __init__(self) -> None:
        super().__init__()
        self._runs: Sequence[Result] = ()
        self.sentence, self._legend = label(scale=1.15), Holder()
        self.seeds, self.each = Table("Over the seeds", stretch=[0, 1]), Table("Each run")
        self._seeds_title, self._each_title = label(role="heading"), label(role="heading")
        self.fit_choice, self.plots = ComboBox(), (PanelPlot(), PanelPlot())
        self.fit_choice.setAccessibleName("The fit to overlay")
        self.fit_choice.setMinimumContentsLength(18)
        self.fit_choice.addItems(list(FITS))
        self.fit_choice.activated.connect(self._draw)
        for plot in self.plots:
            plot.setFixedHeight(190)
        self._seeds_part = boxed(column(self._seeds_title, self.seeds, spacing=4))
        heading = row(label("Curves", "heading", wrap=False), self.fit_choice, STRETCH, spacing=10)
        curves = column(heading, row(*self.plots), self._legend, spacing=2)
        column(
            self.sentence,
            self._seeds_part,
            curves,
            column(self._each_title, self.each, spacing=4),
            on=self,
            spacing=12,
        )

    def show_runs(self, runs: Sequence[Result]) -> None:
        self.setVisible(bool(runs))
        if not runs or list(map(id, runs)) == list(map(id, self._runs)):
            return
        self._runs, several = runs, len(runs) > 1
        self.sentence.setText(spread.study_sentence(runs) if several else summary.verdict(runs[0]))
        self._seeds_part.setVisible(several)
        shown = (sheets.seeds(runs), sheets.each_run(runs) if several else sheets.settings(runs[0]))
        for sheet, title, table in zip(
            shown, (self._seeds_title, self._each_title), (self.seeds, self.each), strict=True
        ):
            title.setText(sheet.title)
            table.show_sheet(sheet)
            table.fit_height(MOST_ROWS)
        self._draw()

    def _draw(self) -> None:
        role, runs = FITS[self.fit_choice.currentText()], self._runs[:MOST_OVERLAID]
        panels = plots.overlaid(runs, role, "held_out"), plots.overlaid(runs, role, "nll")
        lines = lines_for(each.name for each in panels[0].series)
        for plot, panel in zip(self.plots, panels, strict=True):
            plot.show_panel(panel, lines)
        self._legend.hold(Legend(lines, across=4) if len(lines) > 1 else None)
