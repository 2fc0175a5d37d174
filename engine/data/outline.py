"""What a source holds, as far as it was understood: the choices for correcting each guess."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.data.spec import DataKind

ColumnType = Literal["number", "category", "ignore"]
Role = Literal["feature", "label", "group", "environment", "path", "recording", "time", "unused"]


@dataclass(frozen=True)
class SourceColumn:
    name: str
    type: ColumnType
    """As in `[data] types`."""
    role: Role = "feature"
    missing: int = 0
    """How many of its cells have no value."""


@dataclass(frozen=True, eq=False)
class Trace:
    """The start of a recording, thinned out to be drawn."""

    name: str
    values: NDArray[np.float32]
    """Channels x points, with NaN in a long gap."""
    steps: int
    """That those points stand for."""
    windows: tuple[tuple[int, str], ...]
    """The first step and the label of each window in them."""


@dataclass
class Outline:
    format: str = ""
    """The form of the file, in words."""
    kinds: tuple[DataKind, ...] = ()
    """The values of `kind` that this source allows."""
    columns: tuple[SourceColumn, ...] = ()
    """Every column of a table, with the label and those left out."""
    sheets: tuple[str, ...] = ()
    arrays: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """The shape of every array of a .npz or HDF5 file."""
    rows: tuple[tuple[str, ...], ...] = ()
    """A table's first rows as written, with titles and header: `header_row` counts these from 1."""
    files: tuple[str, ...] = ()
    """The first few files, to write a pattern against."""
    patterns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Patterns for the parts of the files' names, each with the first few values that it finds."""
    recordings: tuple[Trace, ...] = ()
    """A few recordings, before they were cut into windows."""
    levels: tuple[tuple[str, ...], ...] = ()
    """Where images lie two folders deep: the folders' names at each of the two levels."""
    tracks: tuple[int, ...] = ()
    """Where file names look like frames of recordings and no group is set: each training example's."""
    proposals: dict[str, str] = field(default_factory=dict)
    """Values for `test` and `group` that look right. They are never used unless the user sets them."""
