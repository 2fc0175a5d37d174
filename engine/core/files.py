"""Where the application keeps its files, and how it writes them."""

import errno
import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.owner import is_at_work, this_process

TEMPORARY = re.compile(r"\..*\.([0-9a-f]{8}-\d+-[0-9a-f]+)\.[0-9a-f]{8}\.tmp", re.DOTALL)
A_DAY = 24 * 3600
ANY_WRITER = 0o222
RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4)
REMEDIES = {
    errno.ENOSPC: "The disk is full: free some space, or choose another place.",
    errno.EACCES: "Close any program that has it open, or choose a folder that you may write to.",
}
REMEDIES |= {errno.EDQUOT: REMEDIES[errno.ENOSPC], errno.EBUSY: REMEDIES[errno.EACCES]}


def home() -> Path:
    """The folder of saved runs and downloads."""
    chosen = os.environ.get("ASYMMETRY_HOME")
    return Path(chosen).absolute() if chosen else user_data_path("asymmetry-lab", appauthor=False)


def runs_folder() -> Path:
    return home() / "runs"


def stem_for(name: str, otherwise: str) -> str:
    """A file's name that every system takes."""
    return re.sub(r"[\W_]+", "-", name.lower()).strip("-")[:40] or otherwise


def write_whole(path: Path, content: bytes | str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary file to write. It becomes `path` whole, or `path` stays as it was."""
    with _beside(path) as temporary:
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # A private file stays private.
            shutil.copymode(path, temporary)
        _replace(temporary, path)


def require_writable(path: Path) -> None:
    """Tries once. On Windows, `tempfile` tries an unwritable folder for hours."""
    with _beside(path):
        pass


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    temporary = path.parent / f".{path.name[:50]}.{this_process()}.{secrets.token_hex(4)}.tmp"
    clear_strays(path.parent)
    try:
        _require_unprotected(path)
        temporary.touch(exist_ok=False)
        yield temporary
    except OSError as error:
        raise unwritable(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink(missing_ok=True)


def _require_unprotected(path: Path) -> None:
    """A rename asks only the folder's permission, and the superuser is refused nothing."""
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is a folder or a device, so it will not be replaced. Name a file.")
    if not (path.stat().st_mode & ANY_WRITER and os.access(path, os.W_OK)):
        raise InputError(
            f"{path} is read-only, so it will not be replaced. Choose another name, or make it writable."
        )


def unwritable(path: Path | str, error: OSError) -> InputError:
    reason = os.strerror(error.errno) if error.errno else error
    remedy = REMEDIES.get(error.errno or 0, "Choose another place.")
    return InputError(f"{path}: cannot be written ({reason}). {remedy}")


def clear_strays(folder: Path) -> None:
    """Removes the temporary files that killed processes of ours left."""
    with suppress(OSError):
        for path in folder.glob(".*.tmp"):
            if named := TEMPORARY.fullmatch(path.name):
                with suppress(OSError):
                    at_work = is_at_work(named[1])
                    if at_work is False or (at_work is None and time.time() - path.stat().st_mtime > A_DAY):
                        path.unlink()


def _replace(temporary: Path, path: Path) -> None:
    """Windows refuses while another program has the file open, as a virus scanner does for a moment."""
    for seconds in RETRY_SECONDS:
        with suppress(PermissionError):
            temporary.replace(path)
            return
        time.sleep(seconds)
    temporary.replace(path)
