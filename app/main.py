"""The `asymmetry-gui` command."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence

SIZE = (1360, 860)
SECONDS_TO_FINISH_FILES = 30


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="asymmetry-gui", description="Open the window of Asymmetry Lab.")
    parser.add_argument(
        "source",
        nargs="?",
        metavar="FILE|example:NAME",
        help="data (a file or a folder), an experiment, a result or an example; by default, example:pendulum",
    )
    source = parser.parse_args(arguments).source
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        parser.exit(2, "There is no display to open the window on. Use `asymmetry run` in a terminal.\n")
    return _show_window(source)


def _show_window(source: str | None) -> int:
    # Imported here, so that --help needs no Qt.
    from PySide6.QtCore import QSize, QTimer
    from PySide6.QtWidgets import QApplication

    from asymmetry.app import messages
    from asymmetry.app.state.jobs import Failure
    from asymmetry.app.state.session import Session
    from asymmetry.app.theme import apply_theme
    from asymmetry.app.window import Window

    application = QApplication(["asymmetry-gui"])
    application.setApplicationName(messages.TITLE)
    apply_theme(application)
    session = Session()
    if source:
        session.open(source)
    window = Window(session)
    window.resize(QSize(*SIZE).boundedTo(window.screen().availableSize()))
    window.show()
    QTimer.singleShot(100, session.find_devices)

    def report(_kind: object, error: BaseException, _traceback: object) -> None:
        failure = Failure.of(error)
        print(failure.details or failure.message, file=sys.stderr)
        if application.activeModalWidget() is None:  # A fault in redrawing comes ten times a second.
            messages.show_failure(window, failure)

    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    status = application.exec()
    session.jobs.wait(SECONDS_TO_FINISH_FILES)
    return status
