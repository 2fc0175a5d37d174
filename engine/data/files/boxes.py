"""YOLO's and Pascal VOC's files of boxes, one for each image, as a list of the classes in each."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from xml.etree import ElementTree

import yaml

from asymmetry.engine.core.text import decode
from asymmetry.engine.data.files.store import Fetch
from asymmetry.engine.data.manifest import Manifest
from asymmetry.engine.data.parts import part_named
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.words import Words, tidy

_LISTS_OF_NAMES = ("classes.txt", "obj.names", "classes.names")


def box_files(images: Sequence[str], others: Sequence[str], fetch: Fetch) -> dict[str, str]:
    """By image, where most of the training images have one."""
    by_key = defaultdict(list)
    for name in others:
        if name.lower().endswith((".txt", ".xml")):
            by_key[_key(name)].append(name)
    found = {image: own[0] for image in images if by_key and len(own := by_key.get(_key(image), [])) == 1}
    first = next((content for name in found.values() if (content := fetch(name).strip())), b"")
    values = first.partition(b"\n")[0].split()
    are_boxes = b"<annotation" in first or (len(values) >= 5 and values[0].isdigit())
    return found if are_boxes and 2 * len(found) > sum(_key(each)[0] != "test" for each in images) else {}


def classes_of_boxes(
    boxes: dict[str, str], others: Sequence[str], fetch: Fetch, reading: Reading
) -> Manifest:
    """With a row for each class in each image."""
    names, rows = _class_names(others, fetch, reading), []
    for image, name in boxes.items():
        reading.check()
        with reading.of_file(name).parsing("a list of boxes"):
            if name.lower().endswith(".xml"):
                objects = ElementTree.fromstring(fetch(name)).findall("object")
                classes = {each.findtext("name", "") for each in objects}
            else:
                codes = (int(line.split()[0]) for line in fetch(name).splitlines() if line.strip())
                classes = {names.get(code, str(code)) for code in codes}
        rows += [(image, tidy(each)) for each in sorted(classes) or [""]]
    images, labels = zip(*rows, strict=True)
    return Manifest.named("file", images).having("label", "boxes", Words.of(labels))


def _key(name: str) -> tuple[str | None, str]:
    path = PurePosixPath(name)
    return part_named(str(path.parent)), path.stem


def _class_names(others: Sequence[str], fetch: Fetch, reading: Reading) -> dict[int, str]:
    for name in others:
        if PurePosixPath(name).name.lower() in _LISTS_OF_NAMES:
            return dict(enumerate(decode(fetch(name)).splitlines()))
        if name.lower().endswith((".yaml", ".yml")):
            with reading.of_file(name).parsing("YAML"):
                match yaml.safe_load(fetch(name)):
                    case {"names": list() as names}:
                        return dict(enumerate(map(str, names)))
                    case {"names": dict() as by_code}:
                        return {int(code): str(each) for code, each in by_code.items()}
    return {}
