"""A form with a fitting control for each field of a settings model."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from asymmetry.app.forms.controls import (
    ChoiceControl,
    Control,
    FlagControl,
    ListControl,
    PathControl,
    TextControl,
)
from asymmetry.app.forms.pickers import BlocksPicker, FormulaControl, Picker
from asymmetry.app.state.advice import title_of
from asymmetry.app.widgets.layout import column, row
from asymmetry.app.widgets.text import label, markup, prose
from asymmetry.engine.frontend.data import Schema

TITLE_WIDTH_IN_LETTERS = 13


def picks_of(field: FieldInfo) -> str:
    extra = field.json_schema_extra
    return str(extra.get("picks", "")) if isinstance(extra, dict) else ""


def control_for(field: FieldInfo, schema: Schema | None = None, *, live: bool = True) -> Control:
    columns = [each.name for each in schema.columns] if schema else []
    channels = list(schema.channels) if schema else []
    match picks_of(field):
        case "columns":
            return Picker(columns)
        case "channels":
            return Picker(channels)
        case "values":
            return Picker([])
        case "blocks":
            return BlocksPicker(columns)
        case "formula":
            return FormulaControl(columns or [*channels, "x"])
        case "file":
            return PathControl(filters="Python files (*.py);;All files (*)")
    alternatives = _alternatives(field.annotation)
    types = [each for each in alternatives if each is not NoneType]
    if types == [bool]:
        flag = [("auto", None), ("yes", True), ("no", False)]
        return ChoiceControl(flag) if NoneType in alternatives else FlagControl()
    if types == [Path]:
        return PathControl()
    if all(get_origin(each) is Literal for each in types):
        choices = [(str(value), value) for each in types for value in get_args(each)]
        return ChoiceControl([("auto", None), *choices] if NoneType in alternatives else choices)
    default = "" if field.is_required() else field.get_default(call_default_factory=True)
    if any(get_origin(each) in (tuple, list) for each in types):
        return ListControl("separated by commas", live=live)
    return TextControl("auto" if default is None else str(default), live=live)


def _alternatives(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _alternatives(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [inner for each in get_args(annotation) for inner in _alternatives(each)]
    return [annotation]


def controls_for(
    model: type[BaseModel], keys: Iterable[str], schema: Schema | None = None, *, live: bool = True
) -> dict[str, Control]:
    return {key: control_for(model.model_fields[key], schema, live=live) for key in keys}


class Form(QWidget):
    edited = Signal(str)

    def __init__(self, model: type[BaseModel], controls: Mapping[str, Control]) -> None:
        super().__init__()
        self.controls = controls
        layout = column(on=self, spacing=6)
        for key, control in controls.items():
            help_text = prose(model.model_fields[key].description)
            title = label(title_of(key))
            title.setFixedWidth(TITLE_WIDTH_IN_LETTERS * self.fontMetrics().horizontalAdvance("n"))
            title.setToolTip(markup(help_text))
            control.setToolTip(markup(help_text))
            control.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            (control.focusProxy() or control).setAccessibleName(title_of(key))
            control.edited.connect(partial(self.edited.emit, key))
            if control.wide:
                layout.addLayout(column(title, label(help_text, "muted"), spacing=1))
                layout.addWidget(control)
            else:
                layout.addLayout(row(title, control))

    def show_values(self, values: Mapping[str, Any]) -> None:
        for key, control in self.controls.items():
            control.show_value(values.get(key))
