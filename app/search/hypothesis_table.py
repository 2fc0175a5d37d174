"""The hypotheses that have been scored, each with its terms as numbers and as a stacked bar."""

from itertools import accumulate, pairwise

from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPen
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QToolTip

from asymmetry.app import theme
from asymmetry.app.widgets.table import Cell, Index, Table
from asymmetry.app.widgets.text import markup
from asymmetry.engine.frontend.events import Edges, HypothesisScored, Provisional
from asymmetry.engine.frontend.report import Figure, Sheet
from asymmetry.engine.frontend.search import Scoreboard, Term

BAR, BAR_HEIGHT, NUMBER_WIDTH, WIDEST_NAME = 1, 14, 76, 440
COLOURS = {"nll": theme.BLUE, "comp": theme.ORANGE, "r": theme.GREEN, "env": theme.PINK}
OUT_OF_THE_RACE = 10
READ_OFF = "It is read off the test of a symmetry, and a fit of its own may yet replace it."


def reach_of(scored: list[HypothesisScored]) -> float:
    """The nats at the end of the axis. Bars that would leave the contenders no room run off it."""
    ends = sorted(each.score + (each.uncertainty or 0) for each in scored)
    cuts = (3 * low for low, high in pairwise(ends[1:]) if high > OUT_OF_THE_RACE * max(low, 1))
    return max(1.0, next(cuts, max(ends, default=0)))


class HypothesisTable(Table):
    picked = Signal(HypothesisScored)

    def __init__(self) -> None:
        super().__init__("The hypotheses", stretch=[BAR], sortable=True)
        self.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 11)
        self.setItemDelegateForColumn(BAR, _Stacks(self))
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # The mark of the chosen one stays.
        self.board: Scoreboard | None = None
        self.ranked: list[HypothesisScored] = []
        self.reach = 1.0
        self._pending: Edges | None = None
        self.selectionModel().selectionChanged.connect(self._pick)

    def show_board(self, board: Scoreboard, pending: Edges | None) -> None:
        """`pending` is being fitted. It shows no figure, since an early one would mislead."""
        if (board, pending) == (self.board, self._pending):
            return
        if board.ranked != self.ranked:
            self.clearSelection()
        self.board, self._pending, self.ranked = board, pending, board.ranked
        self.reach, columns = reach_of(self.ranked), board.columns
        rows = [_cells(board, each) for each in self.ranked]
        if pending is not None:
            waiting = (Cell(text, tentative=True) for text in (board.name_of(pending), "Fitting…"))
            rows.append([*waiting, *(Cell("", float("nan")) for _ in columns)])
        axis = f"0 to {self.reach:,.0f} nats" * bool(self.ranked)
        headers = [board.subject, axis, *(each.title for each in columns)]
        self.show_rows(headers, rows, {each.title: each.meaning for each in columns})
        self.setColumnWidth(0, max(self.columnWidth(0), min(WIDEST_NAME, self.sizeHintForColumn(0) + 14)))
        for place in range(BAR + 1, len(headers)):
            self.setColumnWidth(place, max(NUMBER_WIDTH, self.columnWidth(place)))

    def sheet(self) -> Sheet:
        whole = super().sheet()
        headers, *rows = ([*row[:BAR], *row[BAR + 1 :]] for row in (whole.headers, *whole.rows))
        return Sheet(whole.title, headers, rows)

    def figure(self) -> Figure:
        return self.board.bars() if self.board else Figure("", ())

    def scored_at(self, index: Index) -> HypothesisScored | None:
        position = self.position_of(index)
        return self.ranked[position] if 0 <= position < len(self.ranked) else None

    def place_of(self, nats: float, index: Index) -> float:
        cell = self.visualRect(index)
        return cell.left() + 5 + (cell.width() - 24) * min(max(nats, 0) / self.reach, 1)

    def segments(self, index: Index) -> dict[Term, QRectF]:
        """The parts of a row's bar, as they are drawn."""
        if not (self.board and (scored := self.scored_at(index))):
            return {}
        ends = accumulate((getattr(scored, each.field) for each in self.board.terms), initial=0)
        top = QRectF(self.visualRect(index)).center().y() - BAR_HEIGHT / 2
        return {
            term: QRectF(left, top, right - left, BAR_HEIGHT)
            for term, (left, right) in zip(
                self.board.terms, pairwise(self.place_of(each, index) for each in ends), strict=True
            )
        }

    def tip_at(self, point: QPoint) -> str:
        index = self.indexAt(point)
        if not (self.board and (scored := self.scored_at(index))):
            return ""
        if index.column() < BAR:
            return READ_OFF if isinstance(scored, Provisional) else self.board.title(scored)
        if index.column() > BAR:
            term = self.board.columns[index.column() - BAR - 1]
        else:
            under = (term for term, part in self.segments(index).items() if point.x() <= part.right())
            term = next(under, self.board.total)
        return f"{term.title} {self.board.text(term, scored)}. {term.meaning}"

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        QToolTip.showText(event.globalPos(), markup(self.tip_at(event.pos())), self)
        return True

    def _pick(self) -> None:
        for scored in filter(None, map(self.scored_at, self.selectionModel().selectedRows())):
            self.picked.emit(scored)


def _cells(board: Scoreboard, scored: HypothesisScored) -> list[Cell]:
    is_chosen, is_early = bool(board.mark(scored.edges)), isinstance(scored, Provisional)
    texts = [
        (board.title(scored), None),
        ("", None),
        *((board.text(each, scored), getattr(scored, each.field) or 0) for each in board.columns),
    ]
    return [Cell(text, value, is_chosen, is_early, theme.ACCENT_TINT * is_chosen) for text, value in texts]


class _Stacks(QStyledItemDelegate):
    def __init__(self, table: HypothesisTable) -> None:
        super().__init__(table)
        self._table = table

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        table, middle = self._table, QRectF(option.rect).center().y()
        if (scored := table.scored_at(index)) is None:
            return
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for term, part in table.segments(index).items():
            painter.fillRect(part, QColor(COLOURS[term.field]))
        painter.setPen(QPen(QColor(theme.INK), 1.2))
        if scored.score > table.reach:
            end, half = table.place_of(table.reach, index) + 2, BAR_HEIGHT / 2
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(theme.MUTED))
            painter.drawPolygon(
                [QPointF(end, middle - half), QPointF(end + 9, middle), QPointF(end, middle + half)]
            )
        elif scored.uncertainty:
            low, high = (table.place_of(scored.score + side * scored.uncertainty, index) for side in (-1, 1))
            caps = (QLineF(x, middle - 4, x, middle + 4) for x in (low, high))
            painter.drawLines([QLineF(low, middle, high, middle), *caps])
        painter.restore()
