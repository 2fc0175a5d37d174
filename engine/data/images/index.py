"""Which image file a table's cell means: with or without its folders and ending, or by its number."""

import os
import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from asymmetry.engine.core.phrases import quoted
from asymmetry.engine.data import limits
from asymmetry.engine.data.images.formats import IMAGE_SUFFIXES
from asymmetry.engine.data.parts import part_named, words_in
from asymmetry.engine.data.reading import Reading

Fetch = Callable[[str], bytes]
"""The content of the file with this name."""
_JUNK = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir")
_FOLDER_OF_TABLES = re.compile(
    r"(?i)(\w+[-_ ])?(label|ann(o|otation)?|meta(data)?|csv|split|list|table|(ground.?)?truth|gt|imageset)s?"
)
_UPLOADED = re.compile(r"^[0-9a-f]{8}-")
"""Label Studio puts this before the name of each file."""
_NOT_THE_IMAGE = {"mask", "masks", "segmentation", "segmentations", "thumbnails", "thumbs"}


def is_junk(name: str) -> bool:
    """What operating systems and notebooks leave behind."""
    return (name.startswith(".") and name != ".") or name.lower() in _JUNK


def fetch_file(path: Path) -> bytes:
    limits.check_bytes(path.stat().st_size, "it", "Scale it down", limits.MOST_IMAGE_BYTES)
    return path.read_bytes()


@dataclass
class ImageIndex:
    names: Callable[[], list[str]]
    """Of the images, with "/" between their parts. Asked only where a cell is not the path itself."""
    fetch: Fetch
    exists: Callable[[str], bool]
    table: str
    """Where the table lies among them."""

    @staticmethod
    def near(folder: Path, reading: Reading) -> "ImageIndex":
        """Those under a table's folder or, if that is a folder of tables, beside it."""

        def names() -> list[str]:
            found = list(_images_under(folder, "", reading))
            is_apart = not found and _FOLDER_OF_TABLES.fullmatch(folder.resolve().name)
            return list(_images_under(folder, "../", reading)) if is_apart else found

        def exists(name: str) -> bool:
            return os.path.isfile(folder / name)  # noqa: PTH113 (Path raises for a name that is too long.)

        return ImageIndex(names, lambda name: fetch_file(folder / name), exists, reading.name)

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self.names():
            found[_stem(name)].append(name)
        return found

    def candidates(self, cell: str) -> list[str]:
        """The files that fit best; more than one leaves it open."""
        path = cell.replace("\\", "/").removeprefix("./")
        folder = self.table[: self.table.rfind("/") + 1]
        if path.lower().endswith(IMAGE_SUFFIXES) and self.exists(folder + path):
            return [folder + path]
        path = unquote(path.partition("?")[0]) if "://" in path else path
        *folders, file = _plain(path).split("/")

        def fit(name: str) -> tuple[int, ...]:
            *own_folders, own = _plain(name).split("/")
            shared = takewhile(bool, map(str.__eq__, reversed(folders), reversed(own_folders)))
            return (
                len(list(shared)),
                # train.csv goes with train/, where test/ has files of the same names.
                part_named(name.rpartition("/")[0]) == part_named(self.table),
                name.startswith(folder),
                file in (own, own.rpartition(".")[0]),
                name.endswith(path.rpartition("/")[2]),
                _NOT_THE_IMAGE.isdisjoint(words_in(name)),
            )

        found = self._by_stem.get(_stem(path)) or self._by_stem.get(_UPLOADED.sub("", _stem(path)), [])
        if len(found) == 1 and not folders:
            return found
        fits = {name: fit(name) for name in found if not _is_elsewhere(name, folders)}
        best = max(fits.values(), default=())
        return sorted(name for name, each in fits.items() if each == best)

    def find(self, cell: str, reading: Reading, place: str) -> str | None:
        found = self.candidates(cell)
        if len(found) > 1:
            raise reading.error(
                f"{quoted(cell)} could be {found[0]} or {found[1]}. Write each path from the table's folder.",
                place,
            )
        return found[0] if found else None


def _is_elsewhere(name: str, folders: list[str]) -> bool:
    """A missing train/1.png is not test/1.png."""
    asked, own = part_named("/".join(folders)), part_named(name.rpartition("/")[0])
    return bool(asked and own and asked != own)


def _plain(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def _stem(path: str) -> str:
    """Spreadsheets strip a number's leading zeros, and pandas may add a ".0"."""
    name = _plain(path.rpartition("/")[2])
    stem = name.rpartition(".")[0] if name.endswith(IMAGE_SUFFIXES) else name
    return stem.removesuffix(".0").lstrip("0") if re.fullmatch(r"[0-9]+(\.0)?", stem) else stem


def _images_under(folder: Path, start: str, reading: Reading) -> Iterator[str]:
    """The nearest first, as a table may lie at the top of a whole disk."""
    waiting, files = deque([start]), 0
    for _ in range(limits.MOST_SEARCHED_FOLDERS):
        if not waiting:
            return
        prefix = waiting.popleft()
        with suppress(OSError), os.scandir(folder / prefix) as entries:
            for entry in entries:
                reading.check()
                if is_junk(entry.name):
                    continue
                if entry.is_dir():
                    waiting.extend([f"{prefix}{entry.name}/"] * (prefix.count("/") < limits.DEEPEST_SEARCH))
                elif entry.name.lower().endswith(IMAGE_SUFFIXES):
                    limits.check_count(files := files + 1, limits.MOST_IMAGES, str(folder), "images")
                    yield prefix + entry.name
