"""Every run saves itself as it goes."""

import os
import time
from contextlib import suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.files import require_writable, runs_folder
from asymmetry.engine.core.owner import this_process
from asymmetry.engine.results.destination import deliver, require_replaceable, unique_stem
from asymmetry.engine.results.hdf5 import read_summary, write_result
from asymmetry.engine.results.result import Result

__all__ = ["Autosave", "is_in_history", "latest_save_for", "require_replaceable", "runs_folder"]

SECONDS_BETWEEN_CHECKPOINTS = 3
MOST_OF_THE_TIME = 0.02
"""A checkpoint that is slow to make is made less often."""


def is_in_history(path: Path) -> bool:
    return path.resolve().parent == runs_folder().resolve()


def latest_save_for(out: Path) -> Path:
    """The checkpoint of a run that was cut short on its way to `out`, unless `out` itself is newer."""
    saves = {out: out.stat().st_mtime_ns} if os.path.isfile(out) else {}  # noqa: PTH113 (it never raises)
    for path in runs_folder().glob(f"*{_ending_for(out)}"):
        with suppress(InputError, OSError):
            if read_summary(path).status != "finished":
                saves[path] = path.stat().st_mtime_ns
    return max(saves, key=saves.__getitem__, default=out)


def _ending_for(out: Path | None) -> str:
    """A checkpoint's name says where it is bound."""
    if out is None:
        return ".h5"
    return f"-{sha256(os.fsencode(os.path.normcase(os.path.realpath(out)))).hexdigest()[:8]}.h5"


class Autosave:
    """Work in progress goes to the runs folder, so that a failed run never replaces an earlier result."""

    def __init__(self, name: str, out: Path | None, resumed: Path | None = None) -> None:
        """A run that was `resumed` from a file ends up in that file, unless there is an `out`."""
        self._resumed, self._last = resumed, resumed if resumed and is_in_history(resumed) else None
        """`_last` is the run's file in the runs folder, once it has one."""
        self._out = out if self._last else out or resumed
        self._own = runs_folder() / (unique_stem(name, datetime.now()) + (ending := _ending_for(self._out)))
        if self._last and self._last.name.endswith(ending):
            self._own = self._last
        self._due = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
        if self._out is not None:
            require_replaceable(self._out)
        elif self._last:
            require_writable(self._last)

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def checkpoint(self, so_far: Result, *, goes_on: bool = True) -> None:
        began = time.monotonic()
        with suppress(InputError):  # The run goes on; its last save reports what is wrong.
            self._save_own(so_far, this_process() if goes_on else "")
        self._due = began + max(SECONDS_BETWEEN_CHECKPOINTS, (time.monotonic() - began) / MOST_OF_THE_TIME)

    def finish(self, result: Result) -> None:
        if self._out is None:
            self._save_own(result)
            return
        if not any(each.model or each.audit for each in result.runs):  # Stopped at once: nothing to keep.
            self.checkpoint(result, goes_on=False)
            return
        try:
            deliver(result, self._out, is_resumed=self._resumed is not None)
        except InputError as error:
            self._save_own(result)
            raise InputError(f"{error} The result is safe in {self._own}.") from error
        self._moved_to(self._out, result)

    def _save_own(self, result: Result, owner: str = "") -> None:
        with suppress(OSError):  # Writing then fails, with a message.
            self._own.parent.mkdir(parents=True, exist_ok=True)
        write_result(result, self._own, owner)
        self._moved_to(self._own, result)

    def _moved_to(self, path: Path, result: Result) -> None:
        with suppress(OSError, InputError):
            if self._last and not self._last.samefile(path):
                require_writable(self._last)
                self._last.unlink()
        result.path = self._last = path
