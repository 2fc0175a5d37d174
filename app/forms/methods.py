"""The control that picks the methods to compare."""

from typing import Any, get_args

from PySide6.QtWidgets import QCheckBox, QGridLayout

from asymmetry.app.forms.controls import Control
from asymmetry.engine.frontend.events import MethodName
from asymmetry.engine.frontend.experiments import METHOD_TITLES


class MethodsControl(Control):
    """With none ticked, the choice is automatic."""

    wide = True

    def __init__(self) -> None:
        super().__init__()
        self.boxes = {name: QCheckBox(METHOD_TITLES[name]) for name in get_args(MethodName)}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for position, box in enumerate(self.boxes.values()):
            box.clicked.connect(self.edited)
            grid.addWidget(box, *divmod(position, 2))
        self.setFocusProxy(self.boxes["erm"])

    def value(self) -> list[str] | None:
        return [name for name, box in self.boxes.items() if box.isChecked()] or None

    def show_value(self, value: Any) -> None:
        for name, box in self.boxes.items():
            box.setChecked(name in (value or ()))
