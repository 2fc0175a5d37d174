"""What every tab has."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.session import Session
from asymmetry.app.widgets.notice import Notice
from asymmetry.engine.frontend.results import listed, settings_of

MARGIN, MOST_NAMED = 14, 3


class Tab(QWidget):
    """Only the tab in front is refreshed."""

    title: str

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.setObjectName("paper")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)

    def refresh(self) -> None:
        raise NotImplementedError


class StaleMark(Notice):
    """Stands above every result."""

    def __init__(self, session: Session) -> None:
        super().__init__("warning", "Restore its settings", session.restore_settings_of_run)
        self._session = session

    def refresh(self) -> None:
        session = self._session
        text = (
            "The settings have changed since this run started. What is shown here is from the earlier ones."
        )
        differs = session.record is not None and session.record.asked != session.experiment
        self.say(text + _what_was(session) if session.stale else "", remedy=differs)


def _what_was(session: Session) -> str:
    if session.record is None:
        return ""
    then, now = settings_of(session.record.asked), settings_of(session.experiment)
    changes = [
        f"{key} was {then.get(key, 'not set')[:40]}" for key in then | now if then.get(key) != now.get(key)
    ]
    return f" Then, {listed([*changes[:MOST_NAMED], *['more'] * (len(changes) > MOST_NAMED)])}." * bool(
        changes
    )


class RecordTab(Tab):
    """A tab that shows the run and nothing else, and so is redrawn only when that has changed."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.stale = StaleMark(session)
        self._shown: object = ()

    def refresh(self) -> None:
        self.stale.refresh()
        record = self.session.record
        if (state := (record, record and record.revision)) != self._shown:
            self._shown = state
            self.show_record(record)

    def show_record(self, record: RunRecord | None) -> None:
        raise NotImplementedError
