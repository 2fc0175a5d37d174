"""A folder or a zip with a table for each recording."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

import numpy as np

from asymmetry.engine.data.batches import read_batch
from asymmetry.engine.data.file_labels import FileLabels
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.recordings.blank_lines import is_parted, parted
from asymmetry.engine.data.recordings.clock import Clock
from asymmetry.engine.data.recordings.columns import Columns
from asymmetry.engine.data.recordings.examples import examples_of
from asymmetry.engine.data.recordings.long_table import head_of, propose_person, with_columns
from asymmetry.engine.data.recordings.moments import Layout, Recording, read_moments
from asymmetry.engine.data.recordings.sensors import Takes, side_by_side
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


def read_recordings(files: FileLabels, takes: Takes, on_disk: OnDisk, reading: Reading) -> Batch:
    """With `takes`, the names in `files` are those of recordings that have a file for each sensor."""
    reading.choose_kind("series")
    known = reading.schema.moments if reading.schema else None
    if takes:
        trained = dict(known.sensors) if known else {}
        paths = {sensor: [takes[each][sensor] for each in files.names] for sensor in takes[files.names[0]]}
        sensors = {
            sensor: _Gathered(own, files, trained.get(sensor), reading) for sensor, own in paths.items()
        }
    else:
        sensors = {"": _Gathered(files.names, files, known, reading)}
    recordings, notes = [], dict[str, str]()
    with reading.stage(0, 0.9):
        for at, name in enumerate(files.names):
            reading.advance(at / len(files.names))
            for each in sensors.values():
                for note in with_table(each.paths[at], on_disk, reading, each.add).notes:
                    notes.setdefault(note, each.paths[at])
            found = [each.latest for each in sensors.values()]
            if takes and (several := [own[0].name for own in found if len(own) > 1]):
                raise reading.error(
                    f"{several[0]} is one of several recordings in its file. Give each a folder."
                )
            recordings += [side_by_side(name, [own[0] for own in found], reading)] if takes else found[0]
    for note, name in list(notes.items())[:MOST_NOTES]:
        reading.note(f"{name}: {note}")
    first = next(iter(sensors.values()))
    assert first.known and first.first
    known = first.known
    if takes:
        own = tuple((sensor, each.known) for sensor, each in sensors.items() if each.known)
        channels = tuple(f"{sensor} {name}" for sensor, columns in own for name in columns.channels)
        known = known.model_copy(update={"sensors": own, "channels": channels, "units": ()})
    return with_columns(examples_of(recordings, known, reading), *first.first, reading)


class _Gathered:
    """The first file sets the columns. What they do not hold comes from the files' names."""

    def __init__(
        self, paths: Sequence[str], files: FileLabels, known: MomentColumns | None, reading: Reading
    ) -> None:
        self.paths, self.known, self._files, self._reading, self._done = paths, known, files, reading, 0
        self._label = reading.schema.label if reading.schema else None
        self.first: tuple[Table, list[Profile]] | None = None
        self.latest: list[Recording] = []
        """The recordings in the file that was read last."""
        self._words: dict[str, Words | None] = {}

    def add(self, table: Table, profiles: list[Profile], rows: int, own: Reading) -> None:
        name, layout = self.paths[self._done], self._layout(table, profiles, rows, own)
        if self.first is None:
            self.first = table, profiles
            self._words = self._files.words(without=[key for key in self._files.KEYS if getattr(layout, key)])
        label, group, environment = (self._word(key) for key in self._files.KEYS)
        assert self.known
        clock = Clock.of(layout.time, table, own, self.known.day_first) if layout.time else None
        if clock and self.known.day_first is None:
            self.known = self.known.model_copy(update={"day_first": clock.day_first})
        recordings, self.latest = read_moments(table.blocks(), rows, layout, table.notation, clock, own), []
        for each in parted(recordings, table) if self.known.parted else recordings:
            labels = Words([label], np.broadcast_to(np.int32(0), len(each.values))) if label else each.labels
            self.latest.append(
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
            source = "the training data" if reading.schema else self.paths[0]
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
        if is_parted(table, layout):
            self.known = self.known.model_copy(update={"parted": True})
            reading.note("Where a blank line stands, a new recording begins.")
        propose_person(table, profiles, reading)
        return layout
