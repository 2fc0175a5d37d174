"""A confusion matrix, as a tinted table."""

from asymmetry.app import theme
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.engine.frontend.report import Sheet


def show_confusion(table: Table, matrix: Sheet) -> None:
    def cell(text: str, *, right: bool) -> Cell:
        tint = theme.ACCENT_TINT if right else theme.ERROR_TINT
        return Cell(text, int(text), bold=right, tint=tint if int(text) else "")

    rows = [
        [Cell(name), *(cell(text, right=said == truth) for said, text in enumerate(counts))]
        for truth, (name, *counts) in enumerate(matrix.rows)
    ]
    table.show_rows(matrix.headers, rows)
