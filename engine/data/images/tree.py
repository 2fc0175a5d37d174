"""Class folders, on disk or in a zip: which files are examples, and of what."""

import re
from collections.abc import Iterable, Iterator, Sequence

from asymmetry.engine.core.phrases import count, quoted, some, some_quoted
from asymmetry.engine.data.formats import format_named
from asymmetry.engine.data.images.files import Fetch, read_images
from asymmetry.engine.data.images.levels import classes_and_environments, level_of
from asymmetry.engine.data.modalities.images import IMAGE_SUFFIXES
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.words import Words, tidy

_JUNK = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir")
_TRAIN = re.compile(r"(.*[\W_])?train(ing)?([\W_]?(set|data|images))?", re.IGNORECASE)
_TEST = re.compile(r"(.*[\W_])?test(ing)?([\W_]?(set|data|images))?", re.IGNORECASE)
_VALIDATION = re.compile(r"(.*[\W_])?(val|valid|validation|dev)([\W_]?(set|data|images))?", re.IGNORECASE)
_NAMES_BETWEEN_CHECKS = 5000
_TRACK = r"^(.+)_\d+\."


def is_junk(name: str) -> bool:
    """What operating systems and notebooks leave behind."""
    return (name.startswith(".") and name != ".") or name.lower() in _JUNK


def read_tree(files: Sequence[str], folders: Iterable[str], fetch: Fetch, reading: Reading) -> Batch:
    """`files` and `folders` are paths from the top, with "/" between their parts and no junk."""
    names: list[str] = []
    others: list[str] = []
    for name in _stoppable(files, reading):
        (names if name.lower().endswith(IMAGE_SUFFIXES) else others).append(name)
    data_files = [name for name in _stoppable(others, reading) if format_named(name)]
    if not names:
        hint = f" To read {some(data_files, 3)}, name that file itself, unpacked." if data_files else ""
        raise reading.error(f"there are no images in it ({', '.join(IMAGE_SUFFIXES)}).{hint}")
    reading.choose_kind("images")
    if others:
        reading.note(
            f"Left out {count(len(others), 'file that is', 'files that are')} no image: {some(others)}."
        )
    if reading.purpose == "predict":
        return read_images(names, fetch, reading)[0]

    top, names = _choose_part(sorted(names), reading)
    if loose := [name for name in _stoppable(names, reading) if "/" not in name[len(top) :]]:
        if len(loose) == len(names):
            hint = f", or name the table of labels ({some(data_files, 3)})" if data_files else ""
            raise reading.error(
                f"all the images are in one folder, so there is one class only, or none. Give each class a "
                f"folder of its own{hint}."
            )
        reading.note(f"Left out {count(len(loose), 'image')} in no class folder: {some(loose)}.")
        names = [name for name in names if "/" in name[len(top) :]]

    # Before decoding, which takes long, so that a slip in a pattern shows at once.
    labels, environments = classes_and_environments([name[len(top) :] for name in names], reading)
    if level_of(reading.spec.environment) != 1:
        _note_empty_classes(labels.spellings, folders, top, reading)
    labels = Words([tidy(label) or label for label in labels.spellings], labels.codes)
    groups = _by_pattern("group", names, top, reading)
    if not level_of(reading.spec.environment):
        environments = _by_pattern("environment", names, top, reading)
    if not reading.schema and groups is None and _has_tracks(names, reading):
        reading.outline.proposals["group"] = _TRACK
        reading.note(
            "Many file names differ only in their last number, like frames of one recording. If so, set "
            f"group = '{_TRACK}' to keep them on one side of a split."
        )
    batch, kept = read_images(names, fetch, reading)
    batch.labels = labels.take(kept)
    batch.groups, batch.environments = groups and groups.take(kept), environments and environments.take(kept)
    return batch


def _stoppable(names: Sequence[str], reading: Reading) -> Iterator[str]:
    for start in range(0, len(names), _NAMES_BETWEEN_CHECKS):
        reading.check()
        yield from names[start : start + _NAMES_BETWEEN_CHECKS]


