"""A table with a row for each sound or recording: which row is whose, and which files are absent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from asymmetry.engine.core.phrases import some, some_quoted
from asymmetry.engine.data.labels import lost_classes
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.unread import LARGE_SHARE
from asymmetry.engine.data.words import Words

Listing = Mapping[str, Sequence[str | None]]
"""The cells of a table, by column."""


@dataclass(frozen=True)
class Listed:
    name: str
    listing: Listing
    columns: dict[str, Words]
    """Each file's cells."""
    absent: dict[int, str]
    """By row, the names that no file has."""

    def check_absent(self, label: str, reading: Reading) -> None:
        if not self.absent:
            return
        labels = Words.of(self.listing[label])
        rows = len(labels.codes)
        said = f"{len(self.absent):,} of the {rows:,} files that {self.name} lists"
        names, fix = some(self.absent.values(), 3), "Add those files, or remove their rows"
        if lost := lost_classes(labels, np.isin(np.arange(rows), list(self.absent), invert=True)):
            raise reading.error(
                f"it lacks {said} ({names}), and with them all of {some_quoted(lost)}. {fix}."
            )
        if len(self.absent) > LARGE_SHARE * rows and not reading.spec.skip_damaged:
            raise reading.error(f"it lacks {said} ({names}). {fix}, or set skip_damaged = true.")
        reading.note(f"Did not find {said}: {names}.")


def rows_for(names: Sequence[str], every: Sequence[str], table: str, listing: Listing) -> Listed | None:
    """Where some column names most of these files. `every` has those of the other parts too."""
    files = _by_spelling(names)
    rows = {
        column: {files.get(_spelling(cell, files)): row for row, cell in enumerate(cells)}
        for column, cells in listing.items()
    }
    naming = max(rows, key=lambda column: len(rows[column].keys() - {None}), default=None)
    if naming is None or len(rows[naming].keys() - {None}) <= len(names) / 2 or len(listing) < 2:
        return None
    places = [rows[naming].get(at) for at in range(len(names))]
    columns = {
        column: Words.of(None if row is None else cells[row] for row in places)
        for column, cells in listing.items()
        if column != naming
    }
    present = files if len(every) == len(names) else _by_spelling(every)
    cells = enumerate(listing[naming])
    return Listed(
        table,
        listing,
        columns,
        {row: cell for row, cell in cells if cell and _spelling(cell, present) not in present},
    )


def _by_spelling(names: Sequence[str]) -> dict[str, int | None]:
    """By path, by name, or without the ending. None for a spelling that fits several."""
    files: dict[str, int | None] = {}
    for at, name in enumerate(names):
        parts = name.casefold().split("/")
        tails = ("/".join(parts[first:]) for first in range(len(parts)))
        for spelling in {each for tail in tails for each in (tail, tail.rpartition(".")[0])}:
            files[spelling] = None if spelling in files else at
    return files


def _spelling(cell: str | None, files: Mapping[str, int | None]) -> str:
    path = (cell or "").casefold().replace("\\", "/")
    return path if path in files else path.rpartition("/")[2]
