"""The runs that have saved themselves: listed, renamed, annotated, deleted and brought back."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from filelock import FileLock, Timeout

from asymmetry.engine.audit.findings import Audit
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.files import A_DAY, clear_strays, unwritable
from asymmetry.engine.core.owner import is_at_work
from asymmetry.engine.results.autosave import is_in_history, runs_folder
from asymmetry.engine.results.hdf5 import read_result, read_summary, write_result
from asymmetry.engine.results.listing import Summary

DAYS_IN_THE_BIN, SECONDS_FOR_A_LOCK = 30, 10


@dataclass(frozen=True)
class PastRun:
    path: Path
    summary: Summary | None
    """None where the file cannot be read."""
    running: bool = False
    problem: str = ""

    @property
    def name(self) -> str:
        return self.summary.name if self.summary else self.path.name

    @property
    def state(self) -> str:
        if self.summary is None:
            return "unreadable"
        return "running" if self.running else self.summary.status.replace("unfinished", "cut short")

    @property
    def outcome(self) -> str:
        return self.summary.verdict if self.summary else self.problem

    @property
    def resumable(self) -> bool:
        return self.state in ("stopped", "cut short")


def past_runs() -> list[PastRun]:
    """The latest first."""
    clear_strays(runs_folder())
    _empty_old_bin()
    runs = []
    for path in sorted(runs_folder().glob("*.h5"), reverse=True):
        try:
            status = path.stat()
            summary = _summary(path, status.st_mtime_ns, status.st_size, status.st_ino)
            runs.append(PastRun(path, summary, bool(is_at_work(summary.owner))))
        except FileNotFoundError:  # Another window has just deleted it.
            continue
        except (InputError, OSError) as error:
            runs.append(PastRun(path, None, problem=str(error)))
    return runs


def annotate(
    path: Path,
    *,
    title: str | None = None,
    note: str | None = None,
    audit: Audit | None = None,
    kept: str = "",
) -> None:
    """Changes only what is given, so that two windows do not undo each other. `kept` names a suspect."""
    require_at_rest(path)
    try:
        runs_folder().mkdir(parents=True, exist_ok=True)
        with FileLock(runs_folder() / ".editing.lock", SECONDS_FOR_A_LOCK):
            result = read_result(path)
            result.title = result.title if title is None else title.strip()
            result.note = result.note if note is None else note
            result.audit = audit or result.audit
            result.suspects = result.suspects and result.suspects.keeping(kept)
            write_result(result, path)
    except Timeout:
        raise InputError(f"{path}: another window is changing a run. Try again.") from None
    except OSError as error:
        raise unwritable(path, error) from error


def delete(path: Path) -> None:
    """Moves it to the bin, from which `restore` brings it back."""
    if not is_in_history(path) or not path.is_file():
        raise InputError(f"{path} is not among the past runs. `asymmetry history` lists them.")
    require_at_rest(path)
    _move(path, _bin() / path.name)


def restore(name: str) -> None:
    if not (path := _bin() / Path(name).name).is_file():
        raise InputError(
            f"There is no deleted run {name}. They are kept for {DAYS_IN_THE_BIN} days, in {_bin()}."
        )
    _move(path, runs_folder() / path.name)


@lru_cache(maxsize=4096)
def _summary(path: Path, *_version: int) -> Summary:
    return read_summary(path)


def require_at_rest(path: Path) -> None:
    owner = ""
    with suppress(InputError, OSError):
        owner = read_summary(path).owner
    if is_at_work(owner):
        raise InputError(f"{path.name} is still running. Stop it, or wait for its end.")


def _bin() -> Path:
    return runs_folder() / "deleted"


def _move(source: Path, target: Path) -> None:
    try:
        target.parent.mkdir(exist_ok=True)
        os.utime(source)  # The bin counts its days from now.
        source.replace(target)
    except OSError as error:
        raise unwritable(source, error) from error


def _empty_old_bin() -> None:
    for path in _bin().glob("*.h5"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > DAYS_IN_THE_BIN * A_DAY:
                path.unlink()
