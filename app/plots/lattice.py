"""The lattice of hypotheses, with the search's path through it. A click or an arrow key picks one."""

import math

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from asymmetry.app import theme
from asymmetry.app.plots import terms
from asymmetry.app.widgets.text import markup
from asymmetry.engine.frontend.events import Edges, Provisional
from asymmetry.engine.frontend.report import Figure, lattice_panel
from asymmetry.engine.frontend.results import Layout, Node, key_to_letters, laid_out, lettered

WIDEST_NODE, GAP_ACROSS, MOST_ROOMY_ROWS = 170, 34, 6
DIRECTIONS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


class LatticeView(QWidget):
    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.shown: Layout = laid_out((), (), ())
        self._leading: Edges | None = None
        self._picked: Edges | None = None
        self.setAccessibleName("The lattice of hypotheses")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)

    @property
    def current(self) -> Node | None:
        """The one that was picked, or else the leading one."""
        by_edges: dict[Edges | None, Node] = {each.scored.edges: each for each in self.shown.nodes}
        return by_edges.get(self._picked) or by_edges.get(self._leading)

    def show_layout(self, layout: Layout, leading: Edges | None) -> None:
        self.shown, self._leading = layout, leading
        self.setFixedHeight(max(110, layout.rows * (self._node_height() + 8)) + self.fontMetrics().height())
        self.update()

    def figure(self) -> Figure:
        return Figure(self.accessibleName(), (lattice_panel(self.shown, self._leading),))

    def box_of(self, node: Node) -> QRectF:
        pitch = self.width() / self.shown.columns
        box = QRectF(0, 0, max(22, min(WIDEST_NODE, pitch - GAP_ACROSS)), self._node_height())
        box.moveCenter(QPointF(node.x * self.width(), node.y * (self.height() - self.fontMetrics().height())))
        return box

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pick(self._node_at(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        node = self._node_at(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if node else Qt.CursorShape.ArrowCursor)
        self.setToolTip(markup(_described(node) if node else ""))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (direction := DIRECTIONS.get(Qt.Key(event.key()))) is None or (here := self.current) is None:
            super().keyPressEvent(event)
            return
        across, down = direction
        ahead = (
            each
            for each in self.shown.nodes
            if (each.x - here.x) * across > 0 or (each.x == here.x and (each.y - here.y) * down > 0)
        )
        self._pick(min(ahead, key=lambda each: (abs(each.x - here.x), abs(each.y - here.y)), default=None))

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.LINE))
            painter.drawLines([self._between(*link) for link in self.shown.links])
            for step in self.shown.path:
                _paint_arrow(painter, self._between(*step))
            advance = self.fontMetrics().horizontalAdvance
            named = all(advance(each.name) < self.box_of(each).width() - 6 for each in self.shown.nodes)
            for node in self.shown.nodes:
                self._paint_node(painter, node, node.name if named else lettered(node, self.shown))
            if not named:
                key = self.fontMetrics().elidedText(
                    key_to_letters(self.shown), Qt.TextElideMode.ElideRight, self.width()
                )
                painter.setPen(QColor(theme.MUTED))
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter, key
                )

    def _node_height(self) -> int:
        return self.fontMetrics().height() * (2 if self.shown.rows <= MOST_ROOMY_ROWS else 1) + 6

    def _node_at(self, position: QPointF) -> Node | None:
        return next((each for each in self.shown.nodes if self.box_of(each).contains(position)), None)

    def _pick(self, node: Node | None) -> None:
        if node:
            self._picked = node.scored.edges
            self.setAccessibleDescription(_described(node))
            self.update()
            self.picked.emit()

    def _between(self, start: Node, end: Node) -> QLineF:
        """From the side of one box to the side of the other."""
        one, other = self.box_of(start), self.box_of(end)
        if start.x == end.x:
            reach = QPointF(0, math.copysign(one.height() / 2, end.y - start.y))
        else:
            reach = QPointF(math.copysign(one.width() / 2, end.x - start.x), 0)
        return QLineF(one.center() + reach, other.center() - reach)

    def _paint_node(self, painter: QPainter, node: Node, name: str) -> None:
        box, is_current = self.box_of(node), node is self.current
        edge = theme.ACCENT if is_current else theme.FAINT
        is_early = isinstance(node.scored, Provisional)
        style = Qt.PenStyle.DashLine if is_early else Qt.PenStyle.SolidLine
        painter.setPen(QPen(QColor(edge), (3 if self.hasFocus() else 2) if is_current else 1, style))
        painter.setBrush(QColor(theme.ACCENT_TINT if node.scored.edges == self._leading else theme.PAPER))
        painter.drawRoundedRect(box, 6, 6)
        roomy, metrics = self.shown.rows <= MOST_ROOMY_ROWS, self.fontMetrics()
        lines = [
            name,
            *["≈ " * is_early + terms.nats(node.scored.score)] * roomy,
        ]
        for at, (text, colour) in enumerate(zip(lines, (theme.INK, theme.MUTED), strict=False)):
            painter.setPen(QColor(colour))
            line = QRectF(box.x(), box.y() + 3 + at * metrics.height(), box.width(), metrics.height())
            short = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()) - 6)
            painter.drawText(line, Qt.AlignmentFlag.AlignCenter, short)


def _described(node: Node) -> str:
    scores = "so far scores" if isinstance(node.scored, Provisional) else "scores"
    return (
        f"Hypothesis {node.number} depends on {node.name}, and {scores} {terms.nats(node.scored.score)} nats."
    )


def _paint_arrow(painter: QPainter, line: QLineF) -> None:
    along = (line.p2() - line.p1()) / max(line.length(), 1)
    across, base = QPointF(-along.y(), along.x()), line.p2() - along * 9
    painter.setPen(QPen(QColor(theme.RED), 2))
    painter.setBrush(QColor(theme.RED))
    painter.drawLine(line.p1(), base)
    painter.drawPolygon([line.p2() - along * 2, base + across * 3.5, base - across * 3.5])
