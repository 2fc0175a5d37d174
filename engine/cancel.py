"""Stopping long work from another thread."""

import threading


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
