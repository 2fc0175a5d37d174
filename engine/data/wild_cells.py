"""Numbers far from all others in their column, as -9999 for a missing value or a slipped decimal mark is."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import count, quoted, some
from asymmetry.engine.data.manifest import Manifest
from asymmetry.engine.data.reading import Reading

GAP = 20
"""A wild value lies so many times the range of the others beyond them. A long tail has no such gap."""
FEWEST_VALUES, WILD_VALUES = 10, 3
"""A column needs so many distinct values to have a range, and has at most so many wild ones at each end."""
NAMED = 3
MOST_LEFT_OUT = 0.2
"""The share of the examples that may be left out unasked."""


def note_wild_cells(
    columns: Mapping[str, NDArray[np.float32]], rows: NDArray[np.integer], reading: Reading
) -> None:
    """`rows` has each cell's place in the file."""
    total, named = 0, []
    for name, column in columns.items():
        reading.check()
        total += len(wild := _wild_rows(column))
        named += [f"{column[at]:g} in row {rows[at]}, column {quoted(name)}" for at in wild[: NAMED + 1]]
    if total:
        reading.warn(
            f"{count(total, 'cell lies', 'cells lie')} far from the rest of the column: "
            f'{some(named, NAMED)}. Correct any slip, and list a code for no value under "missing".'
        )


def check_labels(manifest: Manifest, values: NDArray[np.float64], reading: Reading) -> NDArray[np.bool_]:
    """The examples to use. One wild label would outweigh all others, but a test set is graded as it is."""
    keep, wild = np.ones(len(values), bool), _wild_rows(values)
    if not len(wild):
        return keep
    named = some((f"{values[at]:g} in {manifest.place(at)}" for at in wild), NAMED)
    said = f"{count(len(wild), 'label lies', 'labels lie')} far from the rest: {named}."
    if reading.schema or reading.spec.wild_labels:
        reading.warn(f'{said} Correct any slip, and list a code for no value under "missing".')
    elif len(wild) > MOST_LEFT_OUT * len(values):
        raise reading.error(
            f'{said} List a code for no value under "missing" or, if they are real, set wild_labels = true.'
        )
    else:
        reading.warn(f"{said} Such examples are left out. To learn from them, set wild_labels = true.")
        keep[wild] = False
    return keep


def may_be_wild(column: NDArray[np.floating], span: float) -> bool:
    """Without sorting it all. `span` lies between its lowest value and its highest."""
    values = np.unique(column[:: 1 + len(column) // 1000])
    values = values[~np.isnan(values)]
    return len(values) < FEWEST_VALUES or span > GAP * (
        float(values[-1 - WILD_VALUES]) - float(values[WILD_VALUES])
    )


def _wild_rows(column: NDArray[np.floating]) -> NDArray[np.int64]:
    values = np.unique(column[~np.isnan(column)]).astype(np.float64)
    if len(values) < FEWEST_VALUES:
        return np.zeros(0, np.int64)
    usual = values[-1 - WILD_VALUES] - values[WILD_VALUES]
    gaps = np.flatnonzero(np.diff(values) > GAP * usual)
    low = values[gaps[gaps < WILD_VALUES].max(initial=-1) + 1]
    high = values[gaps[gaps >= WILD_VALUES].min(initial=len(values) - 1)]
    return np.flatnonzero((column < low) | (column > high))
