import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from asymmetry.engine.spec.events import FitStarted


def test_the_slider_moves_the_verdict_without_training(user):
    window, session, tab = user.window, user.session, user.window.work.evidence_tab
    user.pick_from(window.toolbar.examples_button, "Balance scale")
    user.settle()
    user.set_training(steps=30, score="evidence")
    user.click(window.work.train_step.everyday.form.controls["cross_check"].box)
    assert user.run_to_the_end().startswith("The label depends on sides.")
    fits = len(session.record.result.all(FitStarted))

    user.tab(tab)
    assert user.column_of(tab.table, 1)[2] == "depends" and not tab.reset.isEnabled()
    assert float(user.column_of(tab.prices, 1)[2].split()[0]) > 20
    assert user.column_of(tab.cross_check.table, 1) == ["no edge", "no edge", "edge"]
    assert '"left"' in tab.findings[2].words.text() and '"right"' in tab.findings[2].words.text()
    assert {"Recorded as left", "   passes for right"} <= set(user.column_of(tab.findings[2].examples, 0))

    QTest.keyClick(tab.slider, Qt.Key.Key_End)
    assert user.column_of(tab.table, 1)[2] == "does not depend" and tab.tolerance.text() == "10 nats"
    assert "another tolerance" in tab.cautions.text
    assert not session.running and not session.stale and len(session.record.shown.all(FitStarted)) == fits
    user.tab(window.work.search_tab)
    assert window.work.search_tab.verdict.text().startswith("The label depends on none of the symmetries.")
    assert "the run used 0.03" in window.work.search_tab.remarks[None].text()

    user.tab(tab)
    QTest.keyClick(tab.slider, Qt.Key.Key_Left)
    user.click(tab.adopt)
    assert (session.experiment.search.tolerance, session.record.result.experiment.search.tolerance) == (
        7,
        0.03,
    )
    user.click(tab.reset)
    assert user.column_of(tab.table, 1)[2] == "depends"


def test_a_numeric_label_shows_errors(user, tmp_path):
    x = np.random.default_rng(0).uniform(1, 2, (90, 2)).round(3)
    (path := tmp_path / "areas.csv").write_text(
        "w,h,target\n" + "\n".join(f"{w},{h},{w * h:.4f}" for w, h in x)
    )
    window = user.window
    user.drop(path)
    assert user.session.schema.amount is not None
    user.step("Symmetries")
    user.click(window.work.symmetries_step.suggest)
    user.settle()
    user.set_training(score="evidence")
    assert "has an error of" in user.run_to_the_end()
    assert window.work.search_tab.plots.fit.accuracy.plot.getAxis("left").labelText == "RMS error"
    user.tab(window.work.accuracy_tab)
    assert window.work.accuracy_tab.heading.text().startswith("Root mean squared error")
    assert all(float(text) > 0 for text in user.column_of(window.work.accuracy_tab.scores, 1))
