"""A slider over several decades, which stops at round numbers."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSlider

ROUND = (1, 1.5, 2, 3, 5, 7)


class LogSlider(QSlider):
    chosen = Signal(float)

    def __init__(self, name: str, lowest_power: int, highest_power: int) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setPageStep(len(ROUND))
        self.setAccessibleName(name)
        powers = range(lowest_power, highest_power)
        self._round = {float(f"{size}e{power}") for power in powers for size in ROUND} | {10.0**highest_power}
        self._stops: list[float] = []
        self.valueChanged.connect(lambda position: self.chosen.emit(self._stops[position]))

    def show_value(self, value: float, *also_at: float) -> None:
        """It stops at `value` and `also_at` too, round or not."""
        self._stops = sorted({*self._round, value, *also_at})
        self.blockSignals(True)
        self.setRange(0, len(self._stops) - 1)
        self.setValue(self._stops.index(value))
        self.blockSignals(False)
