"""Users' text stays text. Qt would read <b> in a label as markup, and & in a button as a shortcut."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel


def label(text: str = "", role: str = "", *, wrap: bool = True, scale: float = 1.0) -> QLabel:
    """`role` is one of the theme's: muted, heading, good or bad."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    if wrap:
        widget.setWordWrap(True)
        widget.setMinimumWidth(1)  # A long path must not widen the window.
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    if scale != 1:
        font = widget.font()
        font.setPointSizeF(font.pointSizeF() * scale)
        widget.setFont(font)
    return widget


def show_text(widget: QLabel, text: str) -> None:
    """An empty label takes no room."""
    widget.setText(text)
    widget.setVisible(bool(text))


def markup(text: str) -> str:
    """For tooltips and pyqtgraph's labels."""
    return f'<span style="white-space: pre-wrap">{escape(text)}</span>' if text else ""


def caption(text: str) -> str:
    """For buttons, check boxes and menus."""
    return text.replace("&", "&&")


def prose(docstring: str | None) -> str:
    return " ".join((docstring or "").replace("`", '"').split())
