"""The tables of labels that lie among the images of a folder or zip."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.phrases import some
from asymmetry.engine.data.formats import JSON, format_named
from asymmetry.engine.data.images.index import Fetch, ImageIndex
from asymmetry.engine.data.images.listed import path_column
from asymmetry.engine.data.parts import Part, part_named
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.spec import DataSpec
from asymmetry.engine.data.tables import one_hot
from asymmetry.engine.data.tables.examples import read_table
from asymmetry.engine.data.tables.matching import holds_classes, label_of_listed
from asymmetry.engine.data.tables.profile import Profile, profile_table
from asymmetry.engine.data.tables.roles import names_a_label
from asymmetry.engine.data.tables.table import Table
from asymmetry.engine.data.tables.types import may_name_files
from asymmetry.engine.data.words import Names

_MOST_TRIED = 12
_OF_LABELS = re.compile(r"label|class|annot|truth|train|meta", re.IGNORECASE)
_NO_LABELS = re.compile(r"submission|predictions|readme|licen[cs]e", re.IGNORECASE)


@dataclass(frozen=True)
class Listing:
    name: str
    columns: list[Profile]
    path: Profile

    def has_column(self, label: str) -> bool:
        names = Names(each.name for each in self.columns)
        return names.find(label) is not None or bool(one_hot.columns_named(label, names))

    def overrules(self, folders: int, images: int) -> bool:
        """Whether it plainly labels these images otherwise than their folders, which may be patients."""
        others = [each for each in self.columns if each is not self.path]
        is_of_labels = len(others) == 1 and "label" in self.name.lower()
        labels = [each for each in others if is_of_labels or names_a_label(each.name)]
        return (
            self.path.filled > images / 2
            and bool(labels)
            and all(1 < each.distinct != folders for each in labels)
        )


class LabelTables:
    def __init__(self, images: list[str], others: Sequence[str], fetch: Fetch, reading: Reading) -> None:
        self._fetch, self._reading = fetch, reading
        self._index = ImageIndex(lambda: images, fetch, set(images).__contains__, "")
        self._names = [name for name in others if format_named(name) and not _NO_LABELS.search(name)]
        self._names.sort(key=lambda name: (not _OF_LABELS.search(name), name.count("/"), name))
        # A zip's one folder may be called anything, even "test".
        self._top = len(posixpath.commonpath([min(images), max(images), *self._names]))
        self.problems: list[str] = []
        """Why some could not be read."""

    def of(self, *parts: Part | None) -> list[Listing]:
        """Those that are named after the first of these parts that has any."""
        return next(filter(None, (list(self._listings(part)) for part in parts)), [])

    def likeliest(self, found: list[Listing]) -> Listing:
        found = [each for each in found if _OF_LABELS.search(each.name.rpartition("/")[2])] or found
        found = [each for each in found if format_named(each.name) is not JSON] or found
        if len(found) > 1:
            raise self._reading.error(
                f"several tables list its images ({some(each.name for each in found)}). Join them, or name "
                "the one with the labels itself, unpacked."
            )
        return found[0]

    def for_testing(self, schema: Schema) -> Listing | None:
        """Competitions list their test images too, but without labels."""
        for listing in (each for part in ("test", "validation") for each in self._listings(part)):
            if one_hot.columns_named(schema.label, Names(each.name for each in listing.columns)):
                return listing
            label = label_of_listed(listing.columns, listing.path, schema)
            if label and label.distinct > 1 and (label.name == schema.label or holds_classes(label, schema)):
                return listing
        return None

    def read(self, listing: Listing) -> Batch:
        reading, name = self._reading, self._reading.name
        reading.note(f"Took the labels from {listing.name}.")
        reading.name = f"{name}/{listing.name}"
        try:
            with self._opened(listing.name, reading) as table:
                assert table
                return read_table(table, reading, "images")
        finally:
            reading.name = name

    def _listings(self, part: str | None) -> Iterator[Listing]:
        for name in [name for name in self._names if part_named(name[self._top :]) == part][:_MOST_TRIED]:
            quiet = Reading(name, self._reading.spec, cancel=self._reading.cancel)
            if part in ("test", "validation"):  # The user's corrections are meant for the training table.
                quiet.spec = DataSpec(path=Path(name))
            try:
                if listing := self._listing(name, quiet):
                    yield listing
            except InputError as error:
                self.problems.append(str(error))

    def _listing(self, name: str, reading: Reading) -> Listing | None:
        with self._opened(name, reading) as table:
            if table is None or table.images is None:
                return None
            columns, _ = profile_table(table, reading)
            path = path_column(table, list(filter(may_name_files, columns)), table.images)
        return Listing(name, columns, path) if path and len(columns) > 1 else None

    @contextmanager
    def _opened(self, name: str, reading: Reading) -> Iterator[Table | None]:
        """None for arrays and the like."""
        form = format_named(name)
        if not form or not (opened := getattr(import_module(form.reader), "opened", None)):
            yield None
            return
        self._index.table = name
        with TemporaryDirectory() as folder:  # The readers take a path, which a zip's member lacks.
            (copy := Path(folder, f"table{Path(name).suffix}")).write_bytes(self._fetch(name))
            with opened(copy, reading) as table:
                yield replace(table, images=self._index)
