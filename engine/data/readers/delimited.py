"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data import limits
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.tables.cells import MISSING
from asymmetry.engine.data.tables.dialect import (
    ROW_END,
    SPACES,
    ends_in_semicolons,
    guess_notation,
    guess_separator,
    other_separator,
)
from asymmetry.engine.data.tables.grid import locate, table_of
from asymmetry.engine.data.tables.roles import names_a_label
from asymmetry.engine.data.tables.table import Block, Table, block_of, made_up_name
from asymmetry.engine.data.text_file import TextFile
from asymmetry.engine.data.words import Names

Types = dict[int, pa.DataType]

_HEAD_LINES = 1000
_HEAD_CHARACTERS = 1_000_000
_JUDGED_ROWS = 200
_BLOCK_CHARACTERS = 1 << 21
_CHARACTERS_PER_COLUMN = 1 << 12
_MOST_BLOCK_CHARACTERS = 1 << 22
_WHOLE, _AMOUNT = re.compile(r"-?(0|[1-9]\d{0,14})"), re.compile(r"-?\d*\.\d+(e[-+]?\d+)?", re.IGNORECASE)
_NULLS = sorted({spelt for each in MISSING for spelt in (each, each.upper())})


@contextmanager
def opened(path: Path, reading: Reading) -> Iterator[Table]:
    csv.field_size_limit(
        max(csv.field_size_limit(), limits.MOST_LINE_CHARACTERS)
    )  # An image may be one cell.
    file = TextFile(path, reading)
    lines: list[str] = []
    characters = 0
    with file.open():
        while (line := file.line()) and len(lines) < max(_HEAD_LINES, reading.spec.header_row or 0):
            lines.append(line)
            characters += len(line)
            if characters > _HEAD_CHARACTERS and len(lines) > max(12, reading.spec.header_row or 0):
                break
    reading.outline.rows = tuple((line.rstrip("\n")[:500],) for line in lines[:30])
    if ends_in_semicolons(lines, reading):
        file.row_end, lines = ROW_END, [ROW_END.sub("", line) for line in lines]
    separator = reading.guesses["separator"] = guess_separator(lines, reading)
    parser = _Parser(file, separator, reading)
    head = list(parser.rows(iter(lines), 0))
    cells = [row for _, _, row in head]

    header, start = locate(cells[: max(_JUDGED_ROWS, reading.spec.header_row or 0)], reading)
    notation = guess_notation(((first, row) for first, _, row in head[start:]), separator, reading)
    skipped = head[start - 1][1] if start else 0
    width = len(header.cells if header else cells[start])
    is_long = bool(line) and notation.decimal == "." and notation.missing is None
    types = _types_of(header.cells if header else [], cells[start:], reading) if is_long else {}
    try:
        table = table_of(header, lambda: parser.blocks(skipped, width, types), notation, path, reading)
        yield replace(table, short_rows=parser.short_rows)
    finally:
        file.close()


def _types_of(header: list[str], rows: list[list[str]], reading: Reading) -> Types:
    """What Arrow may make of each column. One that may hold codes, such as 07 or 1.10, stays text."""
    spec, schema, found = reading.spec, reading.schema, {}
    worded = [spec.label, spec.group, spec.environment, spec.recording, *spec.types]
    worded += (
        [schema.label, *(each.name for each in schema.columns if each.type != "number")] if schema else []
    )
    names = Names(filter(None, worded))
    for at, cells in enumerate(zip(*(row for row in rows if len(row) == len(rows[0])), strict=True)):
        name, values = "".join(header[at : at + 1]) or made_up_name(at), set(cells).difference(_NULLS)
        others = [each for each in values if not _WHOLE.fullmatch(each)]
        is_plain = not others or (2 * len(values) > len(cells) and all(map(_AMOUNT.fullmatch, others)))
        if values and is_plain and names.find(name) is None and not names_a_label(name):
            found[at] = pa.float64()
        elif 10 * len(values) < len(cells):
            found[at] = pa.dictionary(pa.int32(), pa.string())
    return found


