"""Whole recordings, with the windows that are cut from them."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from asymmetry.app import theme
from asymmetry.app.plots.gallery import GAP, TITLE_WIDTH, paint_tile
from asymmetry.engine.frontend.data import Trace

HEIGHT, MARGIN, BAR, MOST_LANES = 72, 4, 4, 4


class Traces(QWidget):
    """Under each recording is a bar for each window, and a label wherever that changes."""

    def __init__(self, traces: Sequence[Trace], window: int, stride: int) -> None:
        super().__init__()
        self.traces, self._window = traces, window
        self._lanes = min(MOST_LANES, -(-window // stride))
        self._row = HEIGHT + self._lanes * (BAR + 2) + self.fontMetrics().height() + GAP
        self._curves = [_curves(each.values) for each in traces]
        self.setFixedHeight(len(traces) * self._row)
        self.setAccessibleName("Recordings and their windows")

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for line, (trace, curves) in enumerate(zip(self.traces, self._curves, strict=True)):
                box = QRectF(TITLE_WIDTH, line * self._row, self.width() - TITLE_WIDTH - GAP, HEIGHT)
                name = self.fontMetrics().elidedText(
                    trace.name, Qt.TextElideMode.ElideMiddle, TITLE_WIDTH - GAP
                )
                painter.setPen(QColor(theme.INK))
                painter.drawText(QRectF(0, box.y(), TITLE_WIDTH, HEIGHT), Qt.AlignmentFlag.AlignVCenter, name)
                paint_tile(painter, box, curves)
                self._paint_windows(painter, box, trace)

    def _paint_windows(self, painter: QPainter, box: QRectF, trace: Trace) -> None:
        step, named, free_from = (box.width() - 2 * MARGIN) / trace.steps, "", 0.0
        painter.setPen(QColor(theme.MUTED))
        for at, (start, label) in enumerate(trace.windows):
            left, top = box.x() + MARGIN + start * step, box.bottom() + 2 + at % self._lanes * (BAR + 2)
            width = min(self._window, trace.steps - start) * step
            painter.fillRect(
                QRectF(left, top, max(1, width - 3), BAR), QColor(theme.SKY if label else theme.BORDER)
            )
            if label and label != named and left >= free_from:
                baseline = box.bottom() + 2 + self._lanes * (BAR + 2) + self.fontMetrics().ascent()
                painter.drawText(round(left), round(baseline), label)
                named, free_from = label, left + self.fontMetrics().horizontalAdvance(label) + GAP


def _curves(values: np.typing.NDArray[np.float32]) -> list[object]:
    low, high = np.nanmin(values), np.nanmax(values)
    heights = 1 - (values.astype(float) - low) / (high - low or 1)
    return [pg.arrayToQPath(np.linspace(0, 1, len(each)), each, connect="finite") for each in heights]
