"""The files in a folder."""

from collections.abc import Iterator
from pathlib import Path

CLUTTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir")


def files_at(path: Path, endings: tuple[str, ...]) -> dict[str, Path]:
    """By name and in order: those under a folder, or the file itself."""
    top, found = (path, files_in(path, {path.resolve()})) if path.is_dir() else (path.parent, [path])
    named = {file.relative_to(top).as_posix(): file for file in found if file.name.lower().endswith(endings)}
    return dict(sorted(named.items()))


def files_in(folder: Path, above: set[Path]) -> Iterator[Path]:
    for entry in folder.iterdir():
        if entry.name.startswith(".") or entry.name.lower() in CLUTTER:
            continue
        if not entry.is_dir():
            yield entry
        elif entry.resolve() not in above:  # A link may lead back up.
            yield from files_in(entry, above | {entry.resolve()})
