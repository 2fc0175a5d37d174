"""One checked download, with progress and Stop."""

from collections.abc import Callable
from pathlib import Path

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.files import require_writable

PATIENCE_SECONDS = 15


class DownloadFailed(Exception):
    """Its message is a sentence."""


class _Watcher:
    """What pooch expects of a progress bar."""

    def __init__(self, name: str, progress: Callable[[float, str], None], cancel: CancelToken) -> None:
        self._text, self._progress, self._cancel = f"Downloading {name}", progress, cancel
        self.total = self._received = 0

    def update(self, size: int) -> None:
        self._cancel.check()
        self._received += size
        self._progress(min(1.0, self._received / self.total) if self.total else 0.0, self._text)

    def reset(self) -> None:
        self._received = 0

    def close(self) -> None:
        self._progress(1.0, self._text)


def download(
    url: str, target: Path, md5: str, progress: Callable[[float, str], None], cancel: CancelToken
) -> None:
    """`target` appears only when it is whole and has this checksum."""
    import pooch  # Slow to import, and seldom needed.

    watcher = _Watcher(target.name, progress, cancel)
    downloader = pooch.HTTPDownloader(progressbar=watcher, chunk_size=2**16, timeout=PATIENCE_SECONDS)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        require_writable(target)
        cancel.wait_for(
            lambda: pooch.retrieve(url, f"md5:{md5}", target.name, target.parent, downloader=downloader)
        )
    except InputError as error:
        raise DownloadFailed(str(error)) from error
    except ValueError as error:
        raise DownloadFailed(f"what came from {url} has the wrong checksum.") from error
    except OSError as error:  # The errors of requests are among these.
        reason = error.strerror or type(error).__name__
        raise DownloadFailed(f"{url} could not be saved in {target.parent} ({reason}).") from error
