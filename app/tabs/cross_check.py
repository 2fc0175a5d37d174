"""The two scores' choices, side by side."""

from PySide6.QtWidgets import QWidget

from asymmetry.app import theme
from asymmetry.app.plots import terms
from asymmetry.app.widgets.layout import column
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.app.widgets.text import label
from asymmetry.engine.frontend.events import CrossChecked, Edges
from asymmetry.engine.frontend.results import Result, findings


class CrossCheck(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.table = Table("The two scores' choices", stretch=[0, 1, 2])
        column(label("Cross-check", "heading"), self.table, on=self, spacing=5)

    def show_result(self, result: Result | None) -> None:
        checks = result.all(CrossChecked) if result else []
        self.setVisible(bool(checks))
        if not (result and checks and result.model):
            return
        other, disputed = checks[0], findings.disagreements(result)
        unclear = result.finished.unclear if result.finished else ()
        rows = []
        for name in result.experiment.names:
            margin = other.margins.get(name, 0)
            texts = (
                name,
                _choice(name, result.model.edges, unclear),
                _choice(name, other.edges, other.unclear)
                + (f", by {terms.nats(margin)} nats" if margin > 0 else ""),
                "They disagree" if name in disputed else "They agree",
            )
            rows.append([Cell(text, tint=theme.WARNING_TINT if name in disputed else "") for text in texts])
        scores = (f"{score.capitalize()} score" for score in (result.experiment.search.score, other.score))
        self.table.show_rows(["Symmetry", *scores, ""], rows)
        self.table.fit_height(30)


def _choice(name: str, edges: Edges, unclear: Edges) -> str:
    return ("edge" if name in edges else "no edge") + (" (unclear)" if name in unclear else "")
