"""The Answer tab: where a run lands, and where its model is switched."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.spec.experiment_file import write_experiment
from samples import pairs_experiment


def stripes(folder, count, seed):
    """Upright or lying stripes, which a quarter turn swaps and a mirror keeps."""
    rng = np.random.default_rng(seed)
    for name in ("upright", "lying"):
        (folder / name).mkdir(parents=True)
        for number in range(count):
            pixels = np.tile(rng.integers(40, 200, 12), (12, 1)) + rng.integers(0, 30, (12, 12))
            image = Image.fromarray((pixels if name == "upright" else pixels.T).astype(np.uint8))
            image.save(folder / name / f"{chr(97 + number % 26)}{chr(97 + number // 26)}.png")
    return folder


@pytest.fixture
def answered(user, tmp_path):
    stripes(tmp_path / "stripes", 40, 0)
    (path := tmp_path / "stripes.toml").write_text(
        'format = 1\n[data]\npath = "stripes"\n[training]\nlearner = "kernels"\npretrained = "none"\n'
        '[[symmetry]]\nname = "turn"\nkind = "rotate"\nsteps = 4\n'
        '[[symmetry]]\nname = "<b>mirror"\nkind = "flip"\n'
    )
    user.drop(path)
    user.run_to_the_end()
    return user


def shares(card):
    return [[float(each.text().rstrip("%")) for each in line] for line in card.accuracies]


def test_a_run_lands_on_its_answer_and_one_click_switches_the_model(answered, tmp_path, monkeypatch):
    user, work = answered, answered.window.work
    tab, first = work.answer_tab, answered.session.record.result
    assert work.tabs.currentWidget() is tab
    assert tab.finding.text() == "The label depends on turn."
    assert '"lying" passes for "upright"' in tab.cards["turn"].sentence.text()
    assert tab.cards["<b>mirror"].ignore.isChecked() and tab.cards["turn"].heed.isChecked()
    (heeding, exposed), (ignoring, unmoved) = shares(tab.cards["turn"])
    assert heeding > 95 and exposed < 45 and ignoring == unmoved < 70
    assert user.column_of(tab.grid, 1) == ["passes for upright", "passes for lying"]
    assert user.column_of(tab.grid, 2) == ["holds", "holds"]

    user.click(tab.cards["turn"].ignore)
    assert not tab.cards["<b>mirror"].heed.isEnabled()
    user.wait_until(lambda: not user.session.switching.busy)
    switched = user.session.record.result
    assert switched.finished.ignored == ("turn", "<b>mirror") and switched.finished.depends == ("turn",)
    assert tab.finding.text() == "The label depends on turn. You chose to ignore turn all the same."
    assert tab.cards["turn"].ignore.isChecked() and not user.session.stale
    assert user.session.experiment.symmetry[0].depends == "no"
    assert read_result(first.path).model == first.model != read_result(switched.path).model

    user.click(tab.cards["turn"].heed)
    assert user.session.record.result is first and user.session.experiment == first.experiment

    new = stripes(tmp_path / "new", 5, 1)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(new))
    user.click(tab.predict_folder)
    user.settle()
    assert work.tabs.currentWidget() is work.predict_tab
    assert work.predict_tab.heading.text() == "new: 10 examples, 100% right"


def test_a_cancelled_switch_keeps_the_model(answered):
    tab, first = answered.window.work.answer_tab, answered.session.record.result
    answered.click(tab.cards["turn"].ignore)
    answered.session.cancel_switch()
    assert answered.session.record.result is first and tab.cards["turn"].heed.isChecked()
    assert tab.cards["turn"].ignore.isEnabled()


def test_a_hedged_model_offers_both_choices_and_its_threshold_moves_by_key(user, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    radius, angle = 2 + 0.5 * y + rng.normal(0, 0.2, 400), 0.05 * (2 * y - 1) + rng.normal(0, 0.03, 400)
    rows = (
        f"{r * np.cos(a)},{r * np.sin(a)},{'yes' if own else 'no'}"
        for r, a, own in zip(radius, angle, y, strict=True)
    )
    (tmp_path / "points.csv").write_text("\n".join(["a,b,class", *rows]))
    turn = {"name": "turn", "kind": "rotate_columns", "columns": ["a", "b"]}
    experiment = pairs_experiment(data={"path": tmp_path / "points.csv", "label": "class"}, symmetry=[turn])
    write_experiment(experiment, tmp_path / "points.toml")
    user.drop(tmp_path / "points.toml")
    user.run_to_the_end()
    tab = user.window.work.answer_tab
    card = tab.cards["turn"]
    assert (
        "only for examples that look changed" in card.sentence.text() and "a guess 50.0%" in tab.beside.text()
    )
    assert [(each.isChecked(), each.isEnabled()) for each in (card.heed, card.ignore)] == [(False, True)] * 2
    QTest.keyClick(tab.threshold, Qt.Key.Key_PageDown)
    assert "from a probability of 40%" in tab.at_threshold.text()
    assert user.session.record.result.started.data.threshold == 0.4
    user.click(tab.cards["turn"].ignore)
    user.wait_until(lambda: user.session.record.result.finished.ignored == ("turn",))
