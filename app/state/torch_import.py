"""Imports torch and the engine's training half once, on a thread of its own, after the window is up."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from importlib import import_module
from types import ModuleType

from asymmetry.engine.cancel import CancelToken

_starting = threading.Lock()


@cache
def _importing() -> Future[ModuleType]:
    return ThreadPoolExecutor(1).submit(import_module, "asymmetry.engine.run")


def wait_for_torch(cancel: CancelToken) -> None:
    """Call it on a worker before using torch: two threads that both import it can see it half made."""
    with _starting:
        importing = _importing()
    while not wait([importing], timeout=0.05).done:
        cancel.check()
    importing.result()
