"""Finding the header among a table's first rows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from asymmetry.engine.data.labels import LABEL_NAMES
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.tables.cells import MISSING, MISSING_AMONG_NUMBERS
from asymmetry.engine.data.words import match, name_key

_NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?")
_DEEPEST_HEADER = 40
_JUDGED_COLUMNS = 150


@dataclass(frozen=True)
class _Row:
    index: int
    cells: list[str]
    """In lower case; of a very wide row, only both ends."""
    filled: int
    numbers: set[int]
    texts: set[int]


def find_header(rows: Sequence[Sequence[str]], reading: Reading) -> tuple[int | None, int]:
    """The index of the header, if there is one, and of the row where the data starts."""
    given = None if reading.schema else reading.spec.header_row
    if given:
        if given > len(rows) or not any(cell.strip() for cell in rows[given - 1]):
            raise reading.error(f'header_row = {given} names an empty row. Correct or remove "header_row".')
        return given - 1, _first_data_row(rows, given - 1)

    width = max(map(len, rows), default=0)
    filled = [row for index, cells in enumerate(rows) if (row := _judge(index, cells, width)).filled]
    if not filled:
        raise reading.error("there are no rows in it. Save it again.")
    usual = median(row.filled for row in filled[len(filled) // 2 :])
    # A title or a line of export details fills few cells. The header of a saved index lacks just its first.
    wide = [
        row
        for row in filled
        if row.filled + (not row.cells[0]) >= 0.7 * usual or len(row.numbers) >= max(2, len(row.texts) + 1)
    ]
    header = None if given == 0 else _by_known_names(filled, usual, reading) or _by_looks(wide, reading)
    if header:
        return header.index, _first_data_row(rows, header.index)
    return None, wide[0].index


def _first_data_row(rows: Sequence[Sequence[str]], header: int) -> int:
    """Past a row of units: one with no number, and words where columns have numbers. A single word is a
    unit only if the row has nothing else."""
    below = [_judge(0, cells, len(rows[header])) for cells in rows[header + 1 : header + 21]]
    if len(below) < 3 or below[0].numbers:
        return header + 1
    numeric = {at for row in below[1:] for at in row.numbers} - {at for row in below[1:] for at in row.texts}
    units = below[0].texts & numeric
    is_alone = len(units) == below[0].filled == 1 < min(row.filled for row in below[1:3])
    return header + 2 if is_alone or len(units) > max(1, len(below[0].texts - units)) else header + 1


def _judge(index: int, cells: Sequence[str], width: int) -> _Row:
    filled = sum(1 for cell in cells if cell.strip())
    if width > 2 * _JUDGED_COLUMNS:
        cells = [*cells[:_JUDGED_COLUMNS], *cells[width - _JUDGED_COLUMNS :]]
    lowered = [cell.strip().lower() for cell in cells]
    numbers = {at for at, cell in enumerate(lowered) if _NUMBER.fullmatch(cell)}
    present = {
        at for at, cell in enumerate(lowered) if cell not in MISSING and cell not in MISSING_AMONG_NUMBERS
    }
    return _Row(index, lowered, filled, numbers, present - numbers)


def _by_known_names(rows: list[_Row], usual: float, reading: Reading) -> _Row | None:
    """The row with the most of the names that the user or the training data gave."""
    spec, schema = reading.spec, reading.schema
    known = schema.file_columns if schema else (spec.label, spec.group, spec.environment, *spec.types)
    keys = {name_key(name) for name in known if name}
    # A name that is also a value proves nothing by itself: think of "x" on a noughts-and-crosses board.
    values = {name_key(word) for word in (*schema.vocabulary, *schema.classes)} if schema else set()

    def score(row: _Row) -> int:
        found = {name_key(cell) for cell in row.cells if cell} & keys
        if len(found) == row.filled > 2 and row is rows[0]:
            return len(found)
        return len({name_key(row.cells[at]) for at in row.texts} & keys - values)

    candidates = [row for row in rows[:_DEEPEST_HEADER] if row.filled >= 0.7 * usual] if keys else []
    best = max(candidates, key=score, default=None)
    return best if best and score(best) else None


def _by_looks(rows: list[_Row], reading: Reading) -> _Row | None:
    first, body = rows[0], rows[max(1, len(rows) // 2) :]
    numeric = {
        at
        for at in {at for row in body for at in row.numbers}
        if sum((at in row.numbers) - (at in row.texts) for row in body) > 0
    }
    # Several rows of words may stand above the numbers: names of groups, the names, their units.
    above: list[_Row] = []
    for row in rows[:_DEEPEST_HEADER]:
        if len(row.texts & numeric) > len(row.numbers & numeric):
            above.append(row)
        elif above or row.index > first.index + 1 or len(row.cells) >= len(rows[-1].cells):
            break
    if above and not (above == [first] and first.numbers and _has_a_category(first, numeric, rows[1:])):
        return max(above, key=lambda row: len({cell for cell in row.cells if cell}))
    if first.numbers:
        # A word among numbers is a slip, and is named as one, unless these count up as names do.
        named = bool(first.texts & numeric) and not _has_a_category(first, numeric, rows[1:])
        return (
            first if (named and _are_names(first, rows[1:])) or _is_numbered_header(first, rows[1:]) else None
        )

    names = [cell for cell in first.cells if cell]
    if reading.schema and match(names, reading.schema.vocabulary):
        return None
    recurring = sum(
        any(row.cells[at : at + 1] == [first.cells[at]] for row in rows[1:]) for at in first.texts
    )
    return first if first.texts and recurring <= len(names) / 4 < len(set(names)) else None


def _has_a_category(first: _Row, numeric: set[int], others: list[_Row]) -> bool:
    others = [row for row in others if row.cells != first.cells]
    return any(row.cells[at : at + 1] == [first.cells[at]] for at in first.texts - numeric for row in others)


def _are_names(first: _Row, others: list[_Row]) -> bool:
    """Whether its numbers are few beside its words, or run in order as years and wavelengths do."""
    steps = _steps(first)
    is_even = len(set(steps)) == 1 and steps[0] != 0 and steps[0].is_integer()
    in_order = len(steps) > 3 and any(
        _rises(first, way) and not all(_rises(row, way) for row in others) for way in (1, -1)
    )
    return len(first.texts) > len(first.numbers) or is_even or in_order


def _is_numbered_header(first: _Row, others: list[_Row]) -> bool:
    """Names such as 0, 1, 2, or the wavelengths of a spectrum."""
    for at in first.texts:
        is_label = name_key(first.cells[at]) in LABEL_NAMES and len(first.cells[at]) > 1
        if is_label and all(row.cells[at : at + 1] != [first.cells[at]] for row in others):
            return True
    if not _rises(first) or any(map(_rises, others)):
        return False
    counts_from_zero = [first.cells[at] for at in sorted(first.numbers)][:3] == ["0", "1", "2"]
    return bool(others) and (counts_from_zero or (len(first.numbers) > 7 and len(others) > 9))


def _steps(row: _Row) -> list[float]:
    try:
        values = [float(row.cells[at].replace(",", ".")) for at in sorted(row.numbers)]
    except ValueError:
        return []
    return [after - before for before, after in pairwise(values)]


def _rises(row: _Row, way: int = 1) -> bool:
    return len(steps := _steps(row)) > 1 and all(step * way > 0 for step in steps)
