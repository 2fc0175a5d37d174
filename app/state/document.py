"""The experiment being edited: its history of edits, and the file it is saved in."""

from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from asymmetry.engine.frontend.experiments import Experiment, validated, write_experiment
from asymmetry.engine.frontend.system import Settings


def with_changes(settings: Settings, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The values of `settings`, changed. None puts a key back to its default."""
    return {key: value for key, value in {**dict(settings), **changes}.items() if value is not None}


def _digest(path: Path | None) -> str:
    """Empty where there is no such file."""
    with suppress(OSError):
        return sha256(path.read_bytes()).hexdigest() if path else ""
    return ""


class Document:
    def __init__(self, experiment: Experiment, path: Path | None = None) -> None:
        self.experiment = self.saved = experiment
        self.path, self.on_disk = path, _digest(path)
        self._past: list[Experiment] = []
        self._future: list[Experiment] = []
        self._typing_in = ""

    @property
    def modified(self) -> bool:
        return self.experiment != self.saved

    @property
    def changed_on_disk(self) -> bool:
        return _digest(self.path) not in (self.on_disk, "")

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def edit(self, changes: Mapping[str, Any], typing_in: str = "") -> None:
        """Raises InputError and changes nothing where that would make no valid experiment.

        Edits that follow one another with the same `typing_in` are undone as one.
        """
        edited = validated(Experiment, with_changes(self.experiment, changes))
        if edited == self.experiment:
            return
        if not typing_in or typing_in != self._typing_in:
            self._past.append(self.experiment)
        self._future.clear()
        self.experiment, self._typing_in = edited, typing_in

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def save(self, path: Path) -> None:
        write_experiment(self.experiment, path)
        self.path, self.saved, self._typing_in = path, self.experiment, ""
        self.on_disk = _digest(path)

    def _step(self, source: list[Experiment], target: list[Experiment]) -> None:
        if source:
            target.append(self.experiment)
            self.experiment, self._typing_in = source.pop(), ""
