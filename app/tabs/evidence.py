"""Why each symmetry got its verdict, and how that changes with the tolerance."""

from asymmetry.app import theme
from asymmetry.app.state.advice import with_controls
from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.session import Session
from asymmetry.app.tabs.cross_check import CrossCheck
from asymmetry.app.tabs.findings import Finding
from asymmetry.app.tabs.tab import MARGIN, RecordTab
from asymmetry.app.widgets.layout import STRETCH, Holder, boxed, button, column, row, scrolling
from asymmetry.app.widgets.log_slider import LogSlider
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.app.widgets.text import label, markup, show_text
from asymmetry.engine.frontend.events import Judged
from asymmetry.engine.frontend.results import Result, Share, can_be_judged_again, findings, nats, tolerated

HEADERS = ["Symmetry", "Verdict", "Cost", "Interval", "Tolerated", "", "Occurrence"]
TOLERANCE = "The loss, in nats an example, that you accept for ignoring a symmetry. Moving it trains nothing."
PRICES = ["Symmetry", "Ignoring it costs", "Heeding it loses, if it changes", "", "Safe range"]
KEY = (
    "Cost is how far changed copies that look real contradict their labels, in about the nats an example "
    "that ignoring the symmetry would lose; a label that always flips costs 0.5. The label depends on a "
    "symmetry whose cost is clearly above what is tolerated, in all or within one class.\n\n"
    "Occurrence is how much of that variation the data shows, from 0 to 1. Near 0 the data cannot tell "
    "whether it matters. If you know, say so under Label depends on."
)
SHORTCUT = (
    "\n\nA shortcut predicts the label, but differently in each environment. The model ignores it "
    "whatever that costs here, unless you choose to keep it, or lower the extrapolation under Train."
)


class EvidenceTab(RecordTab):
    title = "Evidence"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.remark, self.cautions = label(role="muted"), Notice("warning")
        self.table, self.cross_check = Table("The evidence on each symmetry", stretch=[0, 6]), CrossCheck()
        self.prices = Table("The choice in points of accuracy", stretch=[0, 4])
        self._prices = boxed(
            column(label("The choice in points of accuracy", "heading"), self.prices, spacing=12)
        )
        self.findings: list[Finding] = []
        self._findings = Holder()
        self._findings_of: Result | None = None

        self.slider, self.tolerance = LogSlider("Tolerance", -3, 1), label(wrap=False)
        self.slider.setToolTip(markup(TOLERANCE))
        self.slider.chosen.connect(session.judge_at)
        self.tolerance.setFixedWidth(self.fontMetrics().horizontalAdvance("0.00000 nats"))
        self.reset = button("Reset", lambda: session.judge_at(None), "Back to the tolerance of the run.")
        self.adopt = button("Use for the next run", session.adopt_tolerance, "Put it into the experiment.")
        control = row(
            label("Tolerance", wrap=False), self.slider, self.tolerance, self.reset, self.adopt, spacing=10
        )
        self._control = boxed(control)

        heading = label("The evidence on each symmetry", "heading")
        parts = (
            self.table,
            self._control,
            self.cautions,
            self._prices,
            self.cross_check,
            self._findings,
            self.remark,
        )
        page = column(self.stale, heading, *parts, STRETCH, margin=MARGIN, spacing=12)
        column(scrolling(boxed(page, "paper")), on=self)

    def show_record(self, record: RunRecord | None) -> None:
        evidence, shown = (record.evidence, record.shown) if record else ([], None)
        priced = [_prices(each, each.price) for each in evidence if each.price]
        self.prices.show_rows(PRICES, priced)
        self.prices.fit_height(30)
        self._prices.setVisible(bool(priced))
        self.table.show_rows(HEADERS, [_row(each) for each in evidence])
        self.table.fit_height(30)
        self.table.setVisible(bool(evidence))
        self._control.setVisible(bool(evidence and shown and can_be_judged_again(shown)))
        if record and shown:
            tolerance = shown.experiment.search.tolerance
            self.slider.show_value(tolerance, record.experiment.search.tolerance)
            self.tolerance.setText(f"{tolerance:.3g} nats")
            for each in (self.reset, self.adopt):
                each.setEnabled(shown is not record.result)
        self.cautions.say(with_controls("\n".join(findings.cautions(shown))) if shown else "")
        self.cross_check.show_result(shown)
        self._build_findings(record.result if record else None)
        if shown:
            for finding, judged in zip(self.findings, evidence, strict=False):
                finding.show_evidence(judged)
        show_text(
            self.remark,
            KEY + SHORTCUT * bool(record and record.environments) if evidence else _why_there_is_none(record),
        )

    def _build_findings(self, result: Result | None) -> None:
        if result is not self._findings_of or result is None:
            self._findings_of, self.findings = result, []
            if result and result.started:
                self.findings = [
                    Finding(each, result.started, result.exhibits.get(each.symmetry))
                    for each in result.evidence
                ]
            self._findings.hold(boxed(column(*self.findings, spacing=12)) if self.findings else None)


def _prices(judged: Judged, price: Share) -> list[Cell]:
    exposure = judged.exposure
    return [
        Cell(judged.symmetry),
        Cell(findings.points(price), price.share),
        Cell(findings.points(exposure), exposure.share) if exposure else Cell("–", 0),
        Cell(""),
        Cell(f"{judged.amount}: {findings.safe_range(judged.safe)}" if judged.safe else "–"),
    ]


def _row(judged: Judged) -> list[Cell]:
    occurrence, allowed = judged.occurrence, tolerated(judged)
    return [
        Cell(judged.symmetry),
        Cell(
            findings.reading(judged),
            bold=judged.verdict == "depends",
            tint=theme.ERROR_TINT if judged.shortcut else theme.WARNING_TINT * (judged.verdict == "unclear"),
        ),
        Cell(nats(judged.cost), judged.cost),
        Cell(f"{nats(judged.low)} to {nats(judged.high)}", judged.low),
        Cell(nats(allowed), allowed),
        Cell(""),
        Cell("–", 0, bar=(0, theme.BLUE))
        if occurrence is None
        else Cell(f"{occurrence:.2f}", occurrence, bar=(occurrence, theme.BLUE)),
    ]


def _why_there_is_none(record: RunRecord | None) -> str:
    if record is None:
        return "Press Run. What it costs to ignore each symmetry is then shown here."
    if not record.searches:
        return "This run has no search." + " The Methods tab shows what it compared." * bool(
            record.environments
        )
    if record.experiment.search.score == "published":
        return "The published score gives no costs or intervals. Choose the evidence score under Train."
    if all(each.depends != "auto" for each in record.experiment.symmetry):
        return "You chose to keep or to ignore every symmetry, so there was nothing to judge."
    return (
        "Each verdict appears here as soon as it is known."
        if record.live
        else "This run ended before its search did."
    )
