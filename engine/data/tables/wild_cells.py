"""Numbers far from all others in their column, as -9999 for a missing value or a slipped decimal mark is."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import count, quoted, some
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.tables.convert import Cells

GAP = 20
"""A wild value lies so many times the range of the others beyond them. A long tail has no such gap."""
FEWEST_VALUES, WILD_VALUES = 10, 3
"""A column needs so many distinct values to have a range, and has at most so many wild ones at each end."""
NAMED = 3


def note_wild_cells(cells: Cells, names: Sequence[str], reading: Reading) -> None:
    total, named = 0, []
    for at, name in enumerate(names):
        reading.check()
        if at not in cells.categories:
            rows = _wild_rows(cells.x[:, at])
            total += len(rows)
            named += [
                f"{cells.x[row, at]:g} in row {cells.rows[row]}, column {quoted(name)}"
                for row in rows[: NAMED + 1]
            ]
    if total:
        reading.note(
            f"{count(total, 'cell lies', 'cells lie')} far from the rest of the column: "
            f'{some(named, NAMED)}. Correct any slip, and list a code for no value under "missing".'
        )


def _wild_rows(column: NDArray[np.float32]) -> NDArray[np.int64]:
    values = np.unique(column[~np.isnan(column)]).astype(np.float64)
    if len(values) < FEWEST_VALUES:
        return np.zeros(0, np.int64)
    usual = values[-1 - WILD_VALUES] - values[WILD_VALUES]
    gaps = np.flatnonzero(np.diff(values) > GAP * usual)
    low = values[gaps[gaps < WILD_VALUES].max(initial=-1) + 1]
    high = values[gaps[gaps >= WILD_VALUES].min(initial=len(values) - 1)]
    return np.flatnonzero((column < low) | (column > high))
