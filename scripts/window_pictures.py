"""Makes the pictures of docs/images/ in the real window: scripts/python scripts/window_pictures.py"""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=IMAGES)
    parser.add_argument("--theme", choices=("light", "dark"), default="light")
    parser.add_argument("--only", choices=("leaves", "pipes", "pendulum", "signs"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(ASYMMETRY_HOME=home, QT_QPA_PLATFORM="offscreen", QT_SCALE_FACTOR="2")
        _take_pictures(Path(home), arguments.out, arguments.theme, arguments.only)


def _take_pictures(home: Path, out: Path, theme: str, only: str | None) -> None:
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QWidget

    from asymmetry.app.audit.window import AuditWindow
    from asymmetry.app.main import opened_window
    from asymmetry.app.state.preferences import prefer
    from asymmetry.app.view import USE

    prefer(scheme=theme)
    _application, window = opened_window("example:leaves")
    window.showNormal()
    window.resize(1280, 720)
    session = window.session
    work = (session.loading, session.checks, session.preview, session.switching, session.discovering)

    def wait(after: Callable[[], object] = lambda: None) -> None:
        after()
        loop, timer = QEventLoop(), QTimer(interval=300)
        timer.timeout.connect(
            lambda: (
                session.opening
                or session.running
                or any(each.busy for each in (*work, session.scoring.scored))
                or loop.quit()
            )
        )
        timer.start()
        loop.exec()
        timer.stop()

    def picture(name: str, shown: QWidget = window) -> None:
        wait()
        shown.grab().save(str(path := out / f"{name}.png"))
        Image.open(path).convert("RGB").save(path, optimize=True)

    def leaves() -> None:
        wait()
        wait(window.runs.run)
        picture("window")
        wait(window.page.rows[0].options["Ignore it"].click)
        picture("ignored")

        (home / "field").mkdir()
        for at, pixels in enumerate(session.loading.dataset.test.x[:120]):
            Image.fromarray(pixels.transpose(1, 2, 0)).filter(ImageFilter.GaussianBlur(2)).save(
                home / "field" / f"{at}.png"
            )
        window.view.turn_to(USE)
        wait(lambda: session.score([home / "field"]))
        picture("field")

    def pipes() -> None:
        rng = np.random.default_rng(0)
        radius, length, pressure, viscosity = rng.uniform(0.9, 2.2, (4, 1000))
        flow = pressure * radius**4 / (viscosity * length) * rng.normal(1, 0.02, 1000)
        columns, header = [radius, length, pressure, viscosity, flow], "radius,length,pressure,viscosity,flow"
        np.savetxt(home / "pipes.csv", np.column_stack(columns), "%.4g", ",", header=header, comments="")
        wait(lambda: session.open(str(home / "pipes.csv")))
        wait(window.runs.discover)
        for row in window.page.symmetries.rows[:1]:
            row.open()
        picture("law")

    def pendulum() -> None:
        wait(lambda: session.open("example:pendulum"))
        wait(lambda: window.runs.reproduce("pendulum"))
        assert session.record
        session.record.pick(0)
        session.changed()
        window.page.tabs.setCurrentWidget(window.page.scores)
        picture("search")

    def signs() -> None:
        wait(lambda: session.open("example:signs"))
        wait(window.runs.run)
        window.audit()
        dialog = window.findChild(AuditWindow)
        wait(dialog.start.click)
        while dialog.view is None:
            wait()
        picture("audit", dialog)

    for each in (leaves, pipes, pendulum, signs):
        if only in (None, each.__name__):
            each()
    session.close()
    session.jobs.wait(30)


if __name__ == "__main__":
    main()
