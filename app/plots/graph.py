"""The symmetries, and their edges to the label."""

from collections.abc import Mapping

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from asymmetry.app import theme
from asymmetry.app.state.headline import EdgeState
from asymmetry.engine.frontend.report import Figure, graph_panel

Style = Qt.PenStyle
WORDS: dict[EdgeState, str] = {
    "open": "?",
    "edge": "",
    "none": "ignored",
    "hedged": "hedged",
    "kept": "kept",
    "adding": "add?",
    "removing": "drop?",
    "unclear": "unclear",
    "shortcut": "shortcut",
}
LABEL_RADIUS = 25
ROOMIEST_ROW = 46


def _look(state: EdgeState) -> tuple[str, str, Qt.PenStyle]:
    """The line's colour, the node's fill, and the line's style."""
    return {
        "open": (theme.FAINT, theme.PAPER, Style.DotLine),
        "edge": (theme.ACCENT, theme.ACCENT_TINT, Style.SolidLine),
        "none": (theme.FAINT, theme.PANEL, Style.NoPen),
        "hedged": (theme.FAINT, theme.PANEL, Style.DotLine),
        "kept": (theme.FAINT, theme.PANEL, Style.SolidLine),
        "unclear": (theme.WARNING, theme.PAPER, Style.DashDotLine),
        "shortcut": (theme.ERROR, theme.ERROR_TINT, Style.DotLine),
    }.get(state, (theme.RED, theme.WARNING_TINT, Style.DashLine))


class Graph(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.edges: Mapping[str, EdgeState] = {}
        self.setAccessibleName("The symmetries and their edges to the label")

    def show_edges(self, edges: Mapping[str, EdgeState]) -> None:
        if list(edges.items()) != list(self.edges.items()):
            self.edges = edges
            self.setMinimumHeight(max(len(edges) * (self.fontMetrics().height() + 8), 2 * LABEL_RADIUS + 4))
            self.setAccessibleDescription(
                ", ".join(f"{name}: {WORDS[state] or 'an edge'}" for name, state in edges.items())
            )
            self.update()

    def figure(self) -> Figure:
        return Figure("", (graph_panel({name: WORDS[state] for name, state in self.edges.items()}),))

    def paintEvent(self, _: QPaintEvent) -> None:
        metrics = self.fontMetrics()
        pitch = min(ROOMIEST_ROW, self.height() / max(len(self.edges), 1))
        width = min(max(map(metrics.horizontalAdvance, self.edges), default=0) + 22, self.width() * 0.45)
        height = min(pitch - 4, metrics.height() + 12)
        target = QPointF(self.width() - LABEL_RADIUS - 8, self.height() / 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for position, (name, state) in enumerate(self.edges.items()):
                middle = target.y() + pitch * (position - (len(self.edges) - 1) / 2)
                node = QRectF(1, middle - height / 2, width, height)
                self._paint_edge(painter, QPointF(node.right(), middle), target, state)
                self._paint_node(painter, node, name, state)
            painter.setPen(Style.NoPen)
            painter.setBrush(QColor(theme.INK))
            painter.drawEllipse(target, LABEL_RADIUS, LABEL_RADIUS)
            painter.setPen(QColor(theme.PAPER))
            around = QRectF(target.x() - 40, target.y() - 20, 80, 40)
            painter.drawText(around, Qt.AlignmentFlag.AlignCenter, "label")

    def _paint_node(self, painter: QPainter, node: QRectF, name: str, state: EdgeState) -> None:
        colour, fill, _ = _look(state)
        painter.setPen(QColor(colour))
        painter.setBrush(QColor(fill))
        painter.drawRoundedRect(node, 6, 6)
        painter.setPen(QColor(theme.MUTED if state == "none" else theme.INK))
        text = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(node.width()) - 12)
        painter.drawText(node, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_edge(self, painter: QPainter, start: QPointF, target: QPointF, state: EdgeState) -> None:
        """It runs level at first, past the words beside the other nodes, and then bends to the label."""
        (colour, _, style), word = _look(state), WORDS[state]
        if style != Style.NoPen:
            bend = QPointF(start.x() + 0.62 * (target.x() - start.x()), start.y())
            last = QLineF(bend, target)
            along = (target - bend) / max(last.length(), 1)
            tip = target - along * (LABEL_RADIUS + 2)
            across, base = QPointF(-along.y(), along.x()), tip - along * 8
            path = QPainterPath(start)
            path.cubicTo(bend, bend, base)
            painter.strokePath(path, QPen(QColor(colour), 1.2 if state == "open" else 2, style))
            painter.setPen(Style.NoPen)
            painter.setBrush(QColor(colour))
            painter.drawPolygon([tip, base + across * 4, base - across * 4])
        if word:
            box = QRectF(0, 0, self.fontMetrics().horizontalAdvance(word) + 6, self.fontMetrics().height())
            box.moveCenter(start + QPointF(box.width() / 2 + (3 if style == Style.NoPen else 8), 0))
            painter.fillRect(box, QColor(theme.PAPER))
            painter.setPen(QColor({theme.FAINT: theme.MUTED, theme.RED: theme.WARNING}.get(colour, colour)))
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, word)
