"""Every class that the search has scored."""

from PySide6.QtCore import QTimer, Signal

from asymmetry.app import theme
from asymmetry.app.plots import terms
from asymmetry.app.state.record import RunRecord
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.engine.events import ClassScored
from asymmetry.engine.results.phrases import figure_text


class ClassTable(Table):
    fit_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("The classes scored", stretch=[1], sortable=True)
        self.setSelectionMode(Table.SelectionMode.SingleSelection)
        self._classes: list[ClassScored] = []
        self._record: RunRecord | None = None
        self._shown: object = ()
        self.selectionModel().selectionChanged.connect(self._pick)

    def show_record(self, record: RunRecord | None) -> None:
        classes, leading = (list(record.classes), record.leading_class) if record else ([], None)
        held_out = "Valid." if record and record.held_out_name != "Test" else "Test"
        if (state := (record, len(classes), leading, held_out, record and record.live)) == self._shown:
            return
        if record is not self._record:
            self._record = record
            self.clearSelection()
        self._shown, self._classes = state, classes
        lowest = min((each.score for each in classes), default=0)
        numeric = bool(record and record.numeric)
        rows = [
            _row(number, each, lowest, each is leading, numeric) for number, each in enumerate(classes, 1)
        ]
        headers = ["#", "Depends on", "NLL", "COMP", "R", "ENV", "Sum", "Δ", "Train", held_out]
        at = headers.index("Δ" if record and record.environments else "ENV")  # There is room for one.
        headers, rows = headers[:at] + headers[at + 1 :], [cells[:at] + cells[at + 1 :] for cells in rows]
        self.show_rows(headers, rows, terms.MEANINGS | {"Valid.": "The same on the validation examples."})
        if record and leading and not self.selectionModel().hasSelection():
            position = len(classes) - 1 if record.live else classes.index(leading)
            # After the verdict above has taken the room that it needs.
            QTimer.singleShot(0, self, lambda: self.scroll_to_position(position))

    def _pick(self) -> None:
        for index in self.selectionModel().selectedRows():
            self.fit_picked.emit(self._classes[self.position_of(index)].fit)


def _row(number: int, scored: ClassScored, lowest: float, leads: bool, numeric: bool) -> list[Cell]:
    figures = (scored.nll, scored.comp, scored.r, scored.env, scored.score, scored.score - lowest)
    shares = (scored.train, scored.held_out)
    cells = [
        (str(number), number),
        (", ".join(scored.edges) or "nothing", None),
        *((terms.nats(figure), figure) for figure in figures),
        *(("–", -1) if share is None else (figure_text(share, numeric), share) for share in shares),
    ]
    return [Cell(text, value, tint=theme.ACCENT_TINT if leads else "") for text, value in cells]
