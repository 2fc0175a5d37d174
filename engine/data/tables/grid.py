"""From the cells of a text file or a sheet to a table: the header, empty rows, and what stands around it."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import count, quoted, some
from asymmetry.engine.data import limits
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.tables.cells import Notation, is_blank
from asymmetry.engine.data.tables.header import find_header
from asymmetry.engine.data.tables.table import SHOWN_ROWS, Block, Table, column_names, joined, made_up_name

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_MOST_FOOTER_ROWS = 10


def locate(head: Sequence[Sequence[str]], reading: Reading) -> tuple[list[str] | None, int]:
    """The header's cells, if any, and how many rows come before the data."""
    reading.outline.rows = tuple(tuple(row) for row in head[:SHOWN_ROWS])
    limits.check_count(max(map(len, head), default=0), limits.MOST_COLUMNS, reading.name, "columns")
    header, start = find_header(head, reading)
    reading.guesses["header_row"] = 0 if header is None else header + 1
    above = head[: start if header is None else header]
    if titles := [" ".join(filter(None, row)).strip() for row in above if any(map(str.strip, row))]:
        reading.note(f"Skipped {count(len(titles), 'row')} above the table: {some(map(quoted, titles), 3)}.")
    if header is None:
        return None, start
    if start > header + 1:
        reading.note(f"Skipped row {start}, which holds units: {some(filter(None, head[start - 1]))}.")
    cells, body = list(head[header]), [row for row in head[start:] if len(row) > 1]
    if body and all(len(row) == len(cells) + 1 and row[-1].strip() for row in body):
        # R writes no name above its row names. A decimal comma among commas looks alike, but repeats.
        first_cells = [row[0].strip() for row in body]
        if len(set(first_cells)) == len(body) > 4:
            cells.insert(0, "")
    return cells, start


def table_of(
    header: list[str] | None,
    blocks: Callable[[], Iterator[Block]],
    notation: Notation,
    path: Path,
    reading: Reading,
    keep_empty_rows: bool = False,
) -> Table:
    """`keep_empty_rows` keeps those between the data, which may be examples with every value missing."""

    def data_blocks() -> Iterator[Block]:
        return _data_rows(blocks(), header, reading, keep_empty_rows)

    if header is None:
        return Table([made_up_name(0)], data_blocks, notation, path.parent, has_header=False)
    unnamed = frozenset(at for at, cell in enumerate(header) if re.fullmatch(r"\s*|Unnamed: \d+", cell))
    return Table(column_names(header, reading), data_blocks, notation, path.parent, unnamed=unnamed)


def _data_rows(
    blocks: Iterator[Block], header: list[str] | None, reading: Reading, keep_empty_rows: bool
) -> Iterator[Block]:
    # The last two blocks with something in them wait, as a footer may start in the first of them.
    earlier: list[Block] = []
    latest: list[Block] = []
    empty_rows = 0
    for block in blocks:
        reading.check()
        empty = _empty_rows(block)
        empty_rows += int(empty.sum())
        if header is not None:
            block = _no_wider_than(block, len(header), reading)
        if not empty.all():
            yield from earlier
            earlier, latest = latest, []
        if keep_empty_rows or not empty.all():
            latest.append(block if keep_empty_rows or not empty.any() else block.keep(~empty))
    if latest and len((last := _without_footer(joined([*earlier, latest[0]]), reading)).rows):
        yield last
    if empty_rows and not keep_empty_rows:
        reading.note(f"Skipped {count(empty_rows, 'empty row')}.")


def _empty_rows(block: Block) -> NDArray[np.bool_]:
    empty = np.ones(len(block.rows), bool)
    for column in block.columns:
        empty &= is_blank(column)
        if not empty.any():
            break
    return empty


def _no_wider_than(block: Block, width: int, reading: Reading) -> Block:
    beyond = ~_empty_rows(Block(block.columns[width:], block.rows, block.share))
    if beyond.any():
        raise reading.error(
            f"this row has more cells than the header's {width}. Put quotes around a value that holds the "
            'separator, or check "separator" and "header_row".',
            f"row {block.rows[beyond.argmax()]}",
        )
    return Block(block.columns[:width], block.rows, block.share)


def _without_footer(block: Block, reading: Reading) -> Block:
    """Totals and remarks under the table are no examples."""
    filled = np.flatnonzero(~_empty_rows(block))
    end = int(filled[-1]) + 1 if len(filled) else 0
    for position in range(len(filled) - 1, max(0, len(filled) - 1 - _MOST_FOOTER_ROWS), -1):
        row = int(filled[position])
        cells = [(column[row].as_py() or "").strip() for column in block.columns]
        at, first = next(((at, cell) for at, cell in enumerate(cells) if cell), (0, ""))
        is_prose = first == "```" or (" " in first and any(map(str.isalpha, first)))
        is_remark = is_prose and at == 0 and len(cells) > 2 and not any(cells[1:])
        if not (is_remark or _TOTAL.fullmatch(first)) or first in block.columns[at][:row].to_pylist():
            break
        reading.note(f"Skipped row {block.rows[row]:,}, {quoted(first)}, which stands under the table.")
        end = int(filled[position - 1]) + 1
    return block if end == len(block.rows) else block.keep(np.arange(len(block.rows)) < end)
