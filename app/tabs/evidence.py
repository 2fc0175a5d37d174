"""Why each symmetry got its verdict."""

from asymmetry.app import theme
from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.session import Session
from asymmetry.app.tabs.tab import MARGIN, RecordTab
from asymmetry.app.widgets.layout import STRETCH, boxed, column, scrolling
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.app.widgets.text import label, show_text
from asymmetry.engine.events import Judged
from asymmetry.engine.results import summary

HEADERS = ["Symmetry", "The label", "Cost", "95% interval", "Tolerance", "", "Occurrence"]
KEY = (
    "Cost is the held-out loss that ignoring a symmetry adds, in nats an example; a label decided by a fair "
    "coin costs 0.69. The label depends on a symmetry whose cost is clearly above the tolerance.\n\n"
    "Occurrence is how much of that variation the data shows, from 0 to 1. Near 0 the data could hardly "
    "object to an invariance, so more is tolerated. If you know that the label depends on it, set it to yes."
)


class EvidenceTab(RecordTab):
    title = "Evidence"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.remark, self.cautions = label(role="muted"), Notice("warning")
        self.table = Table("The evidence on each symmetry", stretch=[0, 6])
        heading = label("The evidence on each symmetry", "heading")
        parts = (self.stale, heading, self.table, self.cautions, self.remark, STRETCH)
        column(scrolling(boxed(column(*parts, margin=MARGIN, spacing=10), "paper")), on=self)

    def show_record(self, record: RunRecord | None) -> None:
        rows = [_row(each) for each in record.evidence] if record else []
        self.table.show_rows(HEADERS, rows)
        self.table.fit_height(30)
        self.table.setVisible(bool(rows))
        self.cautions.say("\n".join(summary.cautions(record.result)) if record and record.result else "")
        show_text(self.remark, KEY if rows else _why_there_is_none(record))


def _row(judged: Judged) -> list[Cell]:
    occurrence = judged.occurrence
    return [
        Cell(judged.symmetry),
        Cell(_reading(judged), bold=judged.verdict == "depends"),
        Cell(f"{judged.cost:z.2f}", judged.cost),
        Cell(f"{judged.low:z.2f} to {judged.high:z.2f}", judged.low),
        Cell(f"{judged.tolerance:.2f}", judged.tolerance),
        Cell(""),
        Cell("–", 0, bar=(0, theme.BLUE))
        if occurrence is None
        else Cell(f"{occurrence:.2f}", occurrence, bar=(occurrence, theme.BLUE)),
    ]


def _reading(judged: Judged) -> str:
    if summary.is_unopposed(judged):
        return "is not seen to depend on it"
    return {"depends": "depends on it", "invariant": "does not depend on it", "unclear": "unclear"}[
        judged.verdict
    ]


def _why_there_is_none(record: RunRecord | None) -> str:
    if record is None:
        return "Press Run. What it costs to ignore each symmetry is then shown here."
    if record.experiment.search.score == "published":
        return "The published score gives no costs or intervals. Choose the evidence score under Train."
    if all(each.depends != "auto" for each in record.experiment.symmetry):
        return "Every symmetry is set to yes or no, so there was nothing to judge."
    return "It comes once the search is over." if record.live else "This run ended before its search did."
