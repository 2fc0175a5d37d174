"""Work that reports through a callback, for callers who would rather iterate."""

import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import TypeVar

Item = TypeVar("Item")


class _Abandoned(BaseException):
    """Nobody iterates any longer."""


def stepped(work: Callable[[Callable[[Item], None]], object]) -> Iterator[Item]:
    """The work runs on a thread of its own, but only while the caller waits for the next item."""
    reports: SimpleQueue[tuple[Item] | BaseException | None] = SimpleQueue()
    goes_on: SimpleQueue[bool] = SimpleQueue()

    def report(item: Item) -> None:
        reports.put((item,))
        if not goes_on.get():
            goes_on.put(False)
            raise _Abandoned

    def run() -> None:
        try:
            work(report)
            reports.put(None)
        except BaseException as error:
            reports.put(error)

    (worker := threading.Thread(target=run, daemon=True)).start()
    try:
        while isinstance(news := reports.get(), tuple):
            yield news[0]
            goes_on.put(True)
    finally:
        goes_on.put(False)
        worker.join()
    if news:
        raise news
