"""Images whose paths are listed in a table."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from asymmetry.engine.core.phrases import quoted
from asymmetry.engine.data.images.files import fetch_file, read_images
from asymmetry.engine.data.outline import Role
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.words import Words

_TRIED_PATHS = 20
_TRIED_FOLDERS = 200


def listed_images_exist(paths: Iterable[str], folder: Path) -> bool:
    return bool(_bases(paths, folder))


def read_listed(columns: dict[Role, Words], folder: Path, reading: Reading) -> Batch:
    paths = columns["path"]
    if (paths.codes < 0).any():
        example = (paths.codes < 0).argmax() + 1
        raise reading.error("the image's path is missing. Add it, or remove the row.", f"example {example}")
    names = [_portable(paths.spellings[code]) for code in paths.codes.tolist()]
    bases = _bases(names, folder)
    if len(bases) > 1:  # train.csv goes with train/, where test/ has files of the same names.
        stem = Path(reading.name).stem.lower()
        bases = [base for base in bases if base.name.lower() in stem or stem in base.name.lower()] or bases
    if len(bases) != 1:
        found = (
            f"is in both {bases[0].name} and {bases[1].name}" if bases else f"is not in {folder.resolve()}"
        )
        raise reading.error(f"the image {quoted(names[0])} {found}. Write each path from the table's folder.")
    if bases[0] != folder:
        reading.note(f"Found the images in the folder {quoted(bases[0].name)}.")
    batch, kept = read_images(names, lambda name: fetch_file(bases[0] / name), reading)
    taken = {role: words.take(kept) for role, words in columns.items()}
    batch.labels, batch.groups = taken.get("label"), taken.get("group")
    batch.environments = taken.get("environment")
    return batch


def _portable(path: str) -> str:
    return path.replace("\\", "/")


def _bases(paths: Iterable[str], folder: Path) -> list[Path]:
    """Where the paths start from: the table's folder, or else folders in it."""
    tried = [_portable(path) for path in islice(paths, _TRIED_PATHS)]

    def holds_some(base: Path) -> bool:
        try:
            return any((base / path).is_file() for path in tried)
        except OSError:
            return False

    if holds_some(folder):
        return [folder]
    children = islice((child for child in folder.iterdir() if child.is_dir()), _TRIED_FOLDERS)
    return sorted(filter(holds_some, children))
