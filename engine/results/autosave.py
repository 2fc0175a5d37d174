"""Every run saves itself as it goes."""

import math
import re
import secrets
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile

from asymmetry.engine.errors import InputError
from asymmetry.engine.files import home
from asymmetry.engine.results.hdf5 import is_result, write_result
from asymmetry.engine.results.result import Result

SECONDS_BETWEEN_CHECKPOINTS = 3


def runs_folder() -> Path:
    return home() / "runs"


class Autosave:
    """Work in progress goes to the runs folder, so that a failed run never replaces an earlier result."""

    def __init__(self, result: Result, out: Path | None) -> None:
        self._result, self._out = result, out
        name = re.sub(r"[\W_]+", "-", result.experiment.name.lower()).strip("-")[:40] or "run"
        self._own = runs_folder() / f"{datetime.now():%Y-%m-%d-%H%M%S}-{name}-{secrets.token_hex(2)}.h5"
        self._last_checkpoint = -math.inf
        if out is not None:
            _require_writable(out)

    def is_due(self) -> bool:
        """Classes can come faster than they could be saved."""
        return time.monotonic() - self._last_checkpoint >= SECONDS_BETWEEN_CHECKPOINTS

    def checkpoint(self) -> None:
        self._last_checkpoint = time.monotonic()
        with suppress(InputError):  # The run goes on; its last save reports what is wrong.
            self._save_own()

    def finish(self) -> None:
        if self._out is None:
            self._save_own()
            return
        if self._result.model is None:  # Stopped at once: nothing worth replacing a file with.
            self.checkpoint()
            return
        try:
            write_result(self._result, self._out)
        except InputError as error:
            self._save_own()
            raise InputError(f"{error} The result is safe in {self._own}.") from error
        self._result.path = self._out
        with suppress(OSError):
            self._own.unlink()

    def _save_own(self) -> None:
        with suppress(OSError):  # Writing then fails, with a message.
            self._own.parent.mkdir(parents=True, exist_ok=True)
        write_result(self._result, self._own)
        self._result.path = self._own


def _require_writable(out: Path) -> None:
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
        raise InputError(f"{out}: cannot be written ({error.strerror}). Choose another place.") from error
