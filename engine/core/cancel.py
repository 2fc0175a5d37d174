"""Stopping long work from another thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Outcome = TypeVar("Outcome")


class Cancelled(Exception):
    """The work was stopped on request."""


class CancelToken:
    """Set by whoever wants the work to stop; checked by the work, several times a second."""

    def __init__(self) -> None:
        self._requested = threading.Event()

    def cancel(self) -> None:
        self._requested.set()

    @property
    def cancelled(self) -> bool:
        return self._requested.is_set()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def calling(self, meanwhile: Callable[[], None]) -> "CancelToken":
        """The same token, whose checks on this thread are also a chance to report."""
        return _Calling(self, meanwhile)

    def wait_for(self, work: Callable[[], Outcome]) -> Outcome:
        """Runs a long library call that cannot be interrupted, and abandons it on Cancel."""
        future: Future[Outcome] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except BaseException as error:  # A panic in a Rust library is no Exception.
                future.set_exception(error if isinstance(error, Exception) else RuntimeError(error))

        worker = threading.Thread(target=run, daemon=True)
        worker.start()
        while worker.is_alive():
            self.check()
            worker.join(0.05)
        return future.result()


class _Calling(CancelToken):
    def __init__(self, token: CancelToken, meanwhile: Callable[[], None]) -> None:
        self._requested, self._check = token._requested, token.check
        self._meanwhile, self._thread = meanwhile, threading.current_thread()

    def check(self) -> None:
        self._check()
        if threading.current_thread() is self._thread:
            self._meanwhile()
