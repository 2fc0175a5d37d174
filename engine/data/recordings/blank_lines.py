"""Recordings that follow one another in a file, with only a blank line or another header between them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from asymmetry.engine.data.recordings.moments import Layout, Recording
from asymmetry.engine.data.tables.table import Table

FEWEST_RECORDINGS, FEWEST_ROWS = 3, 8
"""Fewer or shorter pieces are more likely one recording with stray blank lines."""


def is_parted(table: Table, layout: Layout) -> bool:
    if layout.time or layout.keys:
        return False
    lengths = np.diff(_bounds(table))
    return len(lengths) >= FEWEST_RECORDINGS and bool(np.median(lengths) >= FEWEST_ROWS)


def parted(recordings: list[Recording], table: Table) -> list[Recording]:
    if len(recordings) > 1 or recordings[0].times is not None:
        return recordings
    whole, spans = recordings[0], [np.arange(*each) for each in pairwise(_bounds(table))]
    pieces = (
        replace(
            whole, name=f"#{at}", values=whole.values[rows], labels=whole.labels and whole.labels.take(rows)
        )
        for at, rows in enumerate(spans, 1)
    )
    return list(pieces) if len(spans) > 1 else recordings


def _bounds(table: Table) -> list[int]:
    rows = np.concatenate([block.rows for block in table.blocks()])
    return [0, *(np.flatnonzero(np.diff(rows) > 1) + 1).tolist(), len(rows)]
