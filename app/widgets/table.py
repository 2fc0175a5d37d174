"""A read-only table whose numbers sort as numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSortFilterProxyModel, Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from asymmetry.app import theme
from asymmetry.app.widgets.text import markup

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
SORT_ROLE, BAR_ROLE = Role.UserRole, Role.UserRole + 1
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
NO_PARENT = QModelIndex()
BAR_FIGURE_WIDTH = 64


@dataclass(frozen=True)
class Cell:
    text: str
    number: float | None = None
    bold: bool = False
    tint: str = ""
    bar: tuple[float, str] | None = None
    """A share from 0 to 1, and the colour to draw it in."""


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.headers: Sequence[str] = ()
        self.tips: Mapping[str, str] = {}
        self.rows: Sequence[Sequence[Cell]] = ()

    def rowCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.headers):
            return None
        if role == Role.TextAlignmentRole:
            first = self.rows[0][section] if self.rows else Cell("")
            return LEFT if first.number is None or first.bar else RIGHT
        if role == Role.ToolTipRole:
            return markup(self.tips.get(self.headers[section], ""))
        return self.headers[section] if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        cell = self.rows[index.row()][index.column()]
        if role == Role.DisplayRole:
            return cell.text
        if role == SORT_ROLE:
            if cell.number is None:
                return cell.text.casefold()
            return math.inf if math.isnan(cell.number) else float(cell.number)
        if role == BAR_ROLE:
            return cell.bar
        if role == Role.TextAlignmentRole:
            return LEFT if cell.number is None else RIGHT
        if role == Role.ToolTipRole:
            return markup(cell.text)
        if role == Role.BackgroundRole and cell.tint:
            return QColor(cell.tint)
        if role == Role.FontRole and cell.bold:
            font = QFont()
            font.setBold(True)
            return font
        return None


class _Bars(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if (bar := index.data(BAR_ROLE)) is None:
            super().paint(painter, option, index)
            return
        share, colour = bar
        track = option.rect.adjusted(BAR_FIGURE_WIDTH, 7, -10, -7)
        painter.fillRect(track, QColor(theme.PANEL))
        painter.fillRect(track.x(), track.y(), round(track.width() * share), track.height(), QColor(colour))
        painter.setPen(QColor(theme.INK))
        painter.drawText(option.rect.adjusted(5, 0, 0, 0), LEFT, index.data())


class Table(QTableView):
    def __init__(self, name: str, *, stretch: Sequence[int] = (), sortable: bool = False) -> None:
        """The columns in `stretch` share the room that the others leave."""
        super().__init__()
        self._stretch, self._rows, self._sorted = stretch, _Rows(), QSortFilterProxyModel(self)
        self._rows.setParent(self)
        self._sorted.setSourceModel(self._rows)
        self._sorted.setSortRole(SORT_ROLE)
        self.setModel(self._sorted)
        self.setAccessibleName(name)
        self.setItemDelegate(_Bars(self))
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 9)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(20)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(sortable)

    def show_rows(
        self, headers: Sequence[str], rows: Sequence[Sequence[Cell]], tips: Mapping[str, str] | None = None
    ) -> None:
        if (headers, rows) == (self._rows.headers, self._rows.rows):
            return
        self._rows.beginResetModel()
        self._rows.headers, self._rows.rows, self._rows.tips = headers, rows, tips or {}
        self._rows.endResetModel()
        header = self.horizontalHeader()
        for position in range(len(headers)):
            if position in self._stretch:
                header.setSectionResizeMode(position, QHeaderView.ResizeMode.Stretch)
            else:
                # Qt's own hint leaves room for a sort arrow in every header, and we cannot spare it.
                title = self.fontMetrics().horizontalAdvance(headers[position])
                header.resizeSection(position, min(320, max(self.sizeHintForColumn(position), title) + 14))

    def fit_height(self, most_rows: int) -> None:
        rows = min(len(self._rows.rows), most_rows) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(rows + self.horizontalHeader().sizeHint().height() + 4)

    def position_of(self, index: Index) -> int:
        """In the rows as given, however they are sorted."""
        return self._sorted.mapToSource(index).row()

    def select_position(self, position: int) -> None:
        self.selectRow(self._sorted.mapFromSource(self._rows.index(position, 0)).row())
