"""What was read, for `asymmetry inspect`."""

from dataclasses import asdict
from typing import Any

import numpy as np

from asymmetry.engine.core.phrases import count, some
from asymmetry.engine.data.cell_text import cell_text
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.manifest import Manifest

_MOST_LINES, _PRINTED_ROWS, _PRINTED_COLUMNS, _WIDEST_CELL = 40, 10, 8, 44
MOST_ROWS_IN_JSON = 100_000


def describe(dataset: Dataset) -> dict[str, Any]:
    """Ready for JSON. "columns" are those that the model sees; "file_columns" are all in the source."""
    manifest = dataset.whole_manifest()
    header, rows = manifest.take(np.arange(min(len(manifest), MOST_ROWS_IN_JSON))).listed()
    return _facts(dataset) | {
        "manifest": {"length": len(manifest), "columns": header, "roles": dict(manifest.roles), "rows": rows},
        "files": dataset.outline.files_by_use(),
    }


def _facts(dataset: Dataset) -> dict[str, Any]:
    schema, train, test = dataset.schema, dataset.train, dataset.test
    return {
        "examples": len(train),
        "test_examples": len(test) if test else 0,
        "format": dataset.outline.format,
        "kind": schema.kind,
        "shape": list(schema.shape),
        "label": schema.label,
        "label_type": "number" if schema.amount else "class",
        "columns": [column.name for column in schema.columns],
        "types": {column.name: column.type for column in schema.columns},
        "channels": list(schema.channels),
        "rate": schema.rate,
        "classes": _class_counts(dataset, train),
        "test_classes": _class_counts(dataset, test) if test else {},
        "groups": None if train.groups is None else len(np.unique(train.groups)),
        "stretches": schema.stretches and schema.stretches.model_dump(),
        "environments": list(dataset.environments),
        "file_columns": [asdict(column) for column in dataset.outline.columns],
        "guesses": dict(dataset.guesses),
        "proposals": dict(dataset.outline.proposals),
        "notes": list(dataset.notes),
    }


def describe_text(dataset: Dataset) -> str:
    facts, schema = _facts(dataset), dataset.schema
    each = schema.modality.one(schema.shape)
    lines = [f"{count(facts['examples'], 'example')}, each {each}."]
    lines.append(f"{count(facts['test_examples'], 'test example')}." if dataset.test else "No test set.")
    if schema.modality.is_audible and schema.rate:
        lines.append(
            f"Each lasts {schema.shape[1] / schema.rate:.3g} s, at {schema.rate:,g} samples a second."
        )
    elif schema.channels:
        lines.append(f"Channels: {some(schema.channels, 12)}")
    if schema.stretches:
        lines.append(f"Stretches of time: {schema.stretches.count}")
    elif facts["groups"]:
        lines.append(f"Groups: {facts['groups']:,}")
    if dataset.environments:
        lines.append(f"Environments: {some(dataset.environments, 12)}")
    classes = {
        name: f"{size:,}" + (f" (test {facts['test_classes'][name]:,})" if dataset.test else "")
        for name, size in facts["classes"].items()
    }
    guesses = {
        key: repr(value) for key, value in dataset.guesses.items() if key != "types" and value is not None
    }
    lines += _section("Ranges of the label" if schema.amount else "Classes", classes) + _section(
        "Columns", _columns(dataset)
    )
    files = {
        use: f"{len(names):,}" + f": {some(names, 3)}" * ("example" not in use)
        for use, names in dataset.outline.files_by_use().items()
    }
    lines += _manifest(dataset.whole_manifest()) + _section("Files", files)
    lines += _section("Read with", guesses) + _section("You could set", dataset.outline.proposals)
    if dataset.notes:
        lines += ["", "Notes", *(f"  {note}" for note in dataset.notes)]
    return "\n".join(lines)


def _manifest(manifest: Manifest) -> list[str]:
    if not manifest:
        return []
    header, rows = manifest.spread(_PRINTED_ROWS).listed()
    roles = ["", *(f"[{role}]" if (role := manifest.role_of(name)) else "" for name in header[1:])]
    columns = [
        [cell if len(cell) <= _WIDEST_CELL else f"…{cell[1 - _WIDEST_CELL :]}" for cell in each]
        for each in list(zip(header, roles, *rows, strict=True))[:_PRINTED_COLUMNS]
    ]
    padded = [[cell.ljust(max(map(len, each))) for cell in each] for each in columns]
    title = "Manifest" + f": {len(rows)} of its {len(manifest):,} rows" * (len(rows) < len(manifest))
    more = [f"  with {some(header[_PRINTED_COLUMNS:], 12)}"] * (len(header) > _PRINTED_COLUMNS)
    return ["", title, *(f"  {'  '.join(row)}".rstrip() for row in zip(*padded, strict=True)), *more]


def _class_counts(dataset: Dataset, examples: Examples) -> dict[str, int]:
    classes = dataset.schema.classes
    return dict(zip(classes, np.bincount(examples.labels, minlength=len(classes)).tolist(), strict=True))


def _columns(dataset: Dataset) -> dict[str, str]:
    described = {}
    for at, column in enumerate(dataset.schema.columns):
        if column.type == "number":
            low, high = (cell_text(dataset.schema, at, each) for each in (column.low, column.high))
            described[column.name] = f"number, {low} to {high}"
        else:
            categories = (dataset.schema.vocabulary[int(code)] for code in column.levels)
            described[column.name] = f"category: {some(categories, 8)}"
    for source in dataset.outline.columns:
        if source.role != "feature":
            described[source.name] = source.role
        elif source.missing and source.name in described:
            described[source.name] += f"; {source.missing:,} missing"
    return described


def _section(title: str, entries: dict[str, str]) -> list[str]:
    if not entries:
        return []
    shown = list(entries.items())[:_MOST_LINES]
    width = max(len(name) for name, _ in shown)
    more = [f"  and {len(entries) - len(shown):,} more"] if len(entries) > len(shown) else []
    return ["", title, *(f"  {name:<{width}}  {value}" for name, value in shown), *more]
