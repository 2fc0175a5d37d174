"""JSON and JSON Lines, as a table with a row for each record."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from asymmetry.engine.data import limits
from asymmetry.engine.data.readers.json_exports import Record, records_of
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.tables.cells import Notation, listed_missing
from asymmetry.engine.data.tables.table import SHOWN_ROWS, Block, Table, block_of, column_names

_BLOCK_CELLS = 100_000


@contextmanager
def opened(path: Path, reading: Reading) -> Iterator[Table]:
    limits.check_bytes(
        path.stat().st_size, reading.name, "Save it as CSV or Parquet.", limits.MOST_JSON_BYTES
    )
    with reading.parsing("JSON"):
        found = records_of(reading.cancel.wait_for(lambda: _parsed(path, reading)))
        records = [dict(_cells(each)) for each in found]
    if not (names := list(dict.fromkeys(chain.from_iterable(records)))):
        raise reading.error('it holds no records. Give a list such as [{"a": 1, "label": "x"}].')
    limits.check_count(len(names), limits.MOST_COLUMNS, reading.name, "columns")

    def rows(start: int, size: int) -> list[tuple[str, ...]]:
        return [tuple(each.get(name, "") for name in names) for each in records[start : start + size]]

    def blocks() -> Iterator[Block]:
        for start in range(0, len(records), size := max(20, _BLOCK_CELLS // len(names))):
            end = min(start + size, len(records))
            yield block_of(rows(start, size), range(start + 1, end + 1), end / len(records))

    reading.outline.rows = (tuple(names), *rows(0, SHOWN_ROWS - 1))
    yield Table(column_names(names, reading), blocks, Notation(missing=listed_missing(reading)), path.parent)


def _parsed(path: Path, reading: Reading) -> Any:
    content = path.read_bytes()
    by_line = path.suffix.lower() in (".jsonl", ".ndjson") and not content[:100].lstrip().startswith(b"[")
    values = []
    for before, piece in enumerate(content.splitlines() if by_line else [content]):
        try:
            values += [json.loads(piece)] if piece.strip() else []
        except json.JSONDecodeError as error:
            fix = (
                "Give its name the ending .jsonl."
                if error.msg == "Extra data" and not by_line
                else "Correct it."
            )
            raise reading.error(
                f"this is no JSON ({error.msg}). {fix}", f"line {before + error.lineno}"
            ) from error
    return values if by_line or not values else values[0]


def _cells(record: Record, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, ", ".join(map(str, value))
        else:
            yield prefix + key, "" if value is None else str(value)
