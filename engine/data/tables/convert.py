"""The second pass over a table, which fills the array. Training and new data both go through it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import count, quoted, some, some_quoted
from asymmetry.engine.data import limits
from asymmetry.engine.data.outline import Role
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.tables.cells import WordCollector, parse_numbers
from asymmetry.engine.data.tables.profile import Profile
from asymmetry.engine.data.tables.roles import Plan
from asymmetry.engine.data.tables.table import Block, Table
from asymmetry.engine.data.words import Words

_LARGEST = float(np.finfo(np.float32).max)
_LARGEST_EXACT = 2**24


@dataclass
class Cells:
    x: NDArray[np.float32]
    """Rows x features, with the numbers filled in."""
    categories: dict[int, Words]
    """The other features, by their position in a row of `x`."""
    roles: dict[Role, Words]
    rows: NDArray[np.int32]
    """Where each stands in the file."""


def read_cells(table: Table, profiles: list[Profile], rows: int, plan: Plan, reading: Reading) -> Cells:
    limits.check_bytes(4 * rows * len(plan.features), reading.name)
    position = {index: at for at, index in enumerate(plan.features)}
    # A dash that stands for a missing number stands for a missing category in the same file.
    gaps = frozenset(word for index in plan.numbers for word in profiles[index].doubtful)
    gaps -= set(reading.schema.vocabulary if reading.schema else ())
    categories = {index: WordCollector(table.notation, gaps) for index in plan.categories}
    roles = {role: WordCollector(table.notation, verbatim=role == "path") for role in plan.roles}
    labelled_only = reading.purpose != "predict" and "label" in plan.roles

    x = np.empty((rows, len(plan.features)), np.float32)
    numbers = np.empty(rows, np.int32)
    start = 0
    for block in table.blocks():
        end = start + len(block.rows)
        if end > rows:
            break
        numbers[start:end] = block.rows
        for index in plan.numbers:
            reading.advance(block.share)
            x[start:end, position[index]] = _numbers(block, profiles[index], table, reading)
        for index, collector in categories.items():
            reading.advance(block.share)
            collector.add(block.column(index))
        for role, collector in roles.items():
            reading.advance(block.share)
            collector.add(block.column(plan.roles[role]))
        start = end
    if start != rows:
        raise reading.error("it changed while it was being read. Load it again.")

    _note_numbers([profiles[index] for index in plan.numbers], reading)
    cells = Cells(
        x,
        {position[index]: collector.finish() for index, collector in categories.items()},
        {role: collector.finish() for role, collector in roles.items()},
        numbers,
    )
    if labelled_only:
        _drop_unlabelled(cells, roles["label"].missing_spellings - {""}, reading)
    return cells


def _numbers(block: Block, profile: Profile, table: Table, reading: Reading) -> NDArray[np.float64]:
    column = block.column(profile.index)
    parsed = parse_numbers(column, table.notation)
    wrong = np.abs(parsed.numbers) > _LARGEST if parsed.is_text is None else parsed.is_text
    if not wrong.any():
        return parsed.numbers
    at = int(wrong.argmax())
    cell, place = str(column[at].as_py()).strip(), f"row {block.rows[at]}, column {quoted(profile.name)}"
    if parsed.is_text is None:
        raise reading.error(
            f"{quoted(cell)} is infinite, or too large to compute with. Correct it, or empty the cell.", place
        )
    if cell.lstrip("+-").replace(",", "").replace(".", "").isdigit():
        problem = f'is not a number where the decimal mark is "{table.notation.decimal}"'
        option = 'set "decimal" in [data]'
    else:
        problem = "is not a number"
        option = 'list it under "missing", or set the column to "category" or "ignore" under "types"'
    fix = "Correct it, or empty the cell." if reading.schema else f"Correct it, or {option}."
    raise reading.error(f"{quoted(cell)} {problem}. {fix}", place)


def _note_numbers(profiles: list[Profile], reading: Reading) -> None:
    if gaps := sorted({word for profile in profiles for word in profile.doubtful}):
        reading.note(f"Read {some_quoted(gaps)} as a missing value.")
    if grouped := [f"{quoted(p.grouped)} in {quoted(p.name)}" for p in profiles if p.grouped]:
        reading.note(f"Read numbers with thousands separators, such as {some(grouped, 3)}.")
    rounded = [
        profile.name
        for profile in profiles
        if len(profile.values) > 1
        and np.abs(profile.values).max() > _LARGEST_EXACT
        and len(np.unique(profile.values.astype(np.float32))) < len(profile.values)
    ]
    if rounded:
        reading.note(
            f"Numbers keep about seven digits, so some in {some_quoted(rounded)} become equal. Subtract a "
            "constant from them if their last digits matter."
        )


def _drop_unlabelled(cells: Cells, spellings: set[str], reading: Reading) -> None:
    keep = cells.roles["label"].codes >= 0
    if keep.all() or not keep.any():
        return
    reading.note(
        f"Left out {count(int((~keep).sum()), 'row')} with no label: row {some(cells.rows[~keep])}."
        + (
            f' If {some_quoted(sorted(spellings))} is a class, set "missing" to a list without it.'
            * bool(spellings)
        )
    )
    cells.x, cells.rows = cells.x[keep], cells.rows[keep]
    cells.categories = {at: words.take(keep) for at, words in cells.categories.items()}
    cells.roles = {role: words.take(keep) for role, words in cells.roles.items()}
