"""Names for processes, to tell the files of one that is at work from those that a dead one left."""

import os
import platform
import zlib

import psutil


def this_process() -> str:
    return _name_of(os.getpid())


def is_at_work(owner: str) -> bool | None:
    """None for a process of another computer, or a name that is none of ours."""
    computer, _, rest = owner.partition("-")
    number = rest.partition("-")[0]
    if computer != _computer() or not (number.isascii() and number.isdigit() and len(number) < 10):
        return None
    try:
        return _name_of(int(number)) == owner and psutil.Process(int(number)).status() != psutil.STATUS_ZOMBIE
    except psutil.AccessDenied:
        return True
    except psutil.Error:
        return False


def _computer() -> str:
    return f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"


def _name_of(pid: int) -> str:
    """With its start, since a process's number is used again. On Linux that counts from the boot, whose time
    of day moves when the clock is set."""
    start = psutil.Process(pid).create_time() - (psutil.boot_time() if psutil.LINUX else 0)
    return f"{_computer()}-{pid}-{round(100 * start):x}"
