"""Class folders, on disk or in a zip: which files are examples, and of what."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from asymmetry.engine.core.phrases import count, quoted, some, some_quoted
from asymmetry.engine.data.formats import format_named
from asymmetry.engine.data.images.boxes import box_files, table_of_classes
from asymmetry.engine.data.images.files import read_images
from asymmetry.engine.data.images.folder_layout import FIRST_WORD, FolderLayout, first_folder
from asymmetry.engine.data.images.formats import IMAGE_SUFFIXES
from asymmetry.engine.data.images.index import Fetch
from asymmetry.engine.data.images.index import is_junk as is_junk
from asymmetry.engine.data.images.label_tables import LabelTables, Listing
from asymmetry.engine.data.images.levels import classes_and_environments, level_of
from asymmetry.engine.data.labels import kept_labels
from asymmetry.engine.data.parts import part_named
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.words import Words, found_in, match, tidy

_NAMES_BETWEEN_CHECKS = 5000
_BOXES = "the boxes' classes.csv"
_TRACK = r"^(.+)_\d+\."
_EXAMPLE = f"For 0007_12.png, '{_TRACK}' finds 0007."


def read_tree(files: Sequence[str], folders: Iterable[str], fetch: Fetch, reading: Reading) -> Batch:
    """`files` and `folders` are paths from the top, with "/" between their parts and no junk."""
    names: list[str] = []
    others: list[str] = []
    for name in _stoppable(files, reading):
        (names if name.lower().endswith(IMAGE_SUFFIXES) else others).append(name)
    data_files = [name for name in _stoppable(others, reading) if format_named(name)]
    if not names:
        hint = f" To read {some(data_files, 3)}, name that file itself, unpacked." if data_files else ""
        raise reading.error(f"there are no images in it, such as PNG, JPEG or TIFF files.{hint}")
    reading.choose_kind("images")
    if reading.purpose == "predict":
        _note_others(others, reading)
        return read_images(names, fetch, reading)[0]

    layout = FolderLayout(names)
    is_open = not (layout.has_classes(layout.train) or "(" in (reading.spec.label or ""))
    if is_open and (boxes := box_files(layout.names, others, fetch)):
        others = sorted(set(others) - set(boxes.values()))
        data_files = [name for name in others if format_named(name)]
        if not LabelTables(names, data_files, fetch, reading).of("train", None):
            table, on_disk = table_of_classes(boxes, others, fetch, reading), fetch
            data_files, fetch = [_BOXES], lambda name: table if name == _BOXES else on_disk(name)
    tables = LabelTables(names, data_files, fetch, reading)
    if reading.schema:
        return _test_part(layout, tables, reading.schema, fetch, reading)
    _note_others(sorted(set(others) - set(data_files)), reading)
    label, is_sorted = reading.spec.label or "", layout.has_classes(layout.train)
    listings, by_name = tables.of("train", None), False
    if usable := [each for each in listings if each.has_column(label)] or _unasked(listings, layout, reading):
        layout.split_flat_parts()
        batch = tables.read(listing := tables.likeliest(usable))
        data_files.remove(listing.name)
    else:
        if not label and (label := layout.pattern_of_classes()):
            reading.spec = reading.spec.model_copy(update={"label": label})
            reading.note(f"Took the label from the names, by '{label}'. Set \"label\" to choose another.")
        if by_name := bool(label) and ("(" in label or not is_sorted):
            layout.split_flat_parts()
        elif not is_sorted:
            _check_folders(layout, tables, data_files, reading)
        elif listings:
            data_files.remove(listings[0].name)
            reading.note(
                f'The classes are the folders. For those in {listings[0].name}, set "label" to its column.'
            )
        batch = _from_folders(layout.train, layout, folders, fetch, by_name, reading)
    assert batch.labels is not None
    known = {"classes": tuple(batch.labels.spellings), "label": reading.guesses.get("label")}
    if not reading.has_test_part:
        held = _held(layout, tables, batch.schema.model_copy(update=known), by_name, reading)
        reading.has_test_part = held is not None
        if isinstance(held, Listing):
            data_files.remove(held.name)
            held = layout.parts.get(part_named(held.name) or "")
        elif held and held != layout.parts.get("test"):
            reading.note(f"The folder {quoted(held.split('/')[-2])} is the test data.")
        layout.note_unused(held, reading)
    _note_others(data_files, reading)
    return batch


def _unasked(listings: list[Listing], layout: FolderLayout, reading: Reading) -> list[Listing]:
    """Those that give the labels, where "label" names no column of any."""
    if "(" in (reading.spec.label or "") or level_of(reading.spec.environment):
        return []
    if not layout.has_classes(layout.train):
        return listings
    images = sum(name.startswith(layout.train) for name in layout.names)
    return [each for each in listings if each.overrules(len(layout.folders_in(layout.train)), images)]


def _held(
    layout: FolderLayout, tables: LabelTables, schema: Schema, by_name: bool, reading: Reading
) -> str | Listing | None:
    """The folder or the table that has labelled test images."""
    for top in (layout.parts[part] for part in ("test", "validation") if part in layout.parts):
        if not by_name and layout.shows(top, schema.classes):
            return top
        names = (name[len(top) :] for name in layout.names if name.startswith(top))
        if by_name and match(filter(None, map(_finder("label", reading), names)), schema.classes):
            return top
    return tables.for_testing(schema)


def _test_part(
    layout: FolderLayout, tables: LabelTables, schema: Schema, fetch: Fetch, reading: Reading
) -> Batch:
    if by_name := schema.label == (reading.spec.label or FIRST_WORD) and not schema.file_columns:
        reading.spec = reading.spec.model_copy(update={"label": schema.label})
    if schema.label and not layout.shows(layout.train, schema.classes):
        layout.split_flat_parts()
    held = _held(layout, tables, schema, by_name, reading)
    if held is None and (layout.parts or not layout.shows(layout.train, schema.classes)):
        # A table that is named after no part lists test images too, or only those.
        listings = tables.of(None) if layout.parts else tables.of("train", None)
        held = tables.likeliest(listings) if listings else None
    if isinstance(held, Listing):
        return tables.read(held)
    if held is None and layout.parts:
        raise reading.error("it has a train folder, but no test folder with class folders in it.")
    return _from_folders(held or layout.train, layout, (), fetch, by_name, reading)


def _note_others(others: list[str], reading: Reading) -> None:
    if others:
        files = count(len(others), "file that is", "files that are")
        reading.note(f"Left out {files} no image: {some(others)}.")


def _check_folders(
    layout: FolderLayout, tables: LabelTables, data_files: list[str], reading: Reading
) -> None:
    """Where their names are not like those of classes."""
    classes = layout.folders_in(layout.train)
    if len(classes) > 1 and not (data_files and all(map(part_named, classes))):
        reading.note(f"Took the folders {some_quoted(classes)} for the classes, as no table gives labels.")
    elif data_files:
        why = (
            tables.problems[0] if tables.problems else f"No column of {some(data_files, 3)} names the images."
        )
        raise reading.error(f"the images are not in class folders, and no table gives their labels. {why}")


def _from_folders(
    top: str, layout: FolderLayout, folders: Iterable[str], fetch: Fetch, by_name: bool, reading: Reading
) -> Batch:
    """`by_name` says that "label" is a pattern on the files' names."""
    names = [name for name in _stoppable(layout.names, reading) if name.startswith(top)]
    if not by_name:
        if len(layout.folders_in(top)) < (1 if reading.schema or level_of(reading.spec.environment) else 2):
            raise reading.error(
                "all the images are in one folder, so there is one class only, or none. Give each class a "
                "folder, add a CSV file of labels, or for names like cat.1.jpg set label = '^([a-z]+)'."
            )
        names = [name for name in names if "/" in name[len(top) :]]
    if masks := [name for name in layout.masks if name.startswith(top) or not layout.parts]:
        reading.note(f"Left out {count(len(masks), 'mask')} of other images: {some(masks, 3)}.")
    used, parts = set(names), tuple(layout.parts.values())
    if loose := [
        name
        for name in layout.names
        if name not in used and (name.startswith(top) or not name.startswith(parts))
    ]:
        reading.note(f"Left out {count(len(loose), 'image')} in no class folder: {some(loose)}.")

    # Before decoding, which takes long, so that a slip in a pattern shows at once.
    if by_name:
        labels, environments = _by_pattern("label", names, top, reading), None
        reading.guesses["label"] = reading.spec.label
        assert labels
    else:
        labels, environments = classes_and_environments([name[len(top) :] for name in names], reading)
        if level_of(reading.spec.environment) != 1:
            _note_empty_classes(labels.spellings, folders, top, reading)
    labels = Words([tidy(label) or label for label in labels.spellings], labels.codes)
    groups = _by_pattern("group", names, top, reading)
    if not level_of(reading.spec.environment):
        environments = _by_pattern("environment", names, top, reading)
    batch, kept = read_images(names, fetch, reading)
    if not reading.schema and groups is None and _has_tracks(names, reading):
        reading.outline.proposals["group"] = _TRACK
        tracks = Words.of(name.rpartition("_")[0] for name in names).take(kept)
        reading.outline.tracks = tuple(tracks.codes[labels.take(kept).codes >= 0].tolist())
        reading.note(
            "Many file names differ only in their last number, like frames of one recording. Such files stay "
            "on one side of each split, if there are enough recordings. To part them, set group = '.*/.+'."
        )
    batch.labels = kept_labels(labels, kept, reading)
    batch.groups, batch.environments = groups and groups.take(kept), environments and environments.take(kept)
    return batch


