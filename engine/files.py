"""Where the application keeps its files, and how it writes them."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path

from asymmetry.engine.errors import InputError


def home() -> Path:
    """The folder of saved runs and downloads."""
    chosen = os.environ.get("ASYMMETRY_HOME")
    return Path(chosen).absolute() if chosen else user_data_path("asymmetry-lab", appauthor=False)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary file to write. It becomes `path` whole, or `path` stays as it was."""
    temporary = path.parent / f".{path.name[:100]}.{secrets.token_hex(4)}.tmp"
    try:
        temporary.touch(exist_ok=False)
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise InputError(f"{path}: cannot be written ({reason}). Choose another place.") from error
    finally:
        with suppress(OSError):
            temporary.unlink(missing_ok=True)
