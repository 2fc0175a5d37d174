"""Every run saves itself as it goes."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.files import home, stem_for, unwritable
from asymmetry.engine.core.owner import this_process
from asymmetry.engine.results.hdf5 import is_result, write_result
from asymmetry.engine.results.result import Result

SECONDS_BETWEEN_CHECKPOINTS = 3
MOST_OF_THE_TIME = 0.02
"""A checkpoint that is slow to make is made less often."""


def runs_folder() -> Path:
    return home() / "runs"


def is_in_history(path: Path) -> bool:
    return path.resolve().parent == runs_folder().resolve()


class Autosave:
    """Work in progress goes to the runs folder, so that a failed run never replaces an earlier result."""

    def __init__(self, name: str, out: Path | None, resumed: Path | None = None) -> None:
        """A run that was `resumed` from a file ends up in that file, unless there is an `out`."""
        stem = f"{datetime.now():%Y-%m-%d-%H%M%S}-{stem_for(name, 'run')}-{secrets.token_hex(2)}"
        self._own, self._out = runs_folder() / f"{stem}.h5", out
        if resumed and is_in_history(resumed):
            self._own = resumed
        else:
            self._out = out or resumed
        self._due = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
        if self._out is not None:
            require_replaceable(self._out)

    def is_due(self) -> bool:
        return time.monotonic() >= self._due

    def checkpoint(self, so_far: Callable[[], Result], *, goes_on: bool = True) -> None:
        began = time.monotonic()
        with suppress(InputError):  # The run goes on; its last save reports what is wrong.
            self._save_own(so_far(), this_process() if goes_on else "")
        self._due = began + max(SECONDS_BETWEEN_CHECKPOINTS, (time.monotonic() - began) / MOST_OF_THE_TIME)

    def finish(self, result: Result) -> None:
        if self._out is None:
            self._save_own(result)
            return
        if not any(each.model or each.audit for each in result.runs):  # Stopped at once: nothing to keep.
            self.checkpoint(lambda: result, goes_on=False)
            return
        try:
            write_result(result, self._out)
        except InputError as error:
            self._save_own(result)
            raise InputError(f"{error} The result is safe in {self._own}.") from error
        result.path = self._out
        with suppress(OSError):
            if not self._own.samefile(self._out):
                self._own.unlink()

    def _save_own(self, result: Result, owner: str = "") -> None:
        with suppress(OSError):  # Writing then fails, with a message.
            self._own.parent.mkdir(parents=True, exist_ok=True)
        write_result(result, self._own, owner)
        result.path = self._own


def require_replaceable(out: Path) -> None:
    """Found out before the work, not after it."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file, such as {out / 'result.h5'}.")
    if out.exists() and out.stat().st_size and not is_result(out):
        raise InputError(
            f"{out} exists and is not a result, so it will not be replaced. Choose another name."
        )
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise unwritable(out, error) from error
