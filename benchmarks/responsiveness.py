"""How soon the window and the command start, and what an open window costs a run. Each trial is a process."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise

EXAMPLES, TRIALS, TICK_MS = ("pulses", "mnist34-colour"), 3, 20
SHORTER = {"mnist34-colour": 3000}
"""Fewer examples, for the same steps in less time."""
PROGRAMS = {
    "For scale: an empty Qt window, s": "from PySide6.QtWidgets import *; QApplication(); QWidget().show()",
    "For scale: importing torch, s": "import os, torch; os._exit(0)",
    "`asymmetry --help`, s": "from asymmetry.engine.cli import main; main(['--help'])",
}


def measured(device: str) -> dict[str, float]:
    trials: dict[str, list[float]] = {}

    def note(name: str, value: float) -> None:
        trials.setdefault(name, []).append(value)

    for _ in range(TRIALS):
        for name, code in PROGRAMS.items():
            began = time.time()
            _output("-c", code)
            note(name, time.time() - began)
        began = time.time()
        start = json.loads(_output(__file__, "start"))
        note("The start page is drawn, s", start["drawn"] - began)
        note("First live point, if Run is pressed at that moment, s", start["point"] - start["drawn"])
        for example in EXAMPLES:
            alone, shown = (json.loads(_output(__file__, how, example, device)) for how in ("alone", "shown"))
            note(f"`{example}`: first live point, s", shown["point"])
            note(f"`{example}`: time with the window, over that without", shown["seconds"] / alone["seconds"])
            note(f"`{example}`: lateness of the event loop at the 99th percentile, ms", shown["late"])
    return {name: statistics.median(values) for name, values in trials.items()}


def _output(*arguments: str) -> str:
    with tempfile.TemporaryDirectory() as home:
        has_display = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
        settings = {"ASYMMETRY_HOME": home} | ({} if has_display else {"QT_QPA_PLATFORM": "offscreen"})
        command = [sys.executable, *arguments]
        return subprocess.run(
            command,
            env=os.environ | settings | {"PYTHONDONTWRITEBYTECODE": ""},
            capture_output=True,
            text=True,
            check=True,
        ).stdout


def _alone(example: str, device: str) -> dict[str, float]:
    from asymmetry.engine.api import Run, load_experiment
    from asymmetry.engine.runs.sources import dataset_of

    experiment = load_experiment(f"example:{example}")
    data = experiment.data.model_copy(update={"examples": SHORTER.get(example)})
    experiment = experiment.model_copy(update={"data": data})
    dataset, began = dataset_of(experiment), time.perf_counter()
    Run(experiment, dataset=dataset, device=device).finish()
    return {"seconds": time.perf_counter() - began}


def _wait_until(condition: Callable[[], object], tick: Callable[[], None] = lambda: None) -> None:
    from PySide6.QtCore import QEventLoop, Qt, QTimer

    loop, timer = QEventLoop(), QTimer(interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(tick)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()


def _in_window(example: str | None, device: str = "auto") -> dict[str, float]:
    from asymmetry.app.main import opened_window

    _application, window = opened_window(example and f"example:{example}")
    session, ticks = window.session, list[float]()
    _wait_until(window.windowHandle().isExposed)
    window.repaint()
    measures = {"drawn": time.time()}
    if example:
        _wait_until(lambda: not session.opening)
        session.edit({"examples": SHORTER.get(example)}, "data")
        _wait_until(lambda: session.devices and session.checks.value)
    session.device, began = device, time.time()
    window.toolbar.run.trigger()
    record = session.record
    assert record is not None
    _wait_until(lambda: any(fit.points for fit in record.fits.values()))
    measures["point"] = time.time() - began * bool(example)
    if example:
        _wait_until(lambda: not session.running, lambda: ticks.append(time.perf_counter()))
        lateness = [1000 * (later - earlier) - TICK_MS for earlier, later in pairwise(ticks)]
        # One long stall would otherwise count as one tick among thousands.
        due = [
            late - TICK_MS * missed for late in lateness for missed in range(max(0, int(late // TICK_MS)) + 1)
        ]
        measures |= {"seconds": time.time() - began, "late": statistics.quantiles(due, n=100)[-1]}
    session.close()
    session.jobs.wait(30)
    return measures


if __name__ == "__main__":
    how, *rest = sys.argv[1:]
    print(json.dumps(_alone(*rest) if how == "alone" else _in_window(*(rest or [None]))))
