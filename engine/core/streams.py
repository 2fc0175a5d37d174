"""The standard streams of a process that is ours."""

import os
import sys


def ensure_streams() -> None:
    """Without a console, as under Windows' pythonw, they are None, and a library's progress bar fails."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
