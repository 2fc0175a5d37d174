"""The memory allocator of a process that is ours. A library call must leave its host's alone."""

import ctypes
import sys

TRIM_THRESHOLD, TOP_PAD, MMAP_THRESHOLD = -1, -2, -3
MEBIBYTE = 2**20


def keep_freed_memory() -> None:
    """glibc gives each step's arrays back to the system, and then pays a fault for every page of the next."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for setting, mebibytes in ((MMAP_THRESHOLD, 32), (TRIM_THRESHOLD, 256), (TOP_PAD, 64)):
            mallopt(setting, mebibytes * MEBIBYTE)
