"""The user's own examples under a symmetry: at a glance, and in full."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtWidgets import QWidget

from asymmetry.app import theme
from asymmetry.app.plots.chart import Line
from asymmetry.app.plots.gallery import gallery_of
from asymmetry.app.plots.histogram import Histogram
from asymmetry.app.plots.legend import Legend
from asymmetry.app.plots.panel import PanelPlot, lines_for
from asymmetry.app.plots.thumbnail import Thumbnails
from asymmetry.app.widgets.cells import cells_of, changed_columns, column_names
from asymmetry.app.widgets.layout import boxed, column
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.app.widgets.text import label
from asymmetry.engine.frontend.data import Schema, cell_text
from asymmetry.engine.frontend.experiments import Finding, Preview
from asymmetry.engine.frontend.report import moved_points, paths_among_rows
from asymmetry.engine.frontend.system import shortened

GLANCE, CELLS_AT_A_GLANCE, ROWS_SHOWN, PLOT_HEIGHT = 40, 2, 3, 220
PICTURED = {"pictures": 6, "curves": 3, "rows": 5}
TOGETHER = "Together"


def glance_at(preview: Preview, name: str) -> QWidget | None:
    """One example before and after, or the range of a property."""
    schema, first = preview.schema, preview.examples.x[0]
    if (values := dict(preview.measured).get(name)) is not None and np.isfinite(values).any():
        finite = values[np.isfinite(values)]
        return label(f"from {finite.min():.3g} to {finite.max():.3g}", "muted", wrap=False)
    if (moved := dict(preview.moved).get(name)) is None:
        return None
    if (points := moved_points(first, moved[0], schema)) is not None:
        return Thumbnails(list(points), schema, GLANCE)
    if schema.modality.drawn_as != "rows":
        return Thumbnails([first, moved[0]], schema, GLANCE)
    changed = np.flatnonzero(np.nan_to_num(first) != np.nan_to_num(moved[0]))[:CELLS_AT_A_GLANCE].tolist()
    changes = [
        f"{shortened(schema.columns[at].name, 14)}: {shortened(before, 8)} → {shortened(after, 8)}"
        for at in changed
        for before, after in [(cell_text(schema, at, float(each[at]), 4) for each in (first, moved[0]))]
    ]
    return label("\n".join(changes), "muted", wrap=False)


def preview_of(preview: Preview, name: str) -> QWidget | None:
    schema = preview.schema
    if (values := dict(preview.measured).get(name)) is not None:
        return Histogram(name, values, preview.measured_labels, schema.classes)
    if (moved := dict(preview.moved).get(name)) is None:
        return None
    recorded = preview.examples.x
    if (points := moved_points(recorded, moved, schema)) is not None:
        recorded, moved = points
    elif schema.modality.drawn_as == "rows":
        return _changed_rows(preview, moved)
    most = min(len(moved), PICTURED[schema.modality.drawn_as])
    captions = [preview.examples.label_text(schema, at) for at in range(most)]
    return gallery_of(schema, [("As recorded", recorded[:most]), ("Changed", moved[:most])], captions)


def reason_for(finding: Finding, schema: Schema) -> QWidget:
    """Why it was suggested."""
    if finding.picture is None:
        return label(finding.why)
    panel, plot = paths_among_rows(finding.picture, schema), PanelPlot()
    lines = lines_for(each.name for each in panel.series)
    lines |= {each.name: Line(theme.INK, "") for each in panel.series if each.style == "line"}
    plot.show_panel(panel, lines)
    plot.setFixedHeight(PLOT_HEIGHT)
    return boxed(column(label(finding.why), plot, Legend(lines, across=4)))


def _changed_rows(preview: Preview, moved: NDArray[Any]) -> Table:
    schema, originals = preview.schema, preview.examples.x[:ROWS_SHOWN]
    shown, rows = changed_columns(originals, [moved[:ROWS_SHOWN]]), []
    for at, original in enumerate(originals):
        first = [Cell(preview.examples.label_text(schema, at), bold=True), *cells_of(schema, original, shown)]
        rows.append([replace(cell, tint=theme.PANEL) for cell in first])
        rows.append([Cell("   changed"), *cells_of(schema, moved[at], shown, original)])
    table = Table("Examples, and what the symmetry makes of them")
    table.show_rows([schema.label or "Label", *column_names(schema, shown)], rows)
    table.fit_height(len(rows))
    return table
