"""One control for one setting. A control does not validate: it hands pydantic what was entered."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QMenu, QWidget

from asymmetry.app import messages
from asymmetry.app.widgets.layout import button, row

Choices = Sequence[tuple[str, Any]]


class Control(QWidget):
    edited = Signal()
    """By the user, never by `show_value`."""
    typed = False
    """Whether its edits come a key at a time, and are undone together."""
    wide = False
    """Whether it needs the form's whole width."""

    def value(self) -> Any:
        """None asks for the setting's default."""
        raise NotImplementedError

    def show_value(self, value: Any) -> None:
        raise NotImplementedError


class TextControl(Control):
    def __init__(self, placeholder: str = "", *, live: bool = True) -> None:
        """Unless `live`, an edit counts only after Enter or on leaving the box."""
        super().__init__()
        self.typed = live
        self.box = QLineEdit()
        self.box.setPlaceholderText(placeholder)
        self.box.setAcceptDrops(False)  # A dropped file is for the window to open.
        self.setFocusProxy(self.box)
        self.parts = row(self.box, on=self, spacing=4)
        if live:
            self.box.textEdited.connect(self.edited)
        else:
            self.box.editingFinished.connect(self._finished)

    def value(self) -> Any:
        return self.box.text().strip() or None

    def show_value(self, value: Any) -> None:
        self.box.setText("" if value is None else str(value))
        if not self.box.hasFocus() and not isinstance(value, Path):
            self.box.setCursorPosition(0)

    def _finished(self) -> None:
        if self.box.isModified():
            self.box.setModified(False)
            self.edited.emit()


class ListControl(TextControl):
    def value(self) -> Any:
        return [item.strip() for item in self.box.text().split(",") if item.strip()] or None

    def show_value(self, value: Any) -> None:
        self.box.setText(", ".join(map(str, value or ())))


class PathControl(TextControl):
    def __init__(self, placeholder: str = "", *, filters: str = "", folders: bool = False) -> None:
        super().__init__(placeholder, live=False)
        self._filters = filters
        self.browse = button("…", None if folders else self._choose_file, "Choose")
        self.browse.setAccessibleName("Choose")
        self.browse.setStyleSheet("QPushButton { padding: 3px 0; }")
        self.browse.setFixedWidth(30)
        self.parts.addWidget(self.browse)
        if folders:
            menu = QMenu(self)
            menu.addAction("File…", self._choose_file)
            menu.addAction("Folder…", self._choose_folder)
            self.browse.setMenu(menu)

    def value(self) -> Path | None:
        text = self.box.text().strip().strip('"')  # Windows copies a path with quotes round it.
        return Path(os.path.expanduser(text)).absolute() if text else None  # noqa: PTH111

    def _choose_file(self) -> None:
        self._take(messages.choose_file(self, "Choose a file", self._filters, self.value()))

    def _choose_folder(self) -> None:
        self._take(messages.choose_folder(self, "Choose a folder", self.value()))

    def _take(self, path: Path | None) -> None:
        if path:
            self.show_value(path)
            self.edited.emit()


class FlagControl(Control):
    def __init__(self) -> None:
        super().__init__()
        self.box = QCheckBox()
        self.setFocusProxy(self.box)
        row(self.box, on=self)
        self.box.clicked.connect(self.edited)

    def value(self) -> bool:
        return self.box.isChecked()

    def show_value(self, value: Any) -> None:
        self.box.setChecked(bool(value))


class ComboBox(QComboBox):
    """As narrow as its place, and deaf to the wheel, which is for scrolling the page."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class ChoiceControl(Control):
    def __init__(self, choices: Choices) -> None:
        super().__init__()
        self._values = [value for _, value in choices]
        self.box = ComboBox()
        self.box.addItems([text for text, _ in choices])
        self.setFocusProxy(self.box)
        row(self.box, on=self)
        self.box.activated.connect(self.edited)

    def value(self) -> Any:
        return self._values[self.box.currentIndex()]

    def show_value(self, value: Any) -> None:
        if value not in self._values:  # A file may name what the list does not offer.
            self._values.append(value)
            self.box.addItem("" if value is None else str(value))
        self.box.setCurrentIndex(self._values.index(value))
