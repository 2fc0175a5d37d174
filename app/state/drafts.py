"""Unsaved edits, kept on the disk as they are made, so that they come back after a crash."""

import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from asymmetry.app.state.document import Document
from asymmetry.engine.frontend.experiments import Experiment, experiment_text, parse_experiment
from asymmetry.engine.frontend.system import (
    InputError,
    clear_strays,
    home,
    is_at_work,
    this_process,
    write_whole,
)

SECONDS_BETWEEN_WRITES = 0.5


class _Stored(BaseModel):
    edited: str
    saved: str
    path: Path | None
    on_disk: str


@dataclass(frozen=True)
class Draft:
    file: Path
    document: Document


class Drafts:
    """Each window has a file of its own, named after its process."""

    def __init__(self) -> None:
        self._own = home() / "drafts" / f"{this_process()}.{secrets.token_hex(4)}.json"
        self._written: Experiment | None = None
        self._due = 0.0
        self.orphans = self._left_by_the_dead()
        """The latest first."""

    def follow(self, document: Document) -> None:
        """Raises InputError, once for each edit, where it cannot be written."""
        if not document.modified:
            self.clear()
        elif document.experiment is not self._written and time.monotonic() >= self._due:
            self._written, self._due = document.experiment, time.monotonic() + SECONDS_BETWEEN_WRITES
            edited, saved = map(experiment_text, (document.experiment, document.saved))
            stored = _Stored(edited=edited, saved=saved, path=document.path, on_disk=document.on_disk)
            with suppress(OSError):  # Writing then fails, with a message.
                self._own.parent.mkdir(parents=True, exist_ok=True)
            write_whole(self._own, stored.model_dump_json())

    def clear(self) -> None:
        if self._written is not None:
            self._written = None
            with suppress(OSError):
                self._own.unlink()

    def adopt(self, draft: Draft) -> None:
        self.orphans.remove(draft)
        with suppress(OSError):  # Another window has taken it too. Each then keeps its own.
            draft.file.replace(self._own)
            self._written = draft.document.experiment

    def discard(self, draft: Draft) -> None:
        self.orphans.remove(draft)
        with suppress(OSError):
            draft.file.unlink()

    def _left_by_the_dead(self) -> list[Draft]:
        clear_strays(self._own.parent)
        found = []
        for file in self._own.parent.glob("*.json"):
            with suppress(OSError, ValueError, InputError):
                if not is_at_work(file.name.partition(".")[0]):
                    stored = _Stored.model_validate_json(file.read_bytes())
                    document = Document(parse_experiment(stored.saved), stored.path)
                    document.edit(dict(parse_experiment(stored.edited)))
                    document.on_disk = stored.on_disk
                    found.append((file.stat().st_mtime, Draft(file, document)))
        return [draft for _, draft in sorted(found, key=lambda each: -each[0])]