class _Parser:
    """Arrow parses a regular block, fast and without the GIL. Python's parser takes any other."""

    def __init__(self, file: TextFile, separator: str, reading: Reading) -> None:
        self._file, self._separator, self._reading = file, separator, reading
        self.short_rows: set[int] = set()

    def blocks(self, skipped: int, width: int, types: Types) -> Iterator[Block]:
        size = min(_MOST_BLOCK_CHARACTERS, max(_BLOCK_CHARACTERS, width * _CHARACTERS_PER_COLUMN))
        with self._file.open():
            for _ in range(skipped):
                self._file.line()
            done = skipped
            while text := self._file.lines(size):
                codes = np.frombuffer(raw := text.encode(), np.uint8)
                lines = int(np.count_nonzero(codes == ord("\n"))) + (not text.endswith("\n"))
                if columns := self._regular(raw, lines, width, types):
                    yield Block(columns, np.arange(done + 1, done + lines + 1), self._file.share())
                    done += lines
                else:
                    block, done = self._irregular(text, done, done + lines, width)
                    yield block

    def _regular(self, raw: bytes, lines: int, width: int, types: Types) -> list[pa.Array] | None:
        if b'"' in raw:
            is_open = np.count_nonzero(np.frombuffer(raw, np.uint8) == ord('"')) % 2
            if (
                is_open
                or self._separator == SPACES
                or (b" " in raw and f'{self._separator} "'.encode() in raw)
            ):
                return None
        elif self._separator == SPACES:
            raw = b"\n".join(b" ".join(line.split()) for line in raw.split(b"\n"))
        named = {str(at): types.get(at, pa.string()) for at in range(width)}
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(raw),
                arrow_csv.ReadOptions(column_names=list(named), use_threads=False, block_size=len(raw) + 1),
                arrow_csv.ParseOptions(delimiter=self._separator, newlines_in_values=True),
                arrow_csv.ConvertOptions(column_types=named, null_values=_NULLS),
            )
        except pa.ArrowInvalid:
            return self._regular(raw, lines, width, {}) if types else None
        return (
            [
                column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
                for column in table.columns
            ]
            if table.num_rows == lines
            else None
        )

    def _irregular(self, text: str, done: int, end: int, width: int) -> tuple[Block, int]:
        rows, numbers = [], []
        # A quoted cell may run on past the end of the block.
        for first, done_now, row in self.rows(chain(io.StringIO(text), iter(self._file.line, "")), done):
            if len(row) > 1 or (row and (row[0].strip("\x00\x1a \t") or ('"' in text and width == 1))):
                rows.append(row)
                numbers.append(first)
                if len(row) < width and self._separator in map(
                    str.strip, row
                ):  # Two ditto marks, side by side.
                    raise self._quote_error(first)
                if 1 < len(row) < width and len(self.short_rows) < 10 and any(row):
                    self.short_rows.add(first)
            if done_now >= end:
                end = done_now
                break
        self._require_one_separator(rows, numbers, width)
        limits.check_count(max(map(len, rows), default=0), limits.MOST_COLUMNS, self._reading.name, "columns")
        limits.check_bytes(4 * len(rows) * max(map(len, rows), default=0), self._reading.name)
        return block_of(rows, numbers, self._file.share()), end

    def _require_one_separator(self, rows: list[list[str]], numbers: list[int], width: int) -> None:
        """A single odd line may be a note."""
        marks = (other_separator(row, self._separator, width) for row in rows)
        for number, (mark, following) in zip(numbers, pairwise(marks), strict=False):
            if mark and mark == following:
                raise self._reading.error(
                    f"these rows are separated by {mark!r}, and the others by {self._separator!r}. If two "
                    "tables were pasted together, save both with the same separator.",
                    f"row {number}",
                )

    def rows(self, lines: Iterator[str], done: int) -> Iterator[tuple[int, int, list[str]]]:
        """Each row, with the numbers of its first and last line."""
        if self._separator == SPACES:
            lines = (re.sub(r"[ \t]+", " ", line.strip()) + "\n" for line in lines)
        taken: list[str] = []

        def remembered() -> Iterator[str]:
            for line in lines:
                taken.append(line)
                yield line

        parser = csv.reader(remembered(), delimiter=self._separator, skipinitialspace=True)
        first = done + 1
        try:
            for row in parser:
                self._reading.check()
                last = done + parser.line_num
                if last > first and self._are_rows(taken, len(row)):
                    raise csv.Error
                taken.clear()
                yield first, last, row
                first = last + 1
        except csv.Error as error:
            raise self._quote_error(first) from error

    def _are_rows(self, lines: list[str], cells: int) -> bool:
        """Whether a row of several lines has swallowed others: then its lines are full rows by themselves."""
        counts = [line.count(self._separator) for line in lines if line.strip()]
        usual, alike = Counter(counts).most_common(1)[0]
        if usual < cells - 1 or alike < max(2, 0.8 * len(counts)):
            return False
        # Two lines of a narrow table may look so by chance, if their quotes pair up and none stands alone.
        has_ditto = '"' in map(str.strip, lines[0].split(self._separator))
        return has_ditto or alike > 2 or cells > 3 or "".join(lines).count('"') % 2 == 1

    def _quote_error(self, row: int) -> InputError:
        return self._reading.error(
            'a quote (") opens here and is not closed in its cell. Close it or remove it; for a ditto mark, '
            "write the value out.",
            f"row {row}",
        )
