"""The runs that wait their turn, under the history."""

from PySide6.QtWidgets import QWidget

from asymmetry.app.commands import Commands
from asymmetry.app.state.session import Session
from asymmetry.app.widgets.layout import STRETCH, button, column, row
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.app.widgets.text import label

MOST_ROWS = 5


class QueuePanel(QWidget):
    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self._session, self._queue = session, session.queue
        self.table = Table("The queue", stretch=[0, 1])
        self.table.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.table.selectionModel().selectionChanged.connect(self._offer_removal)
        self.go_on, self.remove = button("Go on", self._go_on), button("Remove", self._remove)
        self.unsaved = Notice("error", "Show it", commands.show_unsaved)
        heading = row(label("Queue", "heading", wrap=False), STRETCH, self.go_on, self.remove)
        column(self.unsaved, heading, self.table, on=self, spacing=4)

    def refresh(self) -> None:
        queue = self._queue
        self.setVisible(queue.has_work or bool(queue.unsaved))
        rows = [[Cell(each.name), Cell("paused" if queue.paused else "waiting")] for each in queue.waiting]
        if queue.current:
            rows.insert(
                0, [Cell(queue.current.order.name, bold=True), Cell(queue.current.record.progress.text)]
            )
        self.table.show_rows(["Run", "State"], rows)
        self.table.fit_height(MOST_ROWS)
        self.go_on.setVisible(queue.paused and bool(queue.waiting))
        self._offer_removal()
        self.unsaved.say("A queued run could not be saved. Export it to keep it." * bool(queue.unsaved))

    def _offer_removal(self) -> None:
        self.remove.setEnabled(self._picked() is not None)

    def _picked(self) -> int | None:
        """Its place among those that wait."""
        places = (
            each.row() - bool(self._queue.current) for each in self.table.selectionModel().selectedRows()
        )
        return next((place for place in places if 0 <= place < len(self._queue.waiting)), None)

    def _go_on(self) -> None:
        self._queue.paused = False
        self._session.changed()

    def _remove(self) -> None:
        if (place := self._picked()) is not None:
            del self._queue.waiting[place]
            self._session.changed()
