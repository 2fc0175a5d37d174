"""The script, and the safety of the data, in the window's exports."""

from pathlib import Path

from PySide6.QtWidgets import QMenu

from asymmetry.app.widgets.table import Table
from asymmetry.engine.report import script

RESULT = Path(__file__).parents[1] / "engine" / "results" / "format4" / "images.h5"


def test_the_script_is_written_with_its_model(user, tmp_path, monkeypatch):
    monkeypatch.setattr(
        script, "_model", lambda *_: (".onnx", b"a model")
    )  # The engine's tests run a real one.
    user.drop(RESULT)
    user.dialogs_give(tmp_path / "label")
    user.window.exporting.result(".py")
    user.wait_until(lambda: "Exported the script to label.py" in user.window.status.activity.text())
    assert "'label.model.onnx'" in (tmp_path / "label.py").read_text("utf-8")
    assert (tmp_path / "label.model.onnx").read_bytes() == b"a model"


def test_a_table_is_not_saved_over_the_data(user, table_file):
    before = table_file.read_bytes()
    user.drop(table_file)
    user.dialogs_give(table_file)
    user.window.exporting.offer(user.window.findChild(Table), menu := QMenu(user.window))
    next(each for each in menu.actions() if "CSV" in each.text()).trigger()
    assert "is an input" in user.message()[0] and table_file.read_bytes() == before
