"""Where a folder or zip keeps its training and test images, and whether their folders are classes."""

import re
from collections.abc import Sequence

from asymmetry.engine.core.phrases import quoted
from asymmetry.engine.data.images.masks import masks_among
from asymmetry.engine.data.parts import part_named, words_in
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.words import match, tidy

_PARTS = {
    part: re.compile(rf"(.*[\W_])?({words})([\W_]?(set|data|images))?", re.IGNORECASE)
    for part, words in (
        ("train", "train|training"),
        ("test", "test|testing"),
        ("validation", "val|valid|validation|dev"),
    )
}
_CONTAINERS = {"image", "images", "img", "imgs", "jpeg", "jpg", "png", "photos", "pictures", "data"}
_CONTAINERS |= {"part", "batch", "fold", "masks"}
FIRST_WORD = r"^([^\d.]*[^\W\d_])"


def first_folder(name: str, top: str) -> str:
    folder, slash, _ = name[len(top) :].partition("/")
    return folder if slash else ""


class FolderLayout:
    """Folders are paths from the top that end in "/"."""

    def __init__(self, names: list[str]) -> None:
        masks = masks_among(names)
        self.names, self.masks = sorted(set(names) - masks), sorted(masks)
        self._places = {name[: name.rfind("/") + 1] for name in self.names}
        self.train = ""
        """The folder of the training images or their classes, past any wrapping."""
        self.parts: dict[str, str] = {}
        """Where the images are split by their folders: train, and those beside it."""
        self._flat_parts: dict[str, str] = {}
        while True:
            top, folders = self.train, self.folders_in(self.train)
            named = {
                next(
                    (part for part, form in _PARTS.items() if form.fullmatch(folder)), folder
                ): f"{top}{folder}/"
                for folder in reversed(folders)
            }
            # CIFAR-100 has a class "train", but that has no folders in it, and others beside it.
            if len(folders) > 1 and "train" in named and self.folders_in(named["train"]):
                self.train, self.parts = named["train"], named
                return
            if len(folders) != 1 or not self.folders_in(f"{top}{folders[0]}/"):
                self._flat_parts = named if named.keys() <= _PARTS.keys() and "train" in named else {}
                return
            self.train += f"{folders[0]}/"

    def split_flat_parts(self) -> None:
        """Once the labels are known not to be the folders, a train/ without class folders is a part too."""
        if not self.parts and len(self._flat_parts) > 1:
            self.train, self.parts = self._flat_parts["train"], self._flat_parts

    def pattern_of_classes(self) -> str:
        """Where train/ and test/ have no class folders, but names such as cat.1.jpg. Empty otherwise."""
        if self.parts or len(self._flat_parts) < 2:
            return ""
        names = (name for name in self.names if name.startswith(self._flat_parts["train"]))
        words = [(found := re.match(FIRST_WORD, name.rpartition("/")[2])) and found[1] for name in names]
        return FIRST_WORD if all(words) and 2 <= len(set(words)) <= len(words) / 2 else ""

    def folders_in(self, top: str) -> list[str]:
        return sorted({first_folder(place, top) for place in self._places if place.startswith(top)} - {""})

    def has_classes(self, top: str) -> bool:
        """Folders such as images/, part_2/ and test/ are none."""
        folders = self.folders_in(top)
        are_none = all(part_named(each) or _CONTAINERS.intersection(words_in(each)) for each in folders)
        return len(folders) > 1 and not are_none

    def shows(self, top: str, classes: Sequence[str]) -> bool:
        """Whether some folder under `top` is named after one of the classes."""
        inside = (place[len(top) :].split("/") for place in self._places if place.startswith(top))
        return bool(match({tidy(folder) for folders in inside for folder in folders}, classes))

    def note_unused(self, held: str | None, reading: Reading) -> None:
        for part, top in self.parts.items():
            if top not in (self.train, held):
                is_wanted = part == "test" or (part == "validation" and not held)
                why = ", as neither class folders nor a table give its labels" * is_wanted
                reading.note(f"Did not use the folder {quoted(top.split('/')[-2])}{why}.")
