"""Draws a figure for print: black on white, in 9-point type, a column or a page wide."""

import io
import math
import textwrap
import threading
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Page
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from asymmetry.engine.core.phrases import shortened
from asymmetry.engine.report.figure import Figure, Panel, Series
from asymmetry.engine.report.palette import BLUE, COLOURS, RED

PANEL_INCHES, DOTS_PER_INCH = (3.4, 2.5), 300
MARKERS, MOST_MARKED_POINTS, LONGEST_TEXT = "os^Dv<>p", 30, 48
STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "text.parse_math": False,  # A name may hold dollar signs.
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": "asymmetry",
}
_style_lock = threading.Lock()


def drawn(figure: Figure, form: str) -> bytes:
    """`form` is png, svg or pdf."""
    with _style_lock, matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.simplefilter("ignore", UserWarning)  # About letters that the font lacks.
        names = list(
            dict.fromkeys(each.name for panel in figure.panels for each in panel.series if each.name)
        )
        across = min(2, len(figure.panels))
        down, (width, height) = math.ceil(len(figure.panels) / across), _size_of(figure.panels[0])
        page, handles = Page((across * width, down * height), layout="constrained"), dict[str, Any]()
        for place, panel in enumerate(figure.panels, 1):
            axes = page.add_subplot(down, across, place)
            if panel.marks:
                handles |= _draw_diagram(axes, panel)
            else:
                handles |= (
                    _draw_stacks(axes, panel) if _is_stacked(panel) else _draw_panel(axes, panel, names)
                )
        if len(handles) > 1:
            columns = max(1, min(len(handles), int(across * width * 13) // (max(map(len, handles)) + 7)))
            page.set_figheight(down * height + 0.2 * math.ceil(len(handles) / columns))
            page.legend(handles.values(), map(_short, handles), loc="outside lower center", ncols=columns)
        page.savefig(content := io.BytesIO(), format=form, dpi=DOTS_PER_INCH)
    return content.getvalue()


def _short(text: str) -> str:
    return shortened(text, LONGEST_TEXT)


def _size_of(panel: Panel) -> tuple[float, float]:
    width, height = PANEL_INCHES
    if _is_stacked(panel):
        return 2 * width, 0.7 + 0.3 * len(panel.categories)
    if not panel.marks:
        return max(width, min(2 * width, 0.5 * len(panel.categories))), height
    columns = [[mark for mark in panel.marks if mark.x == x] for x in {mark.x for mark in panel.marks}]
    lines = max(sum(mark.text.count("\n") + 2 for mark in column) for column in columns)
    letters = max(len(_short(line)) for mark in panel.marks for line in mark.text.split("\n"))
    return max(width, len(columns) * (0.075 * letters + 0.5)), max(1.0, 0.17 * lines)


def _draw_diagram(axes: Axes, panel: Panel) -> dict[str, Any]:
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.set_axis_off()
    axes.text(0.5, -0.02, textwrap.fill(panel.x_label, 60), ha="center", va="top")
    boxes = {}
    for mark in panel.marks:
        looks = {"fc": "#e3eff9", "ec": BLUE} if mark.strong else {"fc": "white", "ec": "#8a94a0"}
        words, box = "\n".join(map(_short, mark.text.split("\n"))), {"boxstyle": "round", **looks}
        boxes[mark.x, mark.y] = axes.text(mark.x, mark.y, words, ha="center", va="center", bbox=box)
    for line in panel.series:
        start, end = zip(line.x, line.y, strict=True)
        stroke = (
            {"arrowstyle": "-|>", "color": RED, "lw": 1.5}
            if line.style == "arrow"
            else {"arrowstyle": "-", "color": "#b8c0ca", "lw": 0.7}
        )
        ends = {"patchA": boxes[start].get_bbox_patch(), "patchB": boxes[end].get_bbox_patch()}
        axes.annotate("", end, start, arrowprops=stroke | ends, zorder=4 if line.style == "arrow" else 1)
    return {}


def _is_stacked(panel: Panel) -> bool:
    return any(each.style == "stack" for each in panel.series)


def _draw_stacks(axes: Axes, panel: Panel) -> dict[str, Any]:
    """They lie on their side, so that long names can be read. The last series is their sum."""
    *parts, total = panel.series
    handles, ends = dict[str, Any](), np.zeros(len(total.y))
    for part, colour in zip(parts, COLOURS, strict=False):
        handles[part.name] = axes.barh(part.x, part.y, 0.6, ends, color=colour)
        ends = ends + part.y
    reach = [high - y for y, (_, high) in zip(total.y, total.bounds, strict=True)]
    axes.errorbar(total.y, total.x, xerr=reach, fmt="none", ecolor="black", elinewidth=0.8, capsize=2)
    axes.set_yticks(total.x, [textwrap.fill(each, LONGEST_TEXT, max_lines=2) for each in panel.categories])
    axes.set(xlabel=panel.y_label, ylabel=panel.x_label, xlim=(0, None), ylim=(len(ends) - 0.5, -0.5))
    return handles


def _draw_panel(axes: Axes, panel: Panel, names: list[str]) -> dict[str, Any]:
    handles = {each.name: _draw_series(axes, each, names.index(each.name), panel) for each in panel.series}
    axes.set(xlabel=_short(panel.x_label), ylabel=_short(panel.y_label))
    axes.set_title(_short(panel.title), loc="left")
    axes.grid(axis="y", color="#e4e7eb", linewidth=0.6)
    if panel.log_x:
        axes.set_xscale("log")
    elif all(float(x).is_integer() for each in panel.series for x in each.x):
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    if panel.compressed_y:
        axes.set_yscale("symlog", linthresh=1, linscale=0.4)
    elif panel.log_y:
        axes.set_yscale("log")
    for axis, is_log in ((axes.xaxis, panel.log_x), (axes.yaxis, panel.log_y or panel.compressed_y)):
        if is_log:  # Its own labels are formulas, which are turned off.
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            low, high = sorted(axis.get_view_interval())
            axis.set_minor_formatter(StrMethodFormatter("{x:g}" if 0 < high < 6 * low else ""))
    if panel.percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    if panel.categories:
        crowded = sum(map(len, panel.categories)) > 32
        slant = {"rotation": 30, "ha": "right"} if crowded else {}
        axes.set_xticks(range(len(panel.categories)), map(_short, panel.categories), **slant)  # type: ignore[arg-type]
        axes.set_xlim(-0.5, len(panel.categories) - 0.5)
    for limit, bounds, is_log in (
        (axes.set_xlim, panel.x_range, panel.log_x),
        (axes.set_ylim, panel.y_range, panel.log_y),
    ):
        if bounds:
            margin = 0 if is_log else 0.03 * (bounds[1] - bounds[0])
            limit(bounds[0] - margin, bounds[1] + margin)
    return handles


def _draw_series(axes: Axes, series: Series, look: int, panel: Panel) -> Any:
    colour, marker = (*COLOURS, "black")[look % (len(COLOURS) + 1)], MARKERS[look % len(MARKERS)]
    x, y = np.array(series.x, dtype=float), np.array(series.y, dtype=float)
    if series.style.endswith("bars"):
        bars = [each for each in panel.series if each.style.endswith("bars")]
        width, hatch = 0.8 / len(bars), "///" * (series.style == "striped bars")
        place = next(at for at, each in enumerate(bars) if each is series)
        return axes.bar(x - 0.4 + width * (place + 0.5), y, 0.9 * width, color=colour, hatch=hatch)
    if series.bounds:
        axes.vlines(x, *zip(*series.bounds, strict=True), colors=colour)  # type: ignore[misc]
    stroke = {"points": "", "dashes": "--"}.get(series.style, "-")
    marked = series.style in ("points", "marked line")
    every = 1 if series.style == "points" else math.ceil(max(1, len(x)) / MOST_MARKED_POINTS)
    return axes.plot(x, y, color=colour, linestyle=stroke, marker=marker * marked, markevery=every)[0]
