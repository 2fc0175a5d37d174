"""Imports torch and the engine's training half once, on a thread of its own, after the window is up."""

import gc
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from importlib import import_module

from asymmetry.engine.frontend.system import CancelToken, keep_freed_memory

_starting = threading.Lock()


def _import() -> None:
    keep_freed_memory()
    import_module("asymmetry.engine.frontend.work")
    gc.freeze()  # Otherwise each full collection walks all of torch, and holds up the window.


@cache
def _importing() -> Future[None]:
    return ThreadPoolExecutor(1).submit(_import)


def wait_for_torch(cancel: CancelToken) -> None:
    """Call it on a worker before using torch: two threads that both import it can see it half made."""
    with _starting:
        importing = _importing()
    while not wait([importing], timeout=0.05).done:
        cancel.check()
    importing.result()
