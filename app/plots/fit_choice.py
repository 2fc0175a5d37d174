"""The choice of which fit's curves to show."""

from collections.abc import Sequence

from PySide6.QtWidgets import QBoxLayout, QWidget

from asymmetry.app.forms.controls import ComboBox
from asymmetry.app.state.record import FitRecord, RunRecord
from asymmetry.app.widgets.layout import row
from asymmetry.app.widgets.text import label, markup


class FitChoice(ComboBox):
    """The first entry follows the run. Each of the others stays with one fit."""

    def __init__(self) -> None:
        super().__init__()
        self._record: RunRecord | None = None
        self._fits: list[FitRecord] = []
        self._leading: FitRecord | None = None
        self.setAccessibleName("The fit to show")
        self.addItem("")

    @property
    def shown(self) -> FitRecord | None:
        return self._fits[self.currentIndex() - 1] if self.currentIndex() > 0 else self._leading

    def heading(self, remark: QWidget) -> QBoxLayout:
        heading = row(label("During a fit", "heading", wrap=False), self, remark, spacing=10)
        heading.setStretch(1, 2)
        heading.setStretch(2, 3)
        return heading

    def offer(
        self, record: RunRecord | None, fits: Sequence[FitRecord], leading: FitRecord | None, *, chosen: bool
    ) -> None:
        """A run's fits only grow, so the choice stays. `chosen` is whether the run kept the leading one."""
        if record is not self._record:
            self._record, self._fits = record, []
            self.clear()
            self.addItem("")
        text = "No fit yet"
        if record:
            self.addItems([record.name_of(fit.started) for fit in fits[len(self._fits) :]])
            if leading:
                lead = "Live" if record.live else "Chosen" if chosen else "Last"
                text = f"{lead}: {record.name_of(leading.started)}"
        self._fits, self._leading = list(fits), leading
        self.setItemText(0, text)
        self.setToolTip(markup(self.currentText()))
        self.setEnabled(leading is not None)

    def choose(self, number: int) -> None:
        for place, fit in enumerate(self._fits, 1):
            if fit.started.fit == number:
                self.setCurrentIndex(place)
