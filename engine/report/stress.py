"""A stress test as a plot and as a table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from asymmetry.engine.report.figure import Figure, Panel, Series
from asymmetry.engine.report.plots import metric_axis
from asymmetry.engine.report.sheet import Sheet
from asymmetry.engine.report.sheets import MODEL, PLAIN

if TYPE_CHECKING:
    from asymmetry.engine.audit.stress import StressCurve


def stress_panel(curve: StressCurve) -> Panel:
    magnitudes, numeric = curve.magnitudes, curve.numeric
    series = tuple(
        Series(name, magnitudes.values, each, "points" if magnitudes.has_gaps else "marked line")
        for name, each in curve.metrics.items()
    )
    return Panel(
        curve.symmetry,
        magnitudes.label,
        metric_axis(numeric),
        series,
        None if numeric else (0, 1),
        log_x=magnitudes.is_factor,
        percent=not numeric,
    )


def stress_figure(curves: Sequence[StressCurve]) -> Figure:
    caption = "Validation examples under each transformation, with their labels kept."
    return Figure(caption, tuple(map(stress_panel, curves)))


def stress_sheet(curves: Sequence[StressCurve]) -> Sheet:
    rows = [
        [each.symmetry, each.magnitudes.label, f"{magnitude:g}", *(f"{metric:.4g}" for metric in metrics)]
        for each in curves
        for magnitude, *metrics in zip(each.magnitudes.values, *each.metrics.values(), strict=True)
    ]
    return Sheet("Stress", ["Symmetry", "Measure", "Amount", MODEL, PLAIN], rows)
