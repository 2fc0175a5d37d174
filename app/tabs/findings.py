"""Under the table of evidence: the classes that each symmetry affects, with examples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray
from PySide6.QtWidgets import QWidget

from asymmetry.app import theme
from asymmetry.app.plots.gallery import gallery_of
from asymmetry.app.tabs.rows import cells_of, changed_columns, column_names
from asymmetry.app.widgets.layout import boxed, column
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.app.widgets.text import label, show_text
from asymmetry.engine.frontend.data import Schema
from asymmetry.engine.frontend.events import Judged, Started
from asymmetry.engine.frontend.results import findings, nats

ROWS_SHOWN, CURVES_SHOWN, MOST_ENVIRONMENTS = 3, 4, 8


class Finding(QWidget):
    """Its words follow the tolerance, and its examples stay."""

    def __init__(self, judged: Judged, started: Started, exhibit: NDArray[Any] | None) -> None:
        super().__init__()
        self.words = label()
        self.examples = None if exhibit is None else _examples(judged, started.data, exhibit)
        if judged.shortcut:
            self.examples = _gains(judged, started.environments)
        parts = [label(judged.symmetry, "heading"), self.words, *([self.examples] if self.examples else [])]
        column(*parts, on=self, spacing=5)

    def show_evidence(self, judged: Judged) -> None:
        show_text(self.words, " ".join(findings.remarks(judged)))
        self.setVisible(bool(self.words.text()))


def _gains(judged: Judged, environments: Sequence[str]) -> Table:
    gains = [(name, gain) for name, gain in zip(environments, judged.gains, strict=False) if gain is not None]
    largest = max([1e-9, *(gain for _, gain in gains)])
    table = Table(f"What {judged.symmetry} gains in each environment", stretch=[1])
    table.show_rows(
        ["Environment", "What its edge gains there, in nats an example"],
        [
            [Cell(name), Cell(nats(gain), gain, bar=(max(0, gain) / largest, theme.RED))]
            for name, gain in gains
        ],
    )
    table.fit_height(MOST_ENVIRONMENTS)
    return table


def _examples(judged: Judged, schema: Schema, exhibit: NDArray[Any]) -> QWidget | None:
    if exhibit.shape[1:] != (2, *schema.shape) or not 0 < len(exhibit) <= len(judged.affected):
        return None
    if schema.modality.drawn_as == "rows":
        return _rows(judged, schema, exhibit[:ROWS_SHOWN])
    pairs = exhibit[:CURVES_SHOWN] if schema.modality.drawn_as == "curves" else exhibit
    affected = judged.affected[: len(pairs)]
    recorded = gallery_of(
        schema, [("Recorded as", pairs[:, 0])], [each.label for each in affected], wide=True
    )
    moved = gallery_of(
        schema,
        [("Once changed, it passes for", pairs[:, 1])],
        [each.confused_with for each in affected],
        wide=True,
    )
    return boxed(column(recorded, moved, spacing=0))


def _rows(judged: Judged, schema: Schema, pairs: NDArray[Any]) -> Table:
    shown, rows = changed_columns(pairs[:, 0], [pairs[:, 1]]), []
    for affected, (recorded, moved) in zip(judged.affected, pairs, strict=False):
        first = [Cell(f"Recorded as {affected.label}", bold=True), *cells_of(schema, recorded, shown)]
        rows.append([replace(cell, tint=theme.PANEL) for cell in first])
        rows.append(
            [Cell(f"   passes for {affected.confused_with}"), *cells_of(schema, moved, shown, recorded)]
        )
    table = Table(f"Examples that {judged.symmetry} confuses")
    table.show_rows(["Example", *column_names(schema, shown)], rows)
    table.fit_height(2 * ROWS_SHOWN)
    return table
