"""What a source holds, as far as it was understood: the choices for correcting each guess."""

from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.data.manifest import Manifest
from asymmetry.engine.data.spec import DataKind

ColumnType = Literal["number", "category", "ignore"]
Role = Literal["feature", "label", "group", "environment", "path", "split", "recording", "time", "unused"]
FileUse = Literal["example", "part of an example", "label source", "companion", "unreadable", "unused"]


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
    manifest: Manifest = field(default_factory=Manifest)
    """The examples, with all the columns that could be given a role. Of a table, only the first rows."""
    files: dict[str, FileUse] = field(default_factory=dict)
    """What became of each file of a folder or zip."""
    samples: tuple[tuple[str, NDArray[Any]], ...] = ()
    """A few images of each class, while the others are still being decoded."""
    recordings: tuple[Trace, ...] = ()
    """A few recordings, before they were cut into windows."""
    tracks: tuple[int, ...] = ()
    """Where file names look like frames of recordings and no group is set: each training example's."""
    proposals: dict[str, str] = field(default_factory=dict)
    """Values for `test` and `group` that look right. They are never used unless the user sets them."""

    def files_by_use(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {use: [] for use in get_args(FileUse)}
        for name, use in self.files.items():
            found[use].append(name)
        return {use: names for use, names in found.items() if names}
