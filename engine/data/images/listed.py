"""Images that a table lists."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import count, some
from asymmetry.engine.data.images.files import read_images
from asymmetry.engine.data.images.index import ImageIndex
from asymmetry.engine.data.labels import kept_labels
from asymmetry.engine.data.parts import part_named
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.tables.convert import Cells
from asymmetry.engine.data.tables.profile import Profile
from asymmetry.engine.data.tables.table import Table
from asymmetry.engine.data.tables.types import holds_image_paths
from asymmetry.engine.data.words import Words

_TRIED_CELLS = 20
_NAMES_A_FILE = re.compile(r"image|img|file|photo|pic|path|name", re.IGNORECASE)
_STRAY_SHARE = 0.05


def names_files(column: Profile) -> bool:
    return bool(_NAMES_A_FILE.search(column.name))


def path_column(table: Table, columns: Sequence[Profile], images: ImageIndex) -> Profile | None:
    """The one whose cells name images that exist. A running number may do so by chance, so it comes last."""
    if not columns:
        return None
    head = next(table.blocks())

    def found(column: Profile) -> float:
        cells = head.column(column.index)[:_TRIED_CELLS].cast(pa.string()).fill_null("").to_pylist()
        return float(np.mean([bool(cell.strip() and images.candidates(cell.strip())) for cell in cells]))

    def doubt(column: Profile) -> tuple[bool, ...]:
        is_mask = "mask" in column.name.lower()
        return is_mask, not column.texts, not names_files(column), column.index in table.unnamed

    fitting = (
        each for each in sorted(columns, key=doubt) if found(each) > (0 if holds_image_paths(each) else 0.5)
    )
    return next(fitting, None)


def read_listed(listed: Cells, images: ImageIndex, in_tree: bool, reading: Reading) -> Batch:
    """`in_tree` says that the user named the folder, whose train/ and test/ then hold."""
    columns, rows, paths = listed.roles, listed.rows, listed.roles["path"]
    if (paths.codes < 0).any():
        row = rows[(paths.codes < 0).argmax()]
        raise reading.error("the image's path is missing. Add it, or remove the row.", f"row {row}")
    cells, files = [paths.spellings[code] for code in paths.codes.tolist()], []
    for cell, row in zip(cells, rows.tolist(), strict=True):
        reading.check()
        files.append(images.find(cell, reading, f"row {row}"))
    if not any(files):
        raise reading.error(
            f"none of its images was found ({some(cells, 3)}). Put them in the table's folder."
        )
    chosen = _own_part(files, reading) if in_tree else np.ones(len(files), bool)
    if reading.purpose == "train":
        _check_one_label_each(files, columns["label"], reading)
    file_of = dict(zip((cell.replace("\\", "/") for cell in cells), files, strict=True))

    def fetch(name: str) -> bytes:
        if (file := file_of[name]) is None:
            raise FileNotFoundError
        return images.fetch(file)

    names = [cells[at].replace("\\", "/") for at in np.flatnonzero(chosen).tolist()]
    if (first := next(filter(None, files))) not in file_of:
        reading.note(f"Found the images as {some(filter(None, files), 2)}.")
    if in_tree and reading.purpose == "train" and not reading.split_column:
        _note_unlisted(set(filter(None, files)), first, images, reading)
    batch, kept = read_images(names, fetch, reading)
    taken = {role: words.take(chosen).take(kept) for role, words in columns.items()}
    batch.groups, batch.environments = taken.get("group"), taken.get("environment")
    if "label" in columns:
        batch.labels = kept_labels(columns["label"].take(chosen), kept, reading)
    batch.dates = listed.dates and listed.dates.take(chosen).take(kept)
    batch.rows = rows[chosen][kept]
    return batch


def _own_part(files: Sequence[str | None], reading: Reading) -> NDArray[np.bool_]:
    """One table may list the images of both train/ and test/."""
    places = [file.rpartition("/")[0] if file else "" for file in files]
    part_of = {place: part_named(place) for place in set(places)}
    parts = np.array([part_of[place] or "" for place in places])
    held = next((part for part in ("test", "validation") if part in parts), None)
    if "train" not in parts or not held:
        return np.ones(len(files), bool)
    reading.has_test_part = True
    is_held = np.asarray(parts == held)
    return is_held if reading.purpose == "test" else ~is_held


def _check_one_label_each(files: Sequence[str | None], labels: Words, reading: Reading) -> None:
    first: dict[str, int] = {}
    pairs = zip(files, labels.codes.tolist(), strict=True)
    several = dict.fromkeys(file for file, code in pairs if file and first.setdefault(file, code) != code)
    problem = f"{count(len(several), 'image has', 'images have')} several labels ({some(several, 3)})"
    if len(several) > max(1, _STRAY_SHARE * len(first)):
        raise reading.error(
            f"{problem}, as tags or boxes do. A run learns one label. To learn a tag, list each image once, "
            "with yes or no for it."
        )
    if several:
        reading.note(f"{problem}, each of which is an example.")


def _note_unlisted(listed: set[str], first: str, images: ImageIndex, reading: Reading) -> None:
    part = part_named(first.rpartition("/")[0])
    others = [name for name in images.names() if name not in listed]
    if others := [name for name in others if part_named(name.rpartition("/")[0]) == part]:
        reading.note(
            f"Did not learn from {count(len(others), 'image')} that the table does not list: {some(others)}."
        )
