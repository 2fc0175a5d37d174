"""Message boxes and file dialogs. Their text is always plain."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from asymmetry.app.state.jobs import Failure

TITLE = "Asymmetry Lab"
Role = QMessageBox.ButtonRole


def _box(parent: QWidget, icon: QMessageBox.Icon, text: str, details: str) -> QMessageBox:
    box = QMessageBox(icon, TITLE, "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setDetailedText(details)
    return box


def show_failure(parent: QWidget, failure: Failure) -> None:
    """Returns at once, so that the window goes on hearing from its workers."""
    icon = QMessageBox.Icon.Critical if failure.details else QMessageBox.Icon.Warning
    box = _box(parent, icon, failure.message, failure.details)
    box.setEscapeButton(box.addButton(QMessageBox.StandardButton.Ok))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


def ask(parent: QWidget, question: str, *answers: str, details: str = "") -> str | None:
    """The answer that was pressed, or None for Cancel, which is also what Enter and Escape give."""
    box = _box(parent, QMessageBox.Icon.Question, question, details)
    buttons = {answer: box.addButton(answer, Role.AcceptRole) for answer in answers}
    cancel = box.addButton("Cancel", Role.RejectRole)
    box.setDefaultButton(cancel)
    box.setEscapeButton(cancel)
    box.exec()
    box.deleteLater()
    return next((answer for answer, button in buttons.items() if button is box.clickedButton()), None)


def choose_file(parent: QWidget, title: str, filters: str = "", start: Path | None = None) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, str(start or ""), filters)
    return Path(name) if name else None


def choose_folder(parent: QWidget, title: str, start: Path | None = None) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(start or ""))
    return Path(name) if name else None


def choose_target(parent: QWidget, title: str, filters: str, proposal: Path) -> Path | None:
    """The file always gets the proposal's suffix, by which it is recognised when opened."""
    name, _ = QFileDialog.getSaveFileName(parent, title, str(proposal), filters)
    if not name:
        return None
    if Path(name).suffix.lower() == proposal.suffix:
        return Path(name)
    path = Path(name + proposal.suffix)  # The dialog has not asked about replacing this one.
    return path if not path.exists() or ask(parent, f"{path.name} exists. Replace it?", "Replace") else None
