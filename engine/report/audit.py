"""The tables and plots of an audit, and of several side by side."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.audit.findings import Audit, Finding, Measures, Worst
from asymmetry.engine.core.phrases import quoted, some
from asymmetry.engine.data.cell_text import cell_text
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.report.figure import Figure, Panel, Series
from asymmetry.engine.report.sheet import Sheet
from asymmetry.engine.report.thumbnails import data_url
from asymmetry.engine.results.audit_words import LABEL
from asymmetry.engine.results.phrases import percent
from asymmetry.engine.results.result import Result

NONE, MOST_CURVES = "–", 6
MEASURES = ("Model", "Changed", "Accuracy", "Typical flip")


def _findings(result: Result) -> Sequence[Finding]:
    return result.audit.findings if result.audit else ()


def _cells(measures: Measures, finding: Finding) -> list[str]:
    return [
        measures.status,
        percent(measures.changed),
        percent(measures.accuracy),
        amount_text(measures.typical_flip, finding),
    ]


def amount_text(amount: float | None, finding: Finding) -> str:
    """With the unit, where that is a sign."""
    unit = finding.amount.rstrip(")").rpartition("(")[2]
    return NONE if amount is None else f"{amount:.3g}{unit if len(unit) == 1 else ''}"


def overview(result: Result) -> Sheet:
    rows = [
        [each.name, "never seen" if each.unseen else LABEL[each.verdict], *_cells(each, each)]
        for each in _findings(result)
    ]
    return Sheet(
        "What each change does to the label, and to the model", ["Symmetry", "Label", *MEASURES], rows
    )


def classes_of(finding: Finding) -> Sheet:
    rows = [[name, *_cells(each, finding), f"{each.examples:,}"] for name, each in finding.classes.items()]
    return Sheet("Each class", ["Class", *MEASURES, "Examples"], rows)


def by_class(result: Result) -> Sheet:
    rows = [[each.name, *row] for each in _findings(result) for row in classes_of(each).rows]
    return Sheet("Each class under each change", ["Symmetry", "Class", *MEASURES, "Examples"], rows)


def flips(result: Result) -> Sheet:
    """A row for each audited example."""
    columns = {
        f"{each.name}: {each.amount}": each.smallest_flip for each in _findings(result) if each.smallest_flip
    }
    rows = [
        [str(example + 1), *("" if each is None else f"{each:g}" for each in amounts)]
        for example, *amounts in zip(
            result.audit.rows if result.audit else (), *columns.values(), strict=False
        )
    ]
    return Sheet(
        "The smallest change that flips each prediction", ["Example", *columns], rows * bool(columns)
    )


def mending(result: Result) -> Sheet:
    mended = result.audit and result.audit.mending
    rows = [
        [
            title,
            *map(percent, (each.untouched, each.accuracy, each.changed)),
            str(each.calls),
            f"{1000 * each.seconds:.3g}",
        ]
        for title, each in ((("As it was", mended.before), ("Mended", mended.after)) if mended else ())
    ]
    headers = ["Model", "Accuracy, untouched", "Accuracy, transformed", "Changed", "Calls", "ms an example"]
    return Sheet("Before and after mending", headers, rows)


SHEETS: dict[str, Callable[[Result], Sheet]] = {
    "audit": overview,
    "mending": mending,
    "audit-classes": by_class,
}


def side_by_side(audits: Sequence[Audit]) -> Sheet:
    by_name = [{each.name: each for each in audit.findings} for audit in audits]
    rows = [
        [
            name,
            *(f"{percent(own[name].changed)} {own[name].status}" if name in own else NONE for own in by_name),
        ]
        for name in dict.fromkeys(name for own in by_name for name in own)
    ]
    accuracies = ["Accuracy, untouched", *(percent(each.accuracy) for each in audits)]
    return Sheet(
        "The share of predictions that each change changes", ["", *_titles(audits)], [accuracies, *rows]
    )


def caution_on(runs: Sequence[Result]) -> str:
    examples = {
        (each.started.fingerprint, each.audit.part, each.audit.rows)
        for each in runs
        if each.started and each.audit
    }
    return "These models were audited on different examples, so their figures do not compare." * (
        len(examples) > 1
    )


def curves(audits: Sequence[Audit]) -> Figure:
    """Of one model, with its classes. Of several, one curve for each."""
    panels = []
    for name, amount in dict.fromkeys(
        (each.name, each.amount) for audit in audits for each in audit.symmetries if each.curve
    ):
        found = {
            title: each
            for title, audit in zip(_titles(audits), audits, strict=True)
            for each in audit.symmetries
            if each.curve and (each.name, each.amount) == (name, amount)
        }
        first = next(iter(found.values()))
        panels.append(_panel(first, found) if len(audits) > 1 else class_panel(first))
    return Figure("Accuracy against the amount of each change, with the labels kept.", tuple(panels))


def class_panel(finding: Finding) -> Panel:
    """With the classes whose predictions change most."""
    most = sorted(finding.classes, key=lambda name: -finding.classes[name].changed)[:MOST_CURVES]
    return _panel(
        finding,
        {"All classes": finding},
        {name: each for name, each in finding.classes.items() if name in most},
    )


def _panel(
    finding: Finding, marked: Mapping[str, Measures], plain: Mapping[str, Measures] | None = None
) -> Panel:
    series = tuple(
        Series(
            name,
            [at.amount for at in each.curve],
            [at.accuracy for at in each.curve],
            "marked line" if curves is marked else "line",
        )
        for curves in (marked, plain or {})
        for name, each in curves.items()
    )
    return Panel(
        finding.name, finding.amount, "accuracy", series, (0, 1), log_x=finding.is_factor, percent=True
    )


def _titles(audits: Sequence[Audit]) -> list[str]:
    return [f"{place}. {each.model}" for place, each in enumerate(audits, 1)]


def worst_title(finding: Finding) -> str:
    return "Changed, and not noticed" if finding.status == "blind" else "The surest mistakes that it causes"


def worst_caption(worst: Worst, finding: Finding) -> list[str]:
    at = "" if worst.amount is None else f", at {amount_text(worst.amount, finding)}"
    said = (
        f"Still {quoted(worst.after)}" if worst.after == worst.before else f"{worst.before} → {worst.after}"
    )
    return [said, f"{percent(worst.confidence)} sure{at}"]


def worst_rows(finding: Finding, pairs: NDArray[Any], schema: Schema) -> Sheet:
    """A table's worst examples, by the cells that changed."""
    cell = partial(cell_text, schema)
    rows = [
        [
            f"{worst.example + 1:,}",
            some(
                f"{schema.columns[at].name}: {cell(at, before[at])} → {cell(at, after[at])}"
                for at in np.flatnonzero(~np.isclose(before, after, rtol=0, atol=0, equal_nan=True)).tolist()
            ),
            ", ".join(worst_caption(worst, finding)),
        ]
        for worst, (before, after) in zip(finding.worst, pairs, strict=False)
    ]
    return Sheet(worst_title(finding), ["Example", "Change", "Model"], rows)


def gallery(result: Result) -> str:
    """The worst examples, as HTML."""
    if not (result.audit and result.started):
        return ""
    parts, schema = [], result.started.data
    for finding, pairs in zip(result.audit.findings, result.audit.exhibits, strict=True):
        if not finding.worst:
            continue
        parts.append(f"<h3>{escape(finding.name)}: {worst_title(finding).lower()}</h3>")
        if schema.modality.drawn_as == "rows":
            parts.append(worst_rows(finding, pairs, schema).html())
            continue
        for worst, pair in zip(finding.worst, pairs, strict=True):
            images = " ".join(
                f'<img alt="Example {worst.example + 1}, {state}" style="width: 47%" src="{data_url(each)}">'
                for state, each in zip(("as it was", "changed"), pair, strict=True)
            )
            caption = "<br>".join(map(escape, worst_caption(worst, finding)))
            parts.append(f'<figure style="width: 15em">{images}<figcaption>{caption}</figcaption></figure>')
    return "\n".join(parts)
