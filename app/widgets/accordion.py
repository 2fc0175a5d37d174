"""The numbered steps: each shows a tick or what is missing, and one at a time shows its controls."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from asymmetry.app import theme
from asymmetry.app.state.steps import Status
from asymmetry.app.widgets.layout import STRETCH, boxed, column, scrolling
from asymmetry.app.widgets.text import markup


class StepHeader(QAbstractButton):
    def __init__(self, number: int, title: str) -> None:
        super().__init__()
        self._number = number
        self.status = Status("waiting", "")
        self.setText(title)
        self.setCheckable(True)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(2 * self.fontMetrics().height() + 20)

    def show_status(self, status: Status) -> None:
        if status != self.status:
            self.status = status
            self.setToolTip(markup(status.text))
            self.setAccessibleDescription(status.text)
            self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            lit = self.underMouse() or self.hasFocus()
            painter.fillRect(self.rect(), QColor(theme.ACCENT_TINT if lit else theme.PAPER))
            painter.fillRect(0, self.height() - 1, self.width(), 1, QColor(theme.LINE))
            if self.isChecked():
                painter.fillRect(0, 0, 3, self.height(), QColor(theme.ACCENT))
            self._paint_badge(painter)
            self._paint_texts(painter)

    def _paint_badge(self, painter: QPainter) -> None:
        centre = QPointF(26, self.height() / 2)
        painter.setPen(Qt.PenStyle.NoPen)
        colours = {"done": theme.GOOD, "waiting": theme.FAINT, "missing": theme.WARNING}
        painter.setBrush(QColor(colours[self.status.state]))
        painter.drawEllipse(centre, 10, 10)
        painter.setPen(QPen(QColor(theme.PAPER), 2, c=Qt.PenCapStyle.RoundCap))
        if self.status.state == "done":
            painter.drawPolyline([centre + QPointF(*at) for at in ((-4.5, 0.5), (-1.5, 3.5), (4.5, -3.5))])
        elif self.status.state == "missing":
            painter.drawLine(centre + QPointF(0, -5), centre + QPointF(0, 1))
            painter.drawPoint(centre + QPointF(0, 5))
        else:
            painter.drawPoints([centre + QPointF(across, 0) for across in (-4.5, 0, 4.5)])

    def _paint_texts(self, painter: QPainter) -> None:
        line, width = self.fontMetrics().height(), self.width() - 58
        summary = self.fontMetrics().elidedText(
            " ".join(self.status.text.split()), Qt.TextElideMode.ElideRight, width
        )
        painter.setPen(QColor(theme.WARNING if self.status.state == "missing" else theme.MUTED))
        painter.drawText(QRectF(46, 11 + line, width, line), summary)
        bold = QFont(self.font())
        bold.setBold(True)
        painter.setFont(bold)
        painter.setPen(QColor(theme.INK))
        painter.drawText(QRectF(46, 9, width, line), f"{self._number}  {self.text()}")


class Accordion(QWidget):
    chosen = Signal(str)
    """The user opened this step."""

    def __init__(self, steps: Mapping[str, QWidget]) -> None:
        super().__init__()
        self.headers = {title: StepHeader(number, title) for number, title in enumerate(steps, 1)}
        self._bodies = {
            title: scrolling(boxed(column(body, STRETCH, margin=12))) for title, body in steps.items()
        }
        layout = column(on=self, spacing=0)
        for title, header in self.headers.items():
            layout.addWidget(header)
            layout.addWidget(self._bodies[title], 1)
            header.clicked.connect(partial(self._choose, title))

    def open(self, title: str) -> None:
        for each, header in self.headers.items():
            header.setChecked(each == title)
            self._bodies[each].setVisible(each == title)

    def _choose(self, title: str, _checked: bool = False) -> None:
        self.open(title)
        self.chosen.emit(title)
