"""Every hypothesis that the search has scored."""

from PySide6.QtCore import QTimer, Signal

from asymmetry.app import theme
from asymmetry.app.plots import terms
from asymmetry.app.state.record import RunRecord
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.engine.frontend.events import HypothesisScored
from asymmetry.engine.frontend.results import metric_text


class HypothesisTable(Table):
    fit_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("The hypotheses scored", stretch=[1], sortable=True)
        self.setSelectionMode(Table.SelectionMode.SingleSelection)
        self._hypotheses: list[HypothesisScored] = []
        self._record: RunRecord | None = None
        self._shown: object = ()
        self.selectionModel().selectionChanged.connect(self._pick)

    def show_record(self, record: RunRecord | None) -> None:
        hypotheses, leading = (list(record.hypotheses), record.leading_hypothesis) if record else ([], None)
        held_out = "Valid." if record and record.held_out_name != "Test" else "Test"
        if (state := (record, len(hypotheses), leading, held_out, record and record.live)) == self._shown:
            return
        if record is not self._record:
            self._record = record
            self.clearSelection()
        self._shown, self._hypotheses = state, hypotheses
        lowest = min((each.score for each in hypotheses), default=0)
        numeric = bool(record and record.numeric)
        rows = [
            _row(number, each, lowest, each is leading, numeric) for number, each in enumerate(hypotheses, 1)
        ]
        headers = ["#", "Depends on", "NLL", "COMP", "R", "ENV", "Sum", "Δ", "Train", held_out]
        at = headers.index("Δ" if record and record.environments else "ENV")  # There is room for one.
        headers, rows = headers[:at] + headers[at + 1 :], [cells[:at] + cells[at + 1 :] for cells in rows]
        self.show_rows(headers, rows, terms.MEANINGS | {"Valid.": "The same on the validation examples."})
        if record and leading and not self.selectionModel().hasSelection():
            position = len(hypotheses) - 1 if record.live else hypotheses.index(leading)
            # After the verdict above has taken the room that it needs.
            QTimer.singleShot(0, self, lambda: self.scroll_to_position(position))

    def _pick(self) -> None:
        for index in self.selectionModel().selectedRows():
            self.fit_picked.emit(self._hypotheses[self.position_of(index)].fit)


def _row(number: int, scored: HypothesisScored, lowest: float, leads: bool, numeric: bool) -> list[Cell]:
    metrics = (scored.nll, scored.comp, scored.r, scored.env, scored.score, scored.score - lowest)
    shares = (scored.train, scored.held_out)
    cells = [
        (str(number), number),
        (", ".join(scored.edges) or "nothing", None),
        *((terms.nats(metric), metric) for metric in metrics),
        *(("–", -1) if share is None else (metric_text(share, numeric), share) for share in shares),
    ]
    return [Cell(text, value, tint=theme.ACCENT_TINT if leads else "") for text, value in cells]
