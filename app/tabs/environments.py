"""Risk, penalty and accuracy in each environment, during a fit."""

from PySide6.QtWidgets import QGridLayout

from asymmetry.app.forms.controls import ComboBox
from asymmetry.app.plots.by_environment import environment_lines, fit_panels
from asymmetry.app.plots.legend import Legend
from asymmetry.app.plots.panel import PanelPlot
from asymmetry.app.state.record import FitRecord, RunRecord
from asymmetry.app.state.session import Session
from asymmetry.app.tabs.tab import MARGIN, RecordTab
from asymmetry.app.widgets.layout import STRETCH, Holder, boxed, column, row
from asymmetry.app.widgets.text import label

KEY = (
    "Measured on a few held-out examples of each environment. The penalty is near 0 where an environment "
    "could not gain by rescaling the model's outputs. The test set is only watched."
)
NOT_YET = "Press Run. The final model and each method are then followed here, environment by environment."
SEARCHING = "The lines begin with the final model, once the search is over."


class EnvironmentsTab(RecordTab):
    title = "Environments"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._record: RunRecord | None = None
        self._fits: list[FitRecord] = []
        self._named: list[str] = []
        self.fit_choice, self.remark, self._legend = ComboBox(), label(role="muted"), Holder()
        self.fit_choice.setAccessibleName("The fit to show")
        self.fit_choice.activated.connect(self._draw)
        self.plots = PanelPlot(), PanelPlot(), PanelPlot()
        grid = QGridLayout()
        for position, plot in enumerate(self.plots):
            grid.addWidget(plot, position, 0)
        self._charts = boxed(column(grid, self._legend, spacing=2))
        heading = row(label("During a fit", "heading", wrap=False), self.fit_choice, spacing=10)
        heading.setStretch(1, 1)
        page = column(self.stale, heading, self.remark, self._charts, STRETCH, on=self, margin=MARGIN)
        page.setStretch(3, 1000)

    def show_record(self, record: RunRecord | None) -> None:
        if record is not self._record or not self.fit_choice.count():
            self._record, self._fits = record, []
            self.fit_choice.clear()
            self.fit_choice.addItem("No fit yet")
        if record:
            watched = [fit for fit in record.fits.values() if fit.points and fit.points[0].risks]
            self.fit_choice.addItems([record.name_of(fit.started) for fit in watched[len(self._fits) :]])
            self._fits = watched
        self.fit_choice.setEnabled(bool(self._fits))
        self._charts.setVisible(bool(self._fits))
        self.remark.setText(KEY if self._fits else SEARCHING if record and record.live else NOT_YET)
        self._draw()

    def _draw(self) -> None:
        if not (record := self._record) or not self._fits:
            return
        kept = None if record.live else record.kept_fit
        leading, choice = kept or self._fits[-1], self.fit_choice.currentIndex()
        lead = "Live" if record.live else "Chosen" if kept else "Last"
        self.fit_choice.setItemText(0, f"{lead}: {record.name_of(leading.started)}")
        lines = environment_lines(record)
        if record.environments != self._named:
            self._named = record.environments
            self._legend.hold(boxed(row(STRETCH, Legend(lines), STRETCH)))
        panels = fit_panels(record, self._fits[choice - 1] if choice > 0 else leading)
        for plot, panel in zip(self.plots, panels, strict=True):
            plot.show_panel(panel, lines)
            plot.plot.getAxis("bottom").showLabel(plot is self.plots[-1])
