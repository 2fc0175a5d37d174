"""The one timer through which the window hears from its workers."""

import gc
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer

INTERVAL_MS = 100  # Redrawing at 10 Hz costs training 5%, and at 30 Hz 19%.


class Heartbeat(QObject):
    """It also takes over Python's cycle collector. Left to itself, that runs on whichever thread happens to
    allocate, and destroying a Qt object on a worker crashes the process."""

    def __init__(self, parent: QObject, beat: Callable[[], None]) -> None:
        super().__init__(parent)
        self._beat = beat
        self._timer = QTimer(self, interval=INTERVAL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        gc.disable()

    def stop(self) -> None:
        self._timer.stop()

    def _tick(self) -> None:
        self._beat()
        young, middle, old = gc.get_count()
        if young > gc.get_threshold()[0]:
            gc.collect(2 if old > 50 else 1 if middle > 10 else 0)
