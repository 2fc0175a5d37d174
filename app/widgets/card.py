"""A button with a picture, a title and a remark."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from asymmetry.app import theme
from asymmetry.app.widgets.text import markup

NARROWEST, PICTURE_HEIGHT = 200, 104


class Card(QAbstractButton):
    def __init__(self, title: str, remark: str, tip: str, picture: bytes) -> None:
        super().__init__()
        self._remark, self._picture = remark, QSvgRenderer(theme.recoloured(picture), self)
        self._picture.setAspectRatioMode(Qt.AspectRatioMode.KeepAspectRatio)
        self.setText(title)
        self.setToolTip(markup(tip))
        self.setAccessibleDescription(f"{remark}. {tip}")
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(PICTURE_HEIGHT + 2 * self.fontMetrics().height() + 20)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, _: QPaintEvent) -> None:
        lit, line = self.underMouse() or self.hasFocus(), self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.ACCENT if lit else theme.LINE), 2 if lit else 1))
            painter.setBrush(QColor(theme.PANEL))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 8, 8)
            self._picture.render(painter, QRectF(10, 8, self.width() - 20, PICTURE_HEIGHT - 8))
            bold = QFont(self.font())
            bold.setBold(True)
            lines = ((self.text(), bold, theme.INK), (self._remark, self.font(), theme.MUTED))
            for at, (text, font, colour) in enumerate(lines):
                painter.setFont(font)
                painter.setPen(QColor(colour))
                short = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width() - 20)
                painter.drawText(
                    QRectF(12, PICTURE_HEIGHT + 8 + at * (line + 2), self.width() - 16, line), short
                )
