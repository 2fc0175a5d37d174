"""A label that has a column for each class, with a 1 in the row's own."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import some_quoted
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.tables.cells import parse_numbers
from asymmetry.engine.data.tables.profile import Profile
from asymmetry.engine.data.tables.table import Block, Table
from asymmetry.engine.data.words import Names

JOINER = " | "
"""Between the columns' names, in "label"."""
_YES, _NO = ("true", "yes", "x"), ("false", "no")
_LABELLED_SHARE = 0.95


def columns_named(label: str | None, names: Names) -> list[int]:
    found = [names.find(name) for name in (label or "").split(JOINER)]
    return [at for at in found if at is not None] if len(found) > 1 and None not in found else []


def is_flag(profile: Profile) -> bool:
    return (
        profile.filled > 0
        and all(word.lower() in (*_YES, *_NO) for word in profile.words)
        and bool(np.isin(profile.values[:3], (0, 1)).all())
    )


def run_around(label: Profile, usable: Sequence[Profile], table: Table, reading: Reading) -> list[int]:
    """The columns next to `label` that share the rows out with it, if any do."""
    if not is_flag(label) or (at := next((at for at, p in enumerate(usable) if p is label), None)) is None:
        return []
    sides = (usable[at + 1 :], usable[:at][::-1])
    run = [label.index, *(each.index for side in sides for each in takewhile(is_flag, side))]
    ones, rows = np.zeros(len(run), np.int64), 0
    for block in table.blocks() if len(run) > 1 else ():
        reading.check()
        flags = _flags(block, run, table)
        apart = int((flags.cumsum(axis=1) < 2).all(axis=0).sum())
        run, ones, rows = run[:apart], ones[:apart] + flags[:, :apart].sum(axis=0), rows + len(flags)
        if apart < 2:
            return []
    is_one_hot = np.count_nonzero(ones) > 1 and ones.sum() >= _LABELLED_SHARE * rows
    return sorted(index for index, count in zip(run, ones, strict=True) if count) if is_one_hot else []


def class_column(block: Block, columns: Sequence[Profile], table: Table, reading: Reading) -> pa.Array:
    """Each row's class: its column's name, less a start that all share, such as "species_"."""
    names, flags = [each.name for each in columns], _flags(block, [each.index for each in columns], table)
    if (several := flags.sum(axis=1) > 1).any():
        raise reading.error(of_tags([names[at] for at in np.flatnonzero(flags[several.argmax()])]))
    starts = (names[0][: found.end()] for found in re.finditer("[_=: ]+", names[0]))
    shared = max((start for start in starts if all(name.startswith(start) for name in names)), default="")
    classes = pa.array([name.removeprefix(shared) or name for name in names])
    return classes.take(pa.array(flags.argmax(axis=1), mask=~flags.any(axis=1)))


def of_tags(names: Sequence[str]) -> str:
    return (
        f"the columns {some_quoted(names)} are tags, of which an example may have several or none. A run "
        'learns one label, so set "label" to one of them.'
    )


def _flags(block: Block, columns: Sequence[int], table: Table) -> NDArray[np.bool_]:
    def is_set(column: pa.Array) -> NDArray[np.bool_]:
        words = pc.utf8_lower(pc.utf8_trim_whitespace(column.cast(pa.string())))
        says_yes = pc.is_in(words, pa.array(_YES)).to_numpy(zero_copy_only=False)
        return np.asarray(says_yes | (parse_numbers(column, table.notation).numbers == 1))

    return np.column_stack([is_set(block.column(index)) for index in columns])
