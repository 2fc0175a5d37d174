"""How each column of a table is read. A click on a column offers the other ways."""

from functools import partial

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QMenu

from asymmetry.app.state.session import Session
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.engine.frontend.data import SourceColumn

TYPES = {"number": "Read as numbers", "category": "Read as categories", "ignore": "Leave out"}


class ColumnTypes(Table):
    def __init__(self, session: Session) -> None:
        super().__init__("How each column is read", stretch=[0])
        self._session = session
        self._columns: tuple[SourceColumn, ...] = ()
        self.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.menu = QMenu(self)
        self.clicked.connect(self._offer)
        self.activated.connect(self._offer)

    def show_columns(self, columns: tuple[SourceColumn, ...]) -> None:
        if columns != self._columns:
            self._columns = columns
            rows = [
                [
                    Cell(each.name),
                    Cell(f"{_reading_of(each)}  ▾"),
                    Cell(f"{each.missing:,}" if each.missing else "", each.missing),
                ]
                for each in columns
            ]
            self.show_rows(["Column", "Read as", "Missing"], rows)
            self.fit_height(10)
        self.setVisible(bool(columns))

    def _offer(self, index: QModelIndex) -> None:
        source, data = self._columns[self.position_of(index)], self._session.experiment.data
        self.menu.clear()
        for choice, text in TYPES.items():
            types = {**data.types, source.name: choice}
            action = self.menu.addAction(text, partial(self._session.edit, {"types": types}, "data"))
            action.setCheckable(True)
            action.setChecked(choice == source.type)
            action.setEnabled(source.role in ("feature", "unused"))
        self.menu.addSeparator()
        self.menu.addAction("Use as the label", partial(self._session.edit, {"label": source.name}, "data"))
        self.menu.popup(self.viewport().mapToGlobal(self.visualRect(index.siblingAtColumn(1)).bottomLeft()))


def _reading_of(source: SourceColumn) -> str:
    return {"feature": source.type, "unused": "left out"}.get(source.role, source.role)
