"""The file that a run is told to save to. Whatever result is there already survives."""

import secrets
import warnings
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from asymmetry.engine.core.errors import Caution, InputError
from asymmetry.engine.core.files import home, require_writable, runs_folder, stem_for, unwritable, write_whole
from asymmetry.engine.results.hdf5 import is_result, read_result, result_bytes
from asymmetry.engine.results.result import Result

SECONDS_FOR_THE_LOCK = 30


def unique_stem(name: str, time: datetime) -> str:
    return f"{time:%Y-%m-%d-%H%M%S}-{stem_for(name, 'run')}-{secrets.token_hex(2)}"


def require_replaceable(out: Path) -> None:
    """Found out before the work, not after it."""
    try:
        if out.is_dir():
            raise InputError(f"{out} is a folder. Name a file, such as {out / 'result.h5'}.")
        _holds_a_result(out)
        out.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable(out, error) from error
    require_writable(out)


def deliver(result: Result, out: Path, *, is_resumed: bool = False) -> None:
    """Another result that was in `out` is kept, and a warning says where."""
    content = result_bytes(result, out)
    with ExitStack() as stack:
        with suppress(OSError):  # Two runs may end at once. A home that is read-only must not stop either.
            home().mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(home() / ".saving.lock", SECONDS_FOR_THE_LOCK))
        require_writable(out)
        try:
            is_other = _holds_a_result(out) and not (is_resumed and _is_begun_in(out, result))
            kept = _kept(out) if is_other and out.read_bytes() != content else None
        except OSError as error:
            raise unwritable(out, error) from error
        try:
            write_whole(out, content)
        except InputError:
            if kept:
                kept.unlink()
            raise
    if kept:
        warnings.warn(f"{out} held another result, which is now {kept}.", Caution, stacklevel=3)


def _holds_a_result(out: Path) -> bool:
    """Refuses a file that holds anything else."""
    if not (out.exists() and out.stat().st_size):
        return False
    if not is_result(out):
        raise InputError(
            f"{out} exists and is not a result, so it will not be replaced. Choose another name."
        )
    return True


def _is_begun_in(path: Path, result: Result) -> bool:
    with suppress(InputError):
        earlier = read_result(path)
        return earlier.resumable and _identity(earlier) == _identity(result)
    return False


def _identity(result: Result) -> tuple[object, ...]:
    """Two runs may begin within a second, and a run's data may have moved."""
    settings = result.experiment.model_dump(exclude={"data": {"path", "test"}})
    return result.created, settings, result.started and result.started.fingerprint


def _kept(out: Path) -> Path:
    """A copy in the history or, failing that, beside it."""
    name = f"{unique_stem(out.stem, datetime.fromtimestamp(out.stat().st_mtime))}.h5"
    content = out.read_bytes()
    with suppress(OSError, InputError):
        runs_folder().mkdir(parents=True, exist_ok=True)
        write_whole(runs_folder() / name, content)
        return runs_folder() / name
    write_whole(out.with_name(name), content)
    return out.with_name(name)
