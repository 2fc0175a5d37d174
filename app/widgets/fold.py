"""Rarely needed controls, out of sight until asked for."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QWidget

from asymmetry.app import theme
from asymmetry.app.widgets.layout import column


class Fold(QWidget):
    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        self._content = content
        self.toggle = QToolButton()
        self.toggle.setText(title)
        self.toggle.setCheckable(True)
        self.toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle.setIconSize(self.toggle.iconSize() * 0.55)
        self.toggle.setStyleSheet(f"QToolButton {{ border: none; color: {theme.ACCENT}; padding: 3px 0; }}")
        self.toggle.toggled.connect(self._show_content)
        column(self.toggle, content, on=self, spacing=4)
        self._show_content(False)

    def _show_content(self, shown: bool) -> None:
        self.toggle.setArrowType(Qt.ArrowType.DownArrow if shown else Qt.ArrowType.RightArrow)
        self._content.setVisible(shown)
