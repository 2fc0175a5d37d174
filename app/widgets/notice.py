"""A tinted line of text in the page, with a button where there is a remedy."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtWidgets import QFrame, QWidget

from asymmetry.app.widgets.layout import button, row
from asymmetry.app.widgets.text import label


class Notice(QFrame):
    def __init__(
        self,
        tone: Literal["info", "warning", "error"],
        remedy: str = "",
        apply_remedy: Callable[[], object] | None = None,
    ) -> None:
        super().__init__()
        self.setProperty("tone", tone)
        self._label, self.button = label(), button(remedy, apply_remedy)
        self._layout = layout = row(self._label, self.button, on=self)
        layout.setContentsMargins(10, 6, 8, 6)
        layout.setStretch(0, 1)
        self._has_remedy = bool(remedy)
        self.say("")

    @property
    def text(self) -> str:
        return self._label.text()

    def add(self, other_remedy: QWidget) -> None:
        self._layout.addWidget(other_remedy)

    def say(self, text: str, *, remedy: bool = True) -> None:
        """With nothing to say, it hides."""
        self._label.setText(text)
        self.button.setVisible(remedy and self._has_remedy)
        self.setVisible(bool(text))
