"""Work in the background: what it is doing, how far it has got, and a button that stops it."""

from collections.abc import Callable

from PySide6.QtWidgets import QProgressBar, QWidget

from asymmetry.app.widgets.layout import button, column, row
from asymmetry.app.widgets.text import label
from asymmetry.engine.frontend.events import Progress

STEPS = 100


class Busy(QWidget):
    def __init__(self, name: str, stop: Callable[[], object]) -> None:
        super().__init__()
        self.doing, self.bar, self.stop = (
            label(role="muted"),
            QProgressBar(textVisible=False),
            button("Stop", stop),
        )
        self.bar.setAccessibleName(name)
        row(column(self.doing, self.bar, spacing=3), self.stop, on=self, spacing=12).setStretch(0, 1)
        self.hide()

    def show_work(self, progress: Progress | None) -> None:
        self.setVisible(progress is not None)
        if progress:
            self.doing.setText(progress.text)
        show_fraction(self.bar, progress.fraction if progress else 1)


def show_fraction(bar: QProgressBar, fraction: float) -> None:
    """Work that has no plan yet moves the bar to and fro, since an empty one would look stuck."""
    bar.setMaximum(STEPS if fraction else 0)
    bar.setValue(round(STEPS * fraction))
