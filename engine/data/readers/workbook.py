"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, repeat
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from asymmetry.engine.core.errors import suggestion
from asymmetry.engine.core.phrases import quoted, some_quoted
from asymmetry.engine.data import limits
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.tables.dialect import guess_notation
from asymmetry.engine.data.tables.grid import locate, table_of
from asymmetry.engine.data.tables.table import Block, Table, block_of
from asymmetry.engine.data.words import Names

_HEAD_ROWS = 200
_BLOCK_CELLS = 100_000
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="(?:[A-Z]+\d+:)?([A-Z]+)(\d+)"')


@contextmanager
def opened(path: Path, reading: Reading) -> Iterator[Table]:
    with reading.parsing("a workbook"):
        _check_size(path, reading)
        # From memory, so that the file is not held open while the user corrects it.
        workbook = reading.cancel.wait_for(
            lambda: CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        )
        sheet = _choose_sheet(workbook, reading)
    if sheet.start is None or sheet.end is None:
        raise reading.error(
            f'the sheet {quoted(sheet.name)} is empty. Set "sheet" to one that holds a table.'
        )
    top, height = sheet.start[0], sheet.end[0] + 1

    def rows() -> Iterator[list[object]]:
        """From the sheet's first row, so that rows have the numbers that the user sees."""
        cells: Iterator[list[object]] = (list(row) for row in sheet.iter_rows())
        first = next(cells)
        above: Iterable[list[object]] = repeat([], top) if any(cell != "" for cell in first) else ()
        return _unmerged(chain(above, [first], cells), sheet)

    head = list(islice(rows(), max(top + _HEAD_ROWS, reading.spec.header_row or 0)))
    header, start = locate([[_text(cell, ".") for cell in row] for row in head], reading)
    # Only numbers that are stored as text have a decimal mark.
    typed = ([cell for cell in row if isinstance(cell, str)] for row in head[start:])
    notation = guess_notation(enumerate(typed, start + 1), "", reading)

    def blocks() -> Iterator[Block]:
        rest, done = islice(rows(), start, None), start
        while part := list(islice(rest, max(20, _BLOCK_CELLS // sheet.width))):
            cells = [[_text(cell, notation.decimal) for cell in row] for row in part]
            yield block_of(cells, range(done + 1, done + len(part) + 1), (done + len(part)) / height)
            done += len(part)

    yield table_of(header, blocks, notation, path, reading)


def _unmerged(rows: Iterator[list[object]], sheet: CalamineSheet) -> Iterator[list[object]]:
    """A cell merged down a column shows its value beside every row, but stores it in the first."""
    left = sheet.start[1] if sheet.start else 0
    starting: dict[int, list[tuple[int, int]]] = {}
    for (top, column), (bottom, right) in sheet.merged_cell_ranges or ():
        if column == right >= left:
            starting.setdefault(top, []).append((column - left, bottom))
    running: dict[int, tuple[int, object]] = {}
    for index, row in enumerate(rows):
        for column, (bottom, value) in running.items():
            if index <= bottom:
                row[column] = value
        for column, bottom in starting.get(index, ()):
            if column < len(row):
                running[column] = bottom, row[column]
        yield row


def _text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)


def _check_size(path: Path, reading: Reading) -> None:
    """A sheet is held whole, and as a full rectangle: one stray cell far away can fill the memory."""
    fix = "Save the table as CSV or Parquet."
    limits.check_bytes(path.stat().st_size, reading.name, fix, limits.MOST_WORKBOOK_BYTES)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_bytes(unpacked, f"Unpacked, {reading.name}", fix, limits.MOST_WORKBOOK_BYTES)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as member:
                    extent = _EXTENT.search(member.read(8192))
                if extent:
                    width = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(extent[1])))
                    if width * int(extent[2]) > limits.MOST_WORKBOOK_CELLS:
                        raise reading.error(
                            f"a sheet reaches to cell {(extent[1] + extent[2]).decode()}, beyond the limit "
                            f"of {limits.MOST_WORKBOOK_CELLS:,} cells. Delete stray cells, or save it as CSV."
                        )


def _choose_sheet(workbook: CalamineWorkbook, reading: Reading) -> CalamineSheet:
    worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = reading.outline.sheets = tuple(sheet.name for sheet in worksheets)
    named, given = Names(names), reading.spec.sheet
    if given and not reading.schema and named.find(given) is None:
        raise reading.error(f"there is no sheet {quoted(given)}. {suggestion(given, names)}")
    preferred = {"train": (given, "train"), "test": ("test", given), "predict": (given,)}[reading.purpose]
    chosen = [names[at] for name in preferred if name and (at := named.find(name)) is not None][:1]
    visible = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
    sheets = reading.cancel.wait_for(
        lambda: [workbook.get_sheet_by_name(name) for name in chosen or visible or names]
    )

    # The first sheet may be a cover or a page of notes.
    largest = max(sheet.height * sheet.width for sheet in sheets)
    sheet = next(sheet for sheet in sheets if sheet.height * sheet.width >= largest / 5)
    if reading.schema:
        known = Names(reading.schema.file_columns)
        sheet = max([sheet, *sheets], key=lambda sheet: _known_names(sheet, known))
    reading.guesses["sheet"] = sheet.name
    if len(names) > 1 and (not given or reading.schema):
        others = some_quoted(name for name in names if name != sheet.name)
        reading.guess(f"Read the sheet {quoted(sheet.name)}, and not {others}.")
    return sheet


def _known_names(sheet: CalamineSheet, known: Names) -> int:
    rows = islice(sheet.iter_rows(), 20) if sheet.height else ()
    return max((sum(known.find(str(cell)) is not None for cell in row) for row in rows), default=0)
