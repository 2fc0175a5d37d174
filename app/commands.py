"""What the toolbar and the menus do, with the questions that must be asked first."""

import re
from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

from asymmetry.app import messages
from asymmetry.app.figure_window import FigureWindow
from asymmetry.app.panels.reading_options import DATA_FILTERS, DATA_PATTERNS
from asymmetry.app.state.consent import Code, code_of
from asymmetry.app.state.jobs import Failure
from asymmetry.app.state.session import Session
from asymmetry.engine.errors import InputError
from asymmetry.engine.results.autosave import runs_folder

EXPERIMENTS, RESULTS = "Experiments (*.toml)", "Results (*.h5)"
ANYTHING = f"Data, experiments and results (*.toml {DATA_PATTERNS});;{EXPERIMENTS};;{RESULTS};;{DATA_FILTERS}"


def finish_typing() -> None:
    """A toolbar button takes no focus, so a box that counts on being left would miss its last edit."""
    if focused := QApplication.focusWidget():
        focused.clearFocus()


class Commands:
    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window
        self._folder = Path.cwd()
        """Where the next dialog starts."""

    def open(self, source: Path | str | None) -> None:
        if source is not None and self.may_leave():
            if isinstance(source, Path):
                self._folder = source.parent
            self._session.open(str(source))

    def open_file(self) -> None:
        self.open(messages.choose_file(self._window, "Open", ANYTHING, self._folder))

    def open_folder(self) -> None:
        self.open(messages.choose_folder(self._window, "Open a folder of class folders", self._folder))

    def open_past_run(self) -> None:
        if path := messages.choose_file(self._window, "Open a past run", RESULTS, runs_folder()):
            self.open(str(path))

    def open_figure(self, name: str) -> None:
        FigureWindow(name, self._session, self._window).show()

    def save(self) -> bool:
        return self._save_to(self._session.document.path)

    def save_as(self) -> bool:
        return self._save_to(None)

    def export(self) -> None:
        if record := self._session.record:
            proposal = self._proposal(record.experiment.name, ".h5")
            if path := messages.choose_target(self._window, "Export the result", RESULTS, proposal):
                self._folder = path.parent
                self._session.export(path)

    def agreed_code(self) -> list[Code] | None:
        """The experiment's Python files, after asking about each that is new or changed. None if refused."""
        try:
            needed = code_of(self._session.experiment.symmetry)
        except InputError as error:
            messages.show_failure(self._window, Failure.of(error))
            return None
        for code in needed:
            if code not in self._session.consent.agreed:
                question = (
                    f"Run the Python code in {code.file}?\n\nIt can do anything that you can do on this "
                    "computer, so allow it only if you trust it. The details show the code."
                )
                if not messages.ask(self._window, question, "Allow", details=code.text):
                    return None
                self._session.agree_to(code)
        return needed

    def load_code(self) -> None:
        if self.agreed_code() is not None:
            self._session.check_again()

    def may_drop_result(self) -> bool:
        record = self._session.record
        question = "This result could not be saved, and has not been exported. Discard it?"
        return not (record and record.unsaved) or bool(messages.ask(self._window, question, "Discard"))

    def may_leave(self) -> bool:
        """Asks before a run, a result or edits would be lost."""
        finish_typing()
        session, window = self._session, self._window
        question = "A run is in progress. Stop it? What it has finished is kept among the past runs."
        if session.running and not messages.ask(window, question, "Stop the run"):
            return False
        if not self.may_drop_result():
            return False
        if not session.document.modified:
            return True
        answer = messages.ask(window, f'Save the changes to "{session.experiment.name}"?', "Save", "Discard")
        return self.save() if answer == "Save" else answer is not None

    def _save_to(self, path: Path | None) -> bool:
        finish_typing()
        session = self._session
        try:
            for entry in session.unfinished.values():
                raise InputError(f"One entry is unfinished, so nothing was saved. {entry}")
            proposal = session.document.path or self._proposal(session.experiment.name, ".toml")
            path = path or messages.choose_target(
                self._window, "Save the experiment", EXPERIMENTS, proposal.with_suffix(".toml")
            )
            if path:
                session.save(path)
                self._folder = path.parent
        except InputError as error:
            messages.show_failure(self._window, Failure.of(error))
            return False
        return path is not None

    def _proposal(self, name: str, suffix: str) -> Path:
        stem = re.sub(r"[\W_]+", "-", name.lower()).strip("-") or "experiment"
        # The data may itself be an .h5 file of the experiment's name.
        return self._folder / f"{stem}{'-result' if suffix == '.h5' else ''}{suffix}"
