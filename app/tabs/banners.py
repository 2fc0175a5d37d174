"""What stands above the tabs when a run can go on, or its data is unread, moved or changed."""

from PySide6.QtWidgets import QWidget

from asymmetry.app.commands import Commands
from asymmetry.app.run_commands import RunCommands
from asymmetry.app.state.session import Session
from asymmetry.app.widgets.layout import button, column
from asymmetry.app.widgets.notice import Notice

UNREAD = "This result came from {}. A result reads no other file until you ask."
MOVED = "The data is no longer at {}. Any result here still opens, predicts and exports."
CHANGED = (
    "The data has changed since this run: its fingerprint differs. The results are from the earlier data."
)


class Banners(QWidget):
    def __init__(self, session: Session, commands: Commands, runs: RunCommands) -> None:
        super().__init__()
        self._session = session
        self.resume = Notice("info", "Resume", runs.resume)
        self.unread = Notice("info", "Read the data", session.reload)
        self.unread.add(button("Locate…", commands.locate))
        self.moved, self.changed = Notice("warning", "Locate…", commands.locate), Notice("warning")
        self._all = (self.resume, self.unread, self.moved, self.changed)
        column(*self._all, on=self, spacing=4).setContentsMargins(14, 8, 14, 2)

    def refresh(self) -> None:
        session, path = self._session, self._session.experiment.data.path
        self.resume.say("This run did not finish. It can go on from its last checkpoint." * session.resumable)
        self.unread.say(UNREAD.format(path) * session.loading.held)
        self.moved.say(MOVED.format(path) * session.loading.missing)
        self.changed.say(CHANGED * session.data_has_changed)
        self.setVisible(any(each.text for each in self._all))
