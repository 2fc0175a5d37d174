"""Which keys of [data] apply to a source, and the control that corrects each guess."""

from collections.abc import Mapping, Sequence
from typing import Any

from asymmetry.app.forms.controls import ChoiceControl, Control, TextControl
from asymmetry.app.forms.form import control_for
from asymmetry.engine.frontend.data import LEVELS, SUFFIXES, DataSpec, Outline
from asymmetry.engine.frontend.system import some

DATA_PATTERNS = " ".join(f"*{suffix}" for suffix in SUFFIXES)
DATA_FILTERS = f"Data ({DATA_PATTERNS});;All files (*)"
SPELLED_OUT = {",": "comma", ";": "semicolon", "\t": "tab", " ": "space", "|": "bar", ".": "point"}
ENCODINGS = ("utf-8", "cp1252", "utf-16", "latin-1", "cp1250", "cp1251", "mac-roman", "shift_jis", "gb18030")
GUESSED = (
    "kind",
    "recording",
    "time",
    "window",
    "stride",
    "rate",
    "sheet",
    "array",
    "separator",
    "decimal",
    "header_row",
    "encoding",
    "channels",
    "length",
    "image_size",
)
LAST_RESORT = {"recording": "none", "time": "none", "window": "whole recordings", "rate": "as recorded"}
"""What a key that has no guess comes to."""
CORRECTIONS = ("label", "label_type", "types", "missing", *GUESSED)


class SourceControl(ChoiceControl):
    """Offers the folders and the parts of the files' names by what they hold, and takes any pattern."""

    def __init__(self, automatic: str, outline: Outline) -> None:
        found = ((some(values, 3), source) for source, values in outline.patterns.items())
        super().__init__([(automatic, None), *found, *((each.name, each.name) for each in outline.columns)])
        self._offered = self.box.count()
        self.box.setEditable(True)
        self.box.setCompleter(None)  # type: ignore[arg-type]

    def value(self) -> Any:
        return super().value() if self.box.currentIndex() < self._offered else self.box.currentText().strip()

    def show_value(self, value: Any) -> None:
        if value is not None and value not in self._values:
            self._values.append(value)
            if self.box.findText(value) < 0:  # Qt has added one that was typed.
                self.box.addItem(value)
        super().show_value(value)
        if line := self.box.lineEdit():
            line.setCursorPosition(0)


def guess_controls(spec: DataSpec, guesses: Mapping[str, Any], outline: Outline) -> dict[str, Control]:
    """A key that is set always has its control, so that one that broke the reading can be taken back."""
    columns = [each.name for each in outline.columns]
    names = columns or list(outline.arrays)
    options: dict[str, Sequence[str]] = {
        "label": names,
        "label_type": ("class", "number"),
        "kind": outline.kinds,
        "recording": columns,
        "time": columns,
        "sheet": outline.sheets,
        "array": list(outline.arrays),
        "separator": (",", ";", "\t", " ", "|"),
        "decimal": (".", ","),
        "encoding": ENCODINGS,
    }
    applies = {*guesses, *(key for key in ("label", "sheet", "array") if options[key])}
    if names:
        applies.add("label_type")
    if columns and "series" in outline.kinds:
        applies.add("recording")
    if outline.patterns:
        applies.add("label")
    if len(outline.kinds) < 2:
        applies.discard("kind")
    if outline.rows:
        applies.add("header_row")

    def control(key: str) -> Control:
        guess = guesses.get(key) if getattr(spec, key) is None else None
        spelling = SPELLED_OUT if key in ("separator", "decimal") else {}
        automatic = (
            LAST_RESORT.get(key, "guess") if guess is None else f"{spelling.get(guess, guess)} (guessed)"
        )
        if key == "label" and outline.patterns:
            shown = (
                f"{some(outline.patterns[guess], 3)} (guessed)" if guess in outline.patterns else automatic
            )
            return SourceControl(shown, outline)
        if choices := options.get(key):
            return ChoiceControl([(automatic, None), *((spelling.get(each, each), each) for each in choices)])
        return TextControl(automatic, live=False)

    controls = {
        key: control(key)
        for key in ("label", "label_type", *GUESSED)
        if key in applies or getattr(spec, key) is not None
    }
    if outline.patterns:
        return controls | {key: SourceControl("none", outline) for key in ("environment", "group")}
    if names:
        for key in ("environment", "group"):
            controls[key] = ChoiceControl([("none", None), *((name, name) for name in names)])
        return controls
    if outline.levels:
        levels = [
            (f"{level}: {some(found, 3)}", level) for level, found in zip(LEVELS, outline.levels, strict=True)
        ]
        controls["environment"] = ChoiceControl([("none", None), *levels])
    for key in ("environment", "group"):
        if key not in controls and (outline.files or getattr(spec, key)):
            controls[key] = TextControl("none, or a pattern on file names", live=False)
    return controls


def rare_controls(spec: DataSpec, outline: Outline) -> dict[str, Control]:
    applies = {
        "validation": True,
        "missing": bool(outline.columns) or spec.missing is not None,
        "match_case": spec.path is not None,
        "wild_labels": spec.path is not None,
        "stretches": bool(outline.columns) or not spec.stretches,
        "day_first": bool(outline.columns or outline.files) or spec.day_first is not None,
        "skip_damaged": bool(outline.files) or spec.skip_damaged,
    }
    return {
        key: control_for(DataSpec.model_fields[key], live=False) for key, shown in applies.items() if shown
    }
