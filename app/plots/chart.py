"""A pyqtgraph plot in the theme's style, whose lines are updated in place."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from asymmetry.app import theme
from asymmetry.app.widgets.layout import column
from asymmetry.engine.frontend.report import Figure, Panel, Series, metric_axis
from asymmetry.engine.frontend.results import metric_text

MOST_MARKED_POINTS = 64
LEFT_AXIS_WIDTH = 62


@dataclass(frozen=True)
class Line:
    """No two lines of a chart differ by colour alone."""

    colour: str
    symbol: str = "o"
    style: Qt.PenStyle = Qt.PenStyle.SolidLine
    hollow: bool = False
    """Drawn larger and unfilled, so that a line beneath it still shows."""


def compressed(values: NDArray[Any]) -> NDArray[Any]:
    """Logarithmic far from zero and linear near it, so that 0, 1 and 20,000 all show."""
    return np.asarray(np.sign(values) * np.log10(1 + np.abs(values)))


def styled_plot(x_label: str, y_label: str) -> Any:
    """The labels are markup."""
    plot = pg.PlotWidget(background=theme.PAPER, enableMenu=False)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.setAcceptDrops(False)
    plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    plot.getPlotItem().layout.setContentsMargins(0, 8, 12, 2)
    for side, text in (("bottom", x_label), ("left", y_label)):
        axis = plot.getAxis(side)
        axis.setPen(theme.FAINT)
        axis.setTextPen(theme.MUTED)
        axis.enableAutoSIPrefix(False)
        axis.setStyle(maxTickLevel=0, hideOverlappingLabels=False)
        if text:
            axis.setLabel(text, color=theme.MUTED)
    plot.getAxis("left").setWidth(LEFT_AXIS_WIDTH)
    return plot


class Chart(QWidget):
    def __init__(
        self, x_label: str, y_label: str, scale: Literal["nats", "share"], lines: dict[str, Line]
    ) -> None:
        super().__init__()
        self.setAccessibleName(f"{y_label} by {x_label}")
        self._scale: Literal["nats", "share", "error"] = scale
        self._lines, self._x_label = lines, x_label
        self._series: list[Series] = []
        self._x_span: object = None
        self._y_span: object = None
        self.plot = styled_plot(x_label, y_label)
        self.plot.getAxis("left").setGrid(50)
        self.plot.getAxis("left").setZValue(-1000)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(160, 100)
        self._highlight = pg.InfiniteLine(pen=pg.mkPen(theme.ACCENT_TINT, width=16))
        self._highlight.setZValue(-2000)
        self.plot.addItem(self._highlight, ignoreBounds=True)
        self.curves = {
            name: self.plot.plot(
                pen=pg.mkPen(line.colour, width=1, style=line.style),
                symbolSize=12 if line.hollow else 7,
                symbolPen=pg.mkPen(line.colour),
                symbolBrush=None if line.hollow else line.colour,
                symbol=None,
                antialias=True,
                connect="finite",
            )
            for name, line in lines.items()
        }
        column(self.plot, on=self)
        self.highlight(None)

    def show_lines(
        self,
        x: Mapping[str, Sequence[int]] | Sequence[int],
        values: Mapping[str, Sequence[float | None]],
        span: tuple[float, float],
        *,
        marked: bool = False,
    ) -> None:
        """`x` is shared by the lines, or given for each. None leaves a gap."""
        arrays = {name: np.array(each, dtype=float) for name, each in values.items()}
        self._series = []
        for name, y in arrays.items():
            places = np.array(x[name] if isinstance(x, Mapping) else x, dtype=float)
            if np.isfinite(y).any():
                self._series.append(Series(name, places.tolist(), y.tolist(), "marked line"))
            mark = (marked and len(y) <= MOST_MARKED_POINTS) or len(y) == 1
            self.curves[name].setData(
                places,
                compressed(y) if self._scale == "nats" else y,
                symbol=self._lines[name].symbol if mark and np.isfinite(y).any() else None,
            )
        every = np.concatenate(list(arrays.values()))
        self._frame_y(every[np.isfinite(every)])
        self._frame_x(*span)

    def figure(self) -> Figure:
        in_nats, series = self._scale == "nats", tuple(self._series)
        y_label = "nats" if in_nats else metric_axis(self._scale == "error")
        panel = Panel(
            "", self._x_label, y_label, series, percent=self._scale == "share", compressed_y=in_nats
        )
        return Figure("", (panel,) if series else ())

    def show_measure(self, *, numeric: bool) -> None:
        """A numeric label has errors in place of accuracies."""
        if numeric != (self._scale == "error"):
            self._scale, self._y_span = "error" if numeric else "share", None
            self.plot.getAxis("left").setLabel("RMS error" if numeric else "accuracy", color=theme.MUTED)

    def name_x(self, x_label: str) -> None:
        if x_label != self._x_label:
            self._x_label, axis = x_label, self.plot.getAxis("bottom")
            is_shown = axis.label.isVisible()
            axis.setLabel(x_label, color=theme.MUTED)
            axis.showLabel(is_shown)

    def highlight(self, x: int | None) -> None:
        self._highlight.setVisible(x is not None)
        self._highlight.setValue(x or 0)

    def _frame_x(self, first: float, last: float) -> None:
        step = next(
            size * 10**power
            for power in range(12)
            for size in (1, 2, 5)
            if (last - first) / (size * 10**power) <= 6
        )
        ticks = range(math.ceil(first / step) * step, math.floor(last) + 1, step)
        if self._x_span != (first, last):
            self._x_span = (first, last)
            self.plot.getAxis("bottom").setTicks([[(tick, f"{tick:,}") for tick in ticks]])
            self.plot.setXRange(first, last, padding=0.03)

    def _frame_y(self, values: NDArray[Any]) -> None:
        if self._scale == "share":
            low = 0.5 if len(values) and values.min() >= 0.5 else 0.0
            ticks = [(share, f"{share:.0%}") for share in np.linspace(low, 1, 3)]
            bounds = [low, 1.0]
        elif self._scale == "error":
            high = (
                _round_number_above(values.max(), (1, 2, 4, 6, 10))
                if len(values) and values.max() > 0
                else 1.0
            )
            ticks, bounds = (
                [(error, metric_text(error, numeric=True)) for error in np.linspace(0, high, 3)],
                [0.0, high],
            )
        else:
            low, high = (
                (-_rounded_up(-values.min()), max(10, _rounded_up(values.max())))
                if len(values)
                else (0, 1000)
            )
            powers = [sign * 10**power for sign in (1, -1) for power in range(12)]
            # 1 stands too close to 0 for both to be labelled on a low plot.
            marks = [
                0,
                *(power for power in powers if low <= power <= high and (abs(power) > 1 or high < 100)),
            ]
            ticks = [(float(compressed(np.array(mark))), _short(mark)) for mark in marks]
            bounds = compressed(np.array([low, high])).tolist()
        if bounds != self._y_span:  # Laying an axis out costs more than drawing the lines.
            self._y_span = bounds
            self.plot.getAxis("left").setTicks([ticks])
            self.plot.setYRange(*bounds, padding=0.1 if self._scale == "nats" else 0.17)


def _rounded_up(value: float) -> float:
    return _round_number_above(max(value, 1), (1, 3, 10)) if value > 0 else 0


def _round_number_above(value: float, sizes: Sequence[int]) -> float:
    """One of `sizes` times a power of ten, so that the axis holds still while the values move."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(size * power for size in sizes if size * power >= value)


def _short(power: int) -> str:
    size = abs(power)
    return f"{power // 10**6}M" if size >= 10**6 else f"{power // 1000}k" if size >= 1000 else str(power)
