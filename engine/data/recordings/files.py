"""A folder or a zip with a table for each recording."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

import numpy as np

from asymmetry.engine.data.batches import read_batch
from asymmetry.engine.data.file_labels import FileLabels
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.recordings.clock import Clock
from asymmetry.engine.data.recordings.columns import Columns
from asymmetry.engine.data.recordings.examples import examples_of
from asymmetry.engine.data.recordings.long_table import head_of, propose_person, with_columns
from asymmetry.engine.data.recordings.moments import Layout, Recording, read_moments
from asymmetry.engine.data.schema import MomentColumns
from asymmetry.engine.data.tables.profile import Profile
from asymmetry.engine.data.tables.table import Table
from asymmetry.engine.data.words import Words

OnDisk = Callable[[str], AbstractContextManager[Path]]
"""The file of this name, for as long as it is read."""
MOST_NOTES = 8


def with_table(
    name: str, on_disk: OnDisk, reading: Reading, work: Callable[[Table, list[Profile], int, Reading], None]
) -> Reading:
    """Gives one of many files to `work` as a table, with its profiles and rows, and a reading of its own."""
    own = Reading(f"{reading.name}/{name}", reading.spec, cancel=reading.cancel, code_page=reading.code_page)
    own.take_table = lambda table, profiles, rows: work(table, profiles, rows, own)
    with on_disk(name) as path:
        read_batch(path, own)
    return own


def read_recordings(files: FileLabels, on_disk: OnDisk, reading: Reading) -> Batch:
    reading.choose_kind("series")
    gathered, notes = _Gathered(files, reading), dict[str, str]()
    with reading.stage(0, 0.9):
        for at, name in enumerate(files.names):
            reading.advance(at / len(files.names))
            for note in with_table(name, on_disk, reading, gathered.add).notes:
                notes.setdefault(note, name)
    for note, name in list(notes.items())[:MOST_NOTES]:
        reading.note(f"{name}: {note}")
    assert gathered.known and gathered.first
    return with_columns(examples_of(gathered.recordings, gathered.known, reading), *gathered.first, reading)


class _Gathered:
    """The first file sets the columns. What they do not hold comes from the files' names."""

    def __init__(self, files: FileLabels, reading: Reading) -> None:
        self._files, self._reading, self._done = files, reading, 0
        schema = reading.schema
        self.known: MomentColumns | None = schema.moments if schema else None
        self._label = schema.label if schema else None
        self.first: tuple[Table, list[Profile]] | None = None
        self.recordings: list[Recording] = []
        self._words: dict[str, Words | None] = {}

    def add(self, table: Table, profiles: list[Profile], rows: int, own: Reading) -> None:
        name, layout = self._files.names[self._done], self._layout(table, profiles, rows, own)
        if self.first is None:
            self.first = table, profiles
            self._words = self._files.words(without=[key for key in self._files.KEYS if getattr(layout, key)])
        label, group, environment = (self._word(key) for key in self._files.KEYS)
        assert self.known
        clock = Clock.of(layout.time, table, own, self.known.day_first) if layout.time else None
        if clock and self.known.day_first is None:
            self.known = self.known.model_copy(update={"day_first": clock.day_first})
        for each in read_moments(table.blocks(), rows, layout, table.notation, clock, own):
            labels = Words([label], np.broadcast_to(np.int32(0), len(each.values))) if label else each.labels
            self.recordings.append(
                replace(
                    each,
                    name=f"{name} {each.name}" if layout.recording or "#" in each.name else name,
                    labels=labels,
                    group=each.group or group,
                    environment=each.environment or environment,
                )
            )
        self._done += 1

    def _word(self, key: str) -> str | None:
        words = self._words.get(key)
        return words.spellings[code] if words and (code := words.codes[self._done]) >= 0 else None

    def _layout(self, table: Table, profiles: list[Profile], rows: int, own: Reading) -> Layout:
        reading = self._reading
        if self.known:
            source = "the training data" if reading.schema else self._files.names[0]
            return Columns(table, profiles, rows, own).matched(self.known, self._label, source)
        if reading.schema:
            raise reading.error(
                "the model was not trained on tables with one row a moment. Give it one file."
            )
        columns = Columns(table, profiles, rows, reading, is_file=True)
        reading.guesses |= own.guesses
        reading.outline.rows = own.outline.rows
        layout = columns.guessed(head_of(table))
        self.known, self._label = columns.show(layout), layout.label.name if layout.label else None
        propose_person(table, profiles, reading)
        return layout
