"""Step 1: where the data is, and corrections to what was guessed about it."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtWidgets import QProgressBar, QWidget

from asymmetry.app.forms.controls import Control, PathControl
from asymmetry.app.forms.form import controls_for
from asymmetry.app.forms.section import SectionForm
from asymmetry.app.panels import reading_options
from asymmetry.app.panels.column_types import ColumnTypes
from asymmetry.app.state.jobs import Failure
from asymmetry.app.state.session import Session
from asymmetry.app.state.steps import DATA
from asymmetry.app.widgets.fold import Fold
from asymmetry.app.widgets.layout import STRETCH, Holder, boxed, button, column, row
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.text import label, show_text
from asymmetry.engine.frontend.data import DamagedImages, DataSpec

NO_TEST_SET = "There is no test set. Accuracy is then measured on held-out data, and under simulated shifts."
GENERATED = "This example makes its own data. To use yours, drop a file or a folder on the window."
TOLD_APART = {
    "environment": "An environment is a site or a condition. The model should also hold in new ones.",
    "group": "A group is examples of one person or object. They are never both learnt from and tested on.",
}


class DataStep(QWidget):
    def __init__(
        self, session: Session, open_file: Callable[[], None], open_folder: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session = session
        self._built_for: object = None
        self._built_document: object = None
        path, self._test = (PathControl(filters=reading_options.DATA_FILTERS, folders=True) for _ in range(2))
        self.files = self._form({"path": path, "test": self._test})
        self.size_form = SectionForm(session, DATA, "data", controls_for(DataSpec, ["examples"], live=False))
        opening = row(button("Open a file…", open_file), button("Open a folder…", open_folder), STRETCH)
        self._generated = boxed(column(label(GENERATED, "muted"), opening, self.size_form))

        self.progress, self._activity = QProgressBar(textVisible=False), label(role="muted")
        self.progress.setAccessibleName("Reading the data")
        self.cancel = button("Cancel", session.cancel_loading)
        self._reading = boxed(row(column(self._activity, self.progress, spacing=3), self.cancel, spacing=10))
        self.cancelled = Notice("warning", "Read again", session.reload)
        self.error = Notice("error")
        self.skip = button("Skip damaged files", lambda: session.edit({"skip_damaged": True}, "data"))
        self._remedies = boxed(row(self.skip, button("Try again", session.reload), STRETCH))
        self.proposals = {
            "test": Notice("info", "Use it", lambda: self._accept("test")),
            "group": Notice("info", "Group them", lambda: self._accept("group")),
        }
        self._no_test = label(role="muted")

        self.forms: list[SectionForm] = []
        self._guesses, self._rare, self.types = Holder(), Holder(), ColumnTypes(session)
        self.reread = button("Read again", session.reload, "Use this after the file has changed.")
        self.forget = button("Forget corrections", self._forget_corrections, "Go back to the guesses.")
        self.advanced = Fold("Advanced", boxed(column(self._rare, row(self.reread, self.forget, STRETCH))))
        source = (self._generated, self.files, self._reading, self.cancelled, self.error, self._remedies)
        corrections = (*self.proposals.values(), self._no_test, self._guesses, self.types, self.advanced)
        column(*source, *corrections, on=self)

    def control(self, key: str) -> Control:
        return next(each.form.controls[key] for each in self.forms if key in each.form.controls)

    def refresh(self) -> None:
        spec, loading = self._session.experiment.data, self._session.loading
        self._generated.setVisible(spec.path is None)
        self.files.setVisible(spec.path is not None)
        built_in = spec.test is None and loading.dataset is not None and loading.dataset.test is not None
        self._test.box.setPlaceholderText("found within the data" if built_in else "none")
        self.forget.setVisible(spec.path is not None)
        self._reading.setVisible(loading.busy)
        self._activity.setText(loading.progress.text)
        self.progress.setValue(round(100 * loading.progress.fraction))
        idle = not (loading.busy or loading.dataset or loading.error or loading.held or self._session.opening)
        self.cancelled.say("Reading was cancelled." if idle else "")
        message = Failure.of(loading.error).message if loading.error else ""
        self.error.say(message)
        self._remedies.setVisible(bool(message))
        self.skip.setVisible(isinstance(loading.error, DamagedImages))
        self._show_proposals(spec)
        # While the file is read again, the controls of the last reading stay where they are.
        if not loading.busy or self._session.document is not self._built_document:
            self._build_forms(spec)
        for form in (self.files, self.size_form, *self.forms):
            form.refresh()

    def _show_proposals(self, spec: DataSpec) -> None:
        loading = self._session.loading
        test, group = (
            None if getattr(spec, key) else loading.outline.proposals.get(key) for key in ("test", "group")
        )
        self.proposals["test"].say(
            f"{Path(test).name} lies beside it, and looks like its test set." if test else ""
        )
        outline, related = loading.outline, "Files with similar names"
        if values := reading_options.file_columns(outline).get(group or ""):
            related = f"The files of each of {values}"
        elif outline.columns:
            related = f'Examples with the same "{group}"'
        self.proposals["group"].say(
            f"{related} seem related. A group keeps them on one side of a split." if group else ""
        )
        show_text(
            self._no_test, NO_TEST_SET if loading.dataset and not loading.dataset.test and not test else ""
        )

    def _build_forms(self, spec: DataSpec) -> None:
        session, loading = self._session, self._session.loading
        self._built_document = session.document
        if (source := (spec, loading.guesses, loading.outline)) == self._built_for:
            return
        self._built_for = source
        for form in self.forms:
            form.forget_entry()
        focused = next(
            (key for each in self.forms for key, control in each.form.controls.items() if control.hasFocus()),
            "",
        )
        guesses = self._form(reading_options.guess_controls(spec, loading.guesses, loading.outline))
        rare = self._form(reading_options.rare_controls(spec, loading.outline))
        self.forms = [guesses, rare]
        lines = (label(text, "muted") for key, text in TOLD_APART.items() if key in guesses.form.controls)
        self._guesses.hold(boxed(column(guesses, *lines, spacing=4)))
        self._rare.hold(rare)
        self.types.show_columns(loading.outline.columns)
        for form in self.forms:
            if focused in form.form.controls:
                form.form.controls[focused].setFocus()

    def _form(self, controls: Mapping[str, Control]) -> SectionForm:
        return SectionForm(self._session, DATA, "data", controls)

    def _accept(self, key: str) -> None:
        self._session.edit({key: self._session.loading.outline.proposals[key]}, "data")

    def _forget_corrections(self) -> None:
        self._session.edit(dict.fromkeys(reading_options.CORRECTIONS), "data")