def _stoppable(names: Sequence[str], reading: Reading) -> Iterator[str]:
    for start in range(0, len(names), _NAMES_BETWEEN_CHECKS):
        reading.check()
        yield from names[start : start + _NAMES_BETWEEN_CHECKS]


def _note_empty_classes(filled: Iterable[str], folders: Iterable[str], top: str, reading: Reading) -> None:
    present = {first_folder(f"{folder}/", top) for folder in folders if folder.startswith(top)}
    if empty := sorted(present - {*filled, ""}):
        reading.note(f"Left out {count(len(empty), 'folder')} with no images: {some_quoted(empty)}.")


def _finder(key: str, reading: Reading) -> Callable[[str], str | None]:
    """What a regular expression finds in a file's name; with a "/" in it, in the path from the class."""
    pattern = getattr(reading.spec, key)
    try:
        form = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise reading.error(f"{key} = '{pattern}' is no regular expression: {error}. {_EXAMPLE}") from error

    def find(path: str) -> str | None:
        reading.check()
        return found_in(path, form)

    return find


def _by_pattern(key: str, names: list[str], top: str, reading: Reading) -> Words | None:
    pattern = getattr(reading.spec, key)
    if not pattern or (reading.schema and key != "label"):
        return None
    find = _finder(key, reading)
    words = Words.of(find(name[len(top) :]) for name in names)
    if (words.codes < 0).any():
        name = names[int(words.codes.argmin())]
        raise reading.error(f"{key} = '{pattern}' finds nothing in the file name {name}. {_EXAMPLE}")
    return words


def _has_tracks(names: list[str], reading: Reading) -> bool:
    """Whether the files of a class fall into several runs. One run a class is just cat_1, cat_2, ..."""
    if not all(re.search(r"[^/]_\d+\.\w+$", name) for name in _stoppable(names, reading)):
        return False
    runs = {name.rpartition("_")[0] for name in _stoppable(names, reading)}
    folders = {run.rpartition("/")[0] for run in runs}
    return 2 * len(folders) < len(runs) <= len(names) / 2
