"""The form of one symmetry, made from the fields of its kind and checked as it is filled in."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from asymmetry.app.forms.boxes import EXAMPLES_TO_DRAW_ON, BoxesControl
from asymmetry.app.forms.form import Form, controls_for, picks_of
from asymmetry.app.forms.pickers import Picker, levels_of
from asymmetry.app.state.advice import title_of
from asymmetry.app.state.jobs import Failure
from asymmetry.app.state.session import Session
from asymmetry.app.widgets.layout import STRETCH, button, column, row
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.text import label, prose
from asymmetry.engine.frontend.experiments import (
    COMMON_KEYS,
    Kind,
    PythonFunction,
    free_name,
    name_of,
    validated,
    varied_examples,
)
from asymmetry.engine.frontend.results import listed
from asymmetry.engine.frontend.system import InputError


class SymmetryEditor(QWidget):
    """One past the experiment's last symmetry is a draft, until its form makes a valid one."""

    def __init__(
        self, session: Session, kind: type[Kind], position: int, load_code: Callable[[], object]
    ) -> None:
        super().__init__()
        self._session, self.is_draft = session, position == len(session.experiment.symmetry)
        self.kind, self.position, self.schema = kind, position, session.schema
        self.editing = False
        """True while its own edit is being announced."""
        self._shown: Kind | None = None
        self._values: dict[str, Any] = {}
        keys = ["name", *(key for key in kind.model_fields if key not in COMMON_KEYS)]
        self.form = Form(kind, controls_for(kind, keys, session.schema))
        for control in self.form.controls.values():
            if isinstance(control, BoxesControl) and (dataset := session.loading.dataset):
                control.offer(list(varied_examples(dataset.train, EXAMPLES_TO_DRAW_ON).x))
        self.entry = Notice("warning", "Revert", self._revert)
        self.mistake, self.consent = Notice("error"), Notice("warning", "Allow…", load_code)
        self.reload = button("Load the file again", load_code, "Use this after changing the code.")
        notices = (self.entry, self.mistake, self.consent, row(self.reload, STRETCH))
        column(label(prose(kind.__doc__), "muted"), self.form, *notices, on=self)
        self.reload.hide()
        self.form.edited.connect(self._edited)
        if self.is_draft:
            self._start_draft()

    def refresh(self) -> None:
        if self.is_draft:
            return
        symmetry = self._session.experiment.symmetry[self.position]
        if symmetry != self._shown and not self.editing:
            self._show(dict(symmetry))
            self.forget_entry()
        self._shown = symmetry
        if checked := self._session.checks.value:
            unfinished = bool(self.entry.text)
            self.mistake.say("" if unfinished else checked.mistakes.get(symmetry.name, ""))
            self.consent.say(checked.awaiting_consent.get(symmetry.name, ""))
            self.reload.setVisible(isinstance(symmetry, PythonFunction) and not self.consent.text)

    def forget_entry(self) -> None:
        self._session.unfinished.pop(self, None)
        self.entry.say("")

    def commit(self, typing_in: str = "") -> None:
        values = {key: value for key, value in self._values.items() if value is not None}
        fields = self.kind.model_fields
        lacking = [
            title_of(key) for key, field in fields.items() if field.is_required() and key not in values
        ]
        self.forget_entry()
        self.editing = True
        try:
            if lacking:
                raise InputError(f"Fill in {listed(lacking)}.")
            symmetry = validated(self.kind, values)
            if self.is_draft:
                self._session.document.edit({"symmetry": (*self._session.experiment.symmetry, symmetry)})
                self.is_draft = False
            else:
                self._session.replace_symmetry(self.position, symmetry, typing_in)
        except InputError as error:
            self.entry.say(Failure.of(error).message, remedy=not self.is_draft)
            self._session.unfinished[self] = self.entry.text
        finally:
            self._session.changed()
            self.editing = False

    def _start_draft(self) -> None:
        name = free_name(name_of(self.kind).replace("_", " "), self._session.experiment.names)
        fields = self.kind.model_fields.items()
        defaults = {
            key: field.get_default(call_default_factory=True)
            for key, field in fields
            if not field.is_required()
        }
        self._show({**defaults, "name": name})

    def _show(self, values: dict[str, Any]) -> None:
        self._values = values
        self.form.show_values(values)
        self._offer_values()

    def _edited(self, key: str) -> None:
        control = self.form.controls[key]
        self._values[key] = control.value()
        self._offer_values()
        self.commit(f"symmetry {self.position}.{key}" if control.typed else "")

    def _offer_values(self) -> None:
        for key, control in self.form.controls.items():
            if picks_of(self.kind.model_fields[key]) == "values" and isinstance(control, Picker):
                control.offer(levels_of(self.schema, self._values.get("columns") or ()))

    def _revert(self) -> None:
        self.forget_entry()
        self._shown = None
        self._session.changed()
