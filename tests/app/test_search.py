"""The Search place: from the start page to a paper's table, and that what it shows is what the file holds."""

import json
from dataclasses import replace

import h5py
import numpy as np
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QApplication, QToolTip

from asymmetry.app.search.hypothesis_table import BAR, reach_of
from asymmetry.engine.report import published
from asymmetry.engine.spec.events import HypothesisScored
from samples import pairs_file

DATASETS = {"NLL": "nll", "COMP": "comp", "Overfit": "comp", "R": "r", "Edge cost": "r", "±": "uncertainty"}
DATASETS |= {"S": "score", "Sum": "score", "Train": "train_accuracy"}
DATASETS |= {"Test": "test_accuracy", "Held-out": "validation_accuracy"}


def stored(table, title):
    if title in ("S", "Sum"):
        return table["nll"][:] + table["comp"][:] + table["r"][:]
    return table[DATASETS[title]][:]


def assert_shows(user, run):
    """Each row's numbers, bar and curves are those of the run's group in the file."""
    pane, classes, curves = user.tab(user.search.scores), run["classes"], run["curves"]
    names = [", ".join(json.loads(each)) or "nothing" for each in classes["edges"]]
    sheet = pane.table.sheet()
    assert len(sheet.rows) == len(names) and any("(chosen" in row[0] for row in sheet.rows)
    for line, (name, *cells) in enumerate(sheet.rows):
        at, shown = (
            names.index(name.partition(" (chosen")[0]),
            dict(zip(sheet.headers[1:], cells, strict=True)),
        )
        for title, text in shown.items():
            number = float(text.replace(",", "").rstrip("%"))
            assert number == pytest.approx(stored(classes, title)[at] * (100 if "%" in text else 1), abs=0.1)
        index, end = pane.table.model().index(line, BAR), 0
        for term, part in pane.table.segments(index).items():
            end += classes[term.field][at]
            assert part.right() == pytest.approx(pane.table.place_of(end, index)) and part.width() >= 0
        user.click_row(pane.table, line)
        own = curves["fit"][:] == classes["fit"][at]
        drawn = [series for plot in pane.curves.plots for series in plot.panel.series]
        assert [each.name for each in drawn] == [title for title in shown if title != "±"]
        for series in drawn:
            assert list(series.x) == curves["step"][own].tolist()
            np.testing.assert_allclose(series.y, stored(curves, series.name)[own])
            assert series.y[-1] == pytest.approx(stored(classes, series.name)[at])


@pytest.fixture
def small_pendulums(monkeypatch):
    table, short = published.TABLES["pendulum"], {"steps": 12}
    parts = tuple(map(replace, table.parts))
    for part in parts:
        updates = {"data": {"examples": 200}, "search": short, "training": short}
        sections = {
            name: getattr(part.experiment, name).model_copy(update=each) for name, each in updates.items()
        }
        vars(part)["experiment"] = part.experiment.model_copy(update=sections)
    monkeypatch.setitem(published.TABLES, "pendulum", replace(table, parts=parts))
    monkeypatch.setattr("asymmetry.engine.examples.pendulum.TEST_EXAMPLES", 200)


def test_three_clicks_from_the_start_page_to_the_pendulum_s_table_in_hdf5(
    new_user, small_pendulums, tmp_path
):
    user = new_user("Start")
    user.click(user.window.page.papers["Table 1: the pendulum"])
    scores = user.search.scores
    user.wait_until(lambda: scores.curves.isVisible() and scores.table.ranked)
    assert user.session.running and scores.table.isVisible() and not user.search.save.isEnabled()
    user.wait_until(lambda: not user.session.running)
    assert user.search.published.isVisible()
    user.dialogs_give(tmp_path / "table.h5")
    user.click(user.search.save)
    user.wait_until(lambda: user.session.news.startswith("Exported"))
    assert user.clicks + 1 == 3  # With Save in the system's file dialog.

    without, damped = (user.sheet(user.search.published, title) for title in ("Without", "With friction"))
    assert [(row[0], row[8]) for row in damped[:2]] == [("energy", "532.8"), ("collision time", "284.8")]
    assert without[0][0] == "energy (true)"
    assert "the paper" in without[0][-1] and "the paper" in damped[2][-1]
    with h5py.File(tmp_path / "table.h5") as file:
        for place, (run, rows) in enumerate(((file, without), (file["study/1"], damped))):
            assert sorted(row[7] for row in rows) == sorted(f"{each:,.1f}" for each in run["classes/score"])
            user.tab(scores)
            user.search.run_choice.activated.emit(place)
            assert_shows(user, run)


def test_the_default_score_agrees_with_its_file_and_is_not_called_the_paper_s(user, tmp_path):
    user.drop(pairs_file(tmp_path, search={}, training={}))
    user.run_to_the_end()
    with h5py.File(user.session.record.result.path) as file:
        assert_shows(user, file)
    pane = user.search.scores
    assert pane.table.sheet().headers[:5] == ["Model heeds", "NLL", "Overfit", "Edge cost", "Sum"]

    def hovered(at):
        view = pane.table.viewport()
        QApplication.sendEvent(view, QHelpEvent(QEvent.Type.ToolTip, at, view.mapToGlobal(at)))
        return QToolTip.text()

    model = pane.table.model()
    widest, part = max(pane.table.segments(model.index(0, BAR)).items(), key=lambda each: each[1].width())
    assert f">{widest.title} " in hovered(part.center().toPoint())
    assert "in place of the paper" in hovered(pane.table.visualRect(model.index(0, BAR + 2)).center())
    QToolTip.hideText()

    user.click(pane.as_published)
    assert user.session.running and user.session.record.experiment.search.score == "published"


@pytest.mark.parametrize(
    ("scores", "reach"), [((4, 30, 2500, 2600), 90), ((4, 2500, 2600), 2600), ((0, 0.2, 3), 3), ((), 1)]
)
def test_hopeless_bars_run_off_the_axis_only_to_tell_contenders_apart(scores, reach):
    scored = [
        HypothesisScored(fit=0, edges=(), examples=1, nll=each, comp=0, r=0, seconds=0) for each in scores
    ]
    assert reach_of(scored) == reach
