"""How a property's values are spread in each class."""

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

BINS = 30


class Histogram(QWidget):
    def __init__(
        self, name: str, values: NDArray[Any], labels: NDArray[np.int64], classes: Sequence[str]
    ) -> None:
        super().__init__()
        finite = np.isfinite(values)
        self.plot = styled_plot(markup(name), "examples")
        self.plot.setFixedHeight(170)
        edges = np.histogram_bin_edges(values[finite].astype(float), BINS)
        commonest = np.sort(np.argsort(-np.bincount(labels), kind="stable")[: len(theme.SERIES)])
        lines = {}
        for position, code in enumerate(commonest):
            colour = theme.series_colour(position)
            counts, _ = np.histogram(values[finite & (labels == code)], edges)
            self.plot.plot(
                edges, counts, stepMode="center", fillLevel=0, brush=f"{colour}38", pen=pg.mkPen(colour)
            )
            lines[classes[code]] = Line(colour, "")
        self.legend = Legend(lines, across=4)
        title = f"{name}, by class" + (f" (the {len(lines)} largest)" if len(lines) < len(classes) else "")
        layout = column(label(title, "heading"), self.legend, self.plot, on=self, spacing=4)
        if lacking := int((~finite).sum()):
            layout.addWidget(label(f"{lacking:,} of these {len(values):,} examples give no number.", "muted"))
