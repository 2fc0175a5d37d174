"""A table that can be gone through more than once, a block of rows at a time."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import some
from asymmetry.engine.data.files.store import Store
from asymmetry.engine.data.outline import ColumnType
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.tables.cells import Notation
from asymmetry.engine.data.words import tidy

if TYPE_CHECKING:
    from asymmetry.engine.data.tables.profile import Profile

SHOWN_ROWS = 30


@dataclass(frozen=True)
class Block:
    columns: Sequence[pa.Array]
    """Text or numbers. A null in text is a cell beyond the end of its row."""
    rows: NDArray[np.int64]
    """The number of each row in its file, for messages."""
    share: float
    """How far through the file this block ends."""

    def column(self, index: int) -> pa.Array:
        return self.columns[index] if index < len(self.columns) else pa.nulls(len(self.rows), pa.string())

    def keep(self, mask: NDArray[np.bool_]) -> "Block":
        return Block([column.filter(pa.array(mask)) for column in self.columns], self.rows[mask], self.share)


@dataclass(frozen=True)
class Header:
    cells: list[str]
    types: dict[int, ColumnType] = field(default_factory=dict)
    labels: Sequence[int] = ()


@dataclass(frozen=True)
class Table:
    names: Sequence[str]
    """Without a header, rows may be longer than this."""
    blocks: Callable[[], Iterator[Block]]
    notation: Notation
    folder: Path
    """Where paths in the cells start from."""
    has_header: bool = True
    unnamed: frozenset[int] = frozenset()
    """The columns whose cell in the header is empty."""
    types: Mapping[int, ColumnType] = field(default_factory=dict)
    """Those that the file itself declares."""
    labels: Sequence[int] = ()
    """The columns that it declares to be labels."""
    store: Store | None = None
    """The files that it holds itself, and names in a column."""
    short_rows: Collection[int] = ()
    """Some of those that end early, once it has been gone through."""

    def origin(self, profiles: Sequence["Profile"]) -> dict[str, object]:
        """What a schema keeps of it, which helps to find the header of new data."""
        names = tuple(each.name for each in profiles)
        return {"file_columns": names, "had_header": self.has_header, "missing": self.notation.missing}


def joined(blocks: Sequence[Block]) -> Block:
    width = max(len(block.columns) for block in blocks)
    columns = [pa.concat_arrays([block.column(index) for block in blocks]) for index in range(width)]
    return Block(columns, np.concatenate([block.rows for block in blocks]), blocks[-1].share)


def made_up_name(index: int) -> str:
    return f"column{index + 1}"


def column_names(header: Sequence[str], reading: Reading) -> list[str]:
    """A different name for every column."""
    written = [tidy(cell) or made_up_name(index) for index, cell in enumerate(header)]
    taken, names, renamed = set(written), dict[str, None](), []
    copies = dict.fromkeys(written, 1)
    for name in written:
        unique = name
        while unique in names or (unique != name and unique in taken):
            copies[name] += 1
            unique = f"{name}_{copies[name]}"
        names[unique] = None
        if unique != name:
            renamed.append(f'"{name}" is now "{unique}"')
    if renamed:
        reading.note(f"Some columns share a name. Of the later ones, {some(renamed)}.")
    return list(names)


def block_of(rows: Sequence[Sequence[str]], numbers: Sequence[int], share: float) -> Block:
    width = max(map(len, rows), default=0)
    columns = [
        pa.array([row[index] if index < len(row) else None for row in rows], pa.string())
        for index in range(width)
    ]
    return Block(columns, np.array(numbers, np.int64), share)
