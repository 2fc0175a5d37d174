"""One checked download, with progress and Stop."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from threading import Thread

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.files import replacing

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
    url: str,
    target: Path,
    is_genuine: Callable[[Path], bool],
    progress: Callable[[float, str], None],
    cancel: CancelToken,
) -> None:
    """`target` appears only when it is whole and has passed the check."""
    outcome: Future[None] = Future()

    def fetch() -> None:
        import pooch  # Slow to import, and seldom needed.

        watcher = _Watcher(target.name, progress, cancel)
        downloader = pooch.HTTPDownloader(progressbar=watcher, chunk_size=2**16, timeout=PATIENCE_SECONDS)
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as temporary:
            try:
                downloader(url, str(temporary), None)
            except OSError as error:  # The errors of requests are among these.
                raise DownloadFailed(
                    f"{url} did not answer as it should ({type(error).__name__})."
                ) from error
            if not is_genuine(temporary):
                raise DownloadFailed(f"what came from {url} has the wrong checksum.")

    def report() -> None:
        try:
            fetch()
            outcome.set_result(None)
        except OSError as error:
            outcome.set_exception(DownloadFailed(f"{target.parent} cannot be made ({error.strerror})."))
        except Exception as error:
            outcome.set_exception(error)

    # On a thread of its own, so that Stop need not wait for a silent server.
    thread = Thread(target=report, daemon=True)
    thread.start()
    while thread.is_alive():
        cancel.check()
        thread.join(0.05)
    outcome.result()
