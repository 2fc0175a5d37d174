"""How a property's values are spread in each class."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtWidgets import QWidget

from asymmetry.app import theme
from asymmetry.app.plots.chart import Line, styled_plot
from asymmetry.app.plots.legend import Legend
from asymmetry.app.widgets.layout import column
from asymmetry.app.widgets.text import label, markup
from asymmetry.engine.frontend.report import Figure, Panel, Series

BINS = 48
WIDE_RATIO = 200


class Histogram(QWidget):
    def __init__(
        self, name: str, values: NDArray[Any], labels: NDArray[np.int64], classes: Sequence[str]
    ) -> None:
        super().__init__()
        finite = np.isfinite(values)
        values = values.astype(float)
        wide = bool(finite.any() and 0 < WIDE_RATIO * values[finite].min() < values[finite].max())
        self.plot = styled_plot(markup(f"{name} (log)" if wide else name), "examples")
        self.plot.setFixedHeight(190)
        if wide:
            values = np.log10(values)
            powers = range(math.floor(values[finite].min()), math.ceil(values[finite].max()) + 1)
            self.plot.getAxis("bottom").setTicks([[(power, f"{10.0**power:g}") for power in powers]])
        edges = np.histogram_bin_edges(values[finite], BINS)
        commonest = np.sort(np.argsort(-np.bincount(labels), kind="stable")[: theme.SERIES_COLOURS])
        lines, series = {}, []
        self.setAccessibleName(f"{name}, by class")
        for position, code in enumerate(commonest):
            colour = theme.series_colour(position)
            counts, _ = np.histogram(values[finite & (labels == code)], edges)
            self.plot.plot(
                edges,
                counts,
                stepMode="center",
                fillLevel=0,
                brush=f"{colour}55",
                pen=pg.mkPen(colour, width=self.devicePixelRatio()),
            )
            lines[classes[code]] = Line(colour, "")
            sides = (10**edges if wide else edges).repeat(2)[1:-1]
            series.append(Series(classes[code], sides.tolist(), counts.repeat(2).tolist()))
        self._panel = Panel("", name, "examples", tuple(series), log_x=wide)
        layout = column(self.plot, on=self, spacing=4)
        if len(classes) > 1:
            title = f"{name}, by class" + f" (the {len(lines)} largest)" * (len(lines) < len(classes))
            layout.insertWidget(0, label(title, "heading"))
            layout.insertWidget(1, Legend(lines, across=4))
        if lacking := int((~finite).sum()):
            layout.addWidget(label(f"{lacking:,} of these {len(values):,} examples give no number.", "muted"))

    def figure(self) -> Figure:
        return Figure("", (self._panel,))
