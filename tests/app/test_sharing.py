"""The window's choices of what an export tells about the data."""

from PySide6.QtCore import QPoint

from asymmetry.engine.api import read_result
from samples import pairs_file


def test_the_examples_can_be_left_out_of_an_export(user, tmp_path):
    user.drop(pairs_file(tmp_path))
    user.run_to_the_end()

    def exported(name):
        user.dialogs_give(path := tmp_path / name)
        user.press("export")
        user.wait_until(path.exists)
        return read_result(path)

    assert exported("whole.h5").exhibits
    choices = next(
        each.menu() for each in user.window.toolbar.exports.actions() if each.text() == "What is shared"
    )
    choices.popup(QPoint(50, 50))
    assert [each.isChecked() for each in choices.actions()] == [True, False]
    user.pick(choices, "Include the few examples that are shown")
    bare = exported("bare.h5")
    assert not bare.exhibits and bare.mistaken is None and bare.model