def _first_folder(name: str, top: str) -> str:
    folder, slash, _ = name[len(top) :].partition("/")
    return folder if slash else ""


def _choose_part(names: list[str], reading: Reading) -> tuple[str, list[str]]:
    """The folder that holds the class folders, past any wrapping and train/ or test/, and its images."""
    top = ""
    while True:
        places = {name[: name.rfind("/") + 1] for name in _stoppable(names, reading)}
        folders = sorted({_first_folder(place, top) for place in places} - {""})
        nested = {_first_folder(place, top) for place in places if place.count("/", len(top)) > 1}
        train, test, validation = (
            next((folder for folder in folders if form.fullmatch(folder)), None)
            for form in (_TRAIN, _TEST, _VALIDATION)
        )
        if len(folders) == 1 and nested:
            chosen = folders[0]
        elif train in nested:  # CIFAR-100 has a class "train", but that has no folders in it.
            held = next((folder for folder in (test, validation) if folder in nested), None)
            chosen = (held if reading.purpose == "test" else None) or str(train)
            if reading.purpose == "train":
                reading.has_test_part = held is not None
                _note_parts(folders, str(train), held, test, reading)
            elif held is None:
                raise reading.error("it has a train folder, but no test folder with class folders in it.")
            top += f"{chosen}/"
            return top, [name for name in _stoppable(names, reading) if name.startswith(top)]
        else:
            return top, names
        top += f"{chosen}/"
        if beside := [name for name in _stoppable(names, reading) if not name.startswith(top)]:
            reading.note(f"Left out {count(len(beside), 'image')} in no class folder: {some(beside)}.")
            names = [name for name in names if name.startswith(top)]


def _note_parts(folders: list[str], train: str, held: str | None, test: str | None, reading: Reading) -> None:
    if held and held != test:
        reading.note(f"The folder {quoted(held)} is the test data.")
    if test and held != test:
        reading.note(f"The folder {quoted(test)} has no class folders, so it cannot be test data.")
    if unused := [folder for folder in folders if folder not in (train, held, test)]:
        reading.note(f"Did not use the folder {some_quoted(unused)}.")


def _note_empty_classes(filled: Iterable[str], folders: Iterable[str], top: str, reading: Reading) -> None:
    present = {_first_folder(f"{folder}/", top) for folder in folders if folder.startswith(top)}
    if empty := sorted(present - {*filled, ""}):
        reading.note(f"Left out {count(len(empty), 'folder')} with no images: {some_quoted(empty)}.")


def _by_pattern(key: str, names: list[str], top: str, reading: Reading) -> Words | None:
    """What a regular expression finds in each file's name; with a "/" in it, in the path from the class."""
    pattern = getattr(reading.spec, key)
    if not pattern or reading.schema:
        return None
    example = f"For 0007_12.png, '{_TRACK}' finds 0007."
    try:
        form = re.compile(pattern)
    except re.error as error:
        raise reading.error(f"{key} = '{pattern}' is no regular expression: {error}. {example}") from error

    def found_in(name: str) -> str:
        reading.check()
        found = form.search(name[len(top) :] if "/" in pattern else name.rpartition("/")[2])
        word = found and ("/".join(filter(None, found.groups())) if form.groups else found[0])
        if not word:
            raise reading.error(f"{key} = '{pattern}' finds nothing in the file name {name}. {example}")
        return word

    return Words.of(map(found_in, names))


def _has_tracks(names: list[str], reading: Reading) -> bool:
    """Whether the files of a class fall into several runs. One run a class is just cat_1, cat_2, ..."""
    if not all(re.search(r"[^/]_\d+\.\w+$", name) for name in _stoppable(names, reading)):
        return False
    runs = {name.rpartition("_")[0] for name in _stoppable(names, reading)}
    folders = {run.rpartition("/")[0] for run in runs}
    return 2 * len(folders) < len(runs) <= len(names) / 2
