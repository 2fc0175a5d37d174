"""The `asymmetry-gui` command."""

import argparse
import ctypes
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from asymmetry.app.window import Window

SIZE, FRAME = (1360, 860), 0.06
"""In pixels, and the share of the screen that is left for the title bar and the borders."""
SECONDS_TO_FINISH_FILES = 30


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="asymmetry-gui", description="Open the window of Asymmetry Lab.")
    parser.add_argument(
        "source",
        nargs="?",
        metavar="FILE|example:NAME",
        help="data (a file or a folder), an experiment, a result or an example",
    )
    source = parser.parse_args(arguments).source
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        parser.exit(2, "There is no display to open the window on. Use `asymmetry run` in a terminal.\n")
    return _show_window(source)


def opened_window(source: str | None) -> "tuple[QApplication, Window]":
    gc.disable()  # Imports leave little garbage, and the window's heartbeat then takes over.
    # Imported here, so that --help needs no Qt.
    from PySide6.QtCore import QSize, QTimer
    from PySide6.QtWidgets import QApplication

    from asymmetry.app import messages
    from asymmetry.app.state.preferences import preferences
    from asymmetry.app.state.session import Session
    from asymmetry.app.theme import apply_theme
    from asymmetry.app.view import DATA, START
    from asymmetry.app.window import Window
    from asymmetry.engine.frontend.system import ensure_streams

    ensure_streams()
    if sys.platform == "win32":  # Otherwise the task bar shows Python's icon.
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID("asymmetry-lab")
    application = QApplication(["asymmetry-gui"])
    application.setApplicationName(messages.TITLE)
    application.setDesktopFileName("asymmetry-lab")
    apply_theme(application, preferences().scheme)
    session = Session()
    if source:
        session.open(source)
    elif orphans := session.drafts.orphans:
        session.restore(orphans[0])
    window = Window(session, DATA if source or session.document.modified else START)
    # The frame's size is not known until the window is shown, so on a small screen the system places it.
    room = window.screen().availableSize()
    window.resize(QSize(*SIZE).boundedTo(room * (1 - FRAME)))
    (window.show if window.size() == QSize(*SIZE) else window.showMaximized)()
    QTimer.singleShot(100, session.find_devices)
    return application, window


def _show_window(source: str | None) -> int:
    from PySide6.QtCore import QTimer

    from asymmetry.app import messages
    from asymmetry.app.state.jobs import Failure
    from asymmetry.engine.frontend.system import cautions_to

    application, window = opened_window(source)

    def report(_kind: object, error: BaseException, _traceback: object) -> None:
        failure = Failure.of(error)
        print(failure.details or failure.message, file=sys.stderr)
        if application.activeModalWidget() is None:  # A fault in redrawing comes ten times a second.
            messages.show_failure(window, failure)

    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    with cautions_to(window.session.caution):
        status = application.exec()
    window.session.jobs.wait(SECONDS_TO_FINISH_FILES)
    return status
