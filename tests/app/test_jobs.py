"""What users come for, each from the start page and within its count of clicks."""

import csv

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

from asymmetry.app.answer.closer_look import HeatDialog
from asymmetry.app.forms.boxes import RegionDialog
from asymmetry.app.view import ANSWER, START, USE
from asymmetry.engine.api import Run, read_result, score
from asymmetry.engine.spec.experiment import Experiment

SIDE = 24


@pytest.fixture
def suspects():
    """These runs do look for them."""


def photographs(folder, count, seed, *, tagged=(0, 0), turned=False):
    """Faint upright stripes, fine or coarse. `tagged` is the share of each class that has a yellow tag."""
    rng = np.random.default_rng(seed)
    for name, share in zip(("fine", "coarse"), tagged, strict=True):
        (folder / name).mkdir(parents=True)
        for at in range(count):
            wave = 8 * np.sin(np.arange(SIDE) * (2 if name == "fine" else 0.9) + rng.uniform(0, 6))
            grey = 120 + (wave[:, None] if turned else wave) + rng.normal(0, 16, (SIDE, SIDE))
            pixels = grey[:, :, None] * rng.uniform(0.85, 1.15, 3)
            if at < share * count:
                pixels[1:6, 1:6] = (250, 220, 20)
            image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
            image.save(folder / name / f"{''.join(rng.choice(list('abcdefghijklmnop'), 8))}.png")
    return folder


def open_from_the_start_page(user, path):
    user.dialogs_give(path)
    text = "Open a folder…" if path.is_dir() else "Open a file…"
    user.click(next(each for each in user.window.page.findChildren(QPushButton) if each.text() == text))
    user.settle()


def accuracy(result, folder):
    return score(result, folder).card.overall.value


def test_a_hidden_tag_is_found_and_ignored_and_a_model_exported_in_six_clicks(new_user, tmp_path):
    user = new_user(START)
    user.answers = ["Run without them"]
    open_from_the_start_page(user, photographs(tmp_path / "photos", 50, 0, tagged=(0.92, 0.08)))
    user.run_to_the_end()
    page, heeding = user.answer, user.session.record.result
    tag = page.rows[0]
    assert "shortcut" in page.headline.text() and tag.is_open and tag.said.badge == "Suspect"
    assert tag.said.question.startswith("Will this be there") and len(tag.said.strip.examples) > 2

    user.click(tag.options["Ignore it"])
    user.settle()
    before, after = dict(page.row_named(tag.said.name).said.bars)["Accuracy in the worst group"]
    assert after.share > before.share and "may lean" not in page.headline.text()

    user.turn_to(USE)
    user.dialogs_give(model := tmp_path / "model.onnx")
    user.click(user.use.exports[user.window.toolbar.onnx])
    user.wait_until(lambda: user.session.news.startswith("Exported"))
    assert model.stat().st_size and user.clicks <= 6

    swapped = photographs(tmp_path / "swapped", 20, 1, tagged=(0, 1))
    assert accuracy(user.session.record.result, swapped) > accuracy(heeding, swapped) + 0.2


def test_keeping_a_suspect_answers_its_alarm_for_good_and_fits_nothing(user, tmp_path):
    user.answers = ["Run without them"]
    user.drop(photographs(tmp_path / "photos", 50, 0, tagged=(0.92, 0.08)))
    user.run_to_the_end()
    page, result = user.answer, user.session.record.result
    tag = page.rows[0]
    assert "shortcut" in page.headline.text() and not any(each.isChecked() for each in tag.options.values())

    user.click(tag.options["Keep it"])
    user.wait_until(lambda: read_result(result.path).suspects.found[0].kept)
    tag = page.rows[0]
    assert user.session.record.result is result and tag.said.badge == "Kept" and tag.is_open
    assert tag.options["Keep it"].isChecked() and not page.headline.styleSheet()
    assert "shortcut" not in page.headline.text() and "Decide" not in page.model.advice.text()

    for choice, badge in (("Ignore it", "Ignored"), ("Keep it", "Kept")):
        user.click(page.row_named(tag.said.name).options[choice])
        user.settle()
        assert page.row_named(tag.said.name).said.badge == badge


def test_a_law_s_symmetries_and_predictions_outside_its_range_in_five_clicks(new_user, tmp_path):
    def write(path, rows, low, high, labelled):
        radius, length = np.random.default_rng(rows).uniform(low, high, (2, rows))
        flow = radius**4 / length
        with path.open("w", newline="") as file:
            table = [("radius", "length", "flow"), *zip(radius, length, flow, strict=True)]
            csv.writer(file).writerows(row[: 2 + labelled] for row in table)
        return flow

    write(tmp_path / "pipes.csv", 400, 1, 2, True)
    far = write(tmp_path / "far.csv", 20, 5, 20, False)
    user = new_user(START)
    open_from_the_start_page(user, tmp_path / "pipes.csv")
    user.click(user.data.symmetries.suggest)
    user.wait_until(lambda: not user.session.discovering.busy)
    assert "radius⁴ / length" in user.data.symmetries.law.text
    assert all(each.sentence.text().endswith(".") for each in user.data.symmetries.rows)
    user.run_to_the_end()
    assert user.answer.model.interval.text().endswith("R² is 1.0000.")

    user.click(user.answer.model.use)
    user.dialogs_give(tmp_path / "far.csv")
    user.click(user.use.choose_file)
    user.settle()
    predicted = [float(each) for each in user.column_of(user.use.predict.table, 1)]
    assert predicted == pytest.approx(far, rel=0.05) and user.clicks <= 5
    assert user.use.predict.table.isVisible()

    assert len(user.unfold(user.turn_to(ANSWER).details["card"]).plot.panel.series[0].x) == 400
    line = user.turn_to("Data").symmetries.rows[0]
    user.unfold(line)
    assert line.reason.isVisible()


def test_what_changed_in_the_field_and_a_mended_model_in_four_clicks(new_user, tmp_path):
    settings = {"data": {"path": photographs(tmp_path / "lab", 60, 0)}, "training": {"pretrained": "none"}}
    Run(Experiment.model_validate(settings), out=tmp_path / "result.h5").finish()
    field = photographs(tmp_path / "field", 30, 1, turned=True)
    user = new_user(START)
    open_from_the_start_page(user, tmp_path / "result.h5")
    user.click(user.answer.model.use)
    user.dialogs_give(field)
    user.click(user.use.choose_folder)
    user.settle()
    pane, before = user.use.predict, user.session.scoring.scored.value
    change = pane.changes.rows[0]
    assert "hurt" in pane.heading.text() and change.is_open and change.said.symmetry.kind == "rotate"

    user.click(change.options["Add it and refit"])
    user.settle()
    after = user.session.scoring.scored.value
    assert after.card.overall.value > before.card.overall.value + 0.1 and user.clicks <= 4
    assert "For the model before" in pane.forecast.text() and not user.session.stale


def test_a_region_is_drawn_and_a_prediction_shows_what_it_rests_on(user, tmp_path):
    user.answers = ["Run without them"]
    user.drop(photographs(tmp_path / "photos", 20, 0, tagged=(1, 0)))
    user.run_to_the_end()
    user.turn_to(USE)
    user.drop(min((tmp_path / "photos" / "fine").iterdir()))
    user.click(user.use.predict.views.buttons["predictions"])
    user.click_row(user.use.predict.table, 0)
    heat = user.window.findChild(HeatDialog)
    user.wait_until(lambda: heat.shown)
    example, lit = heat.shown.examples
    left = lit.mean(axis=0) / np.asarray(example, float).mean(axis=0)
    assert left[2:5, 2:5].mean() > 1.5 * left[12:, 12:].mean()
    heat.reject()

    user.click(user.turn_to(ANSWER).draw)
    dialog = user.window.findChild(RegionDialog)
    canvas = dialog.boxes.canvas
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=QPoint(canvas.width() // 2, canvas.height() // 4))
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=QPoint(-5, -5))
    user.click(dialog.ignore)
    user.settle()
    (region,) = user.session.experiment.symmetry
    assert (region.boxes, user.session.record.finished.ignored) == (((0, 0, 0.5, 0.25),), (region.name,))
    assert user.answer.row_named(region.name).is_open


def test_among_many_columns_each_tested_one_has_its_own_row_and_the_open_ones_are_folded(user, tmp_path):
    rng = np.random.default_rng(0)
    shared, own = rng.normal(size=(2, 400))
    columns = {f"copy {at}": shared + rng.normal(0, 0.02, 400) for at in range(6)} | {"own": own}
    label = np.where(shared + own + rng.normal(0, 0.3, 400) > 0, "high", "low")
    pd.DataFrame(columns | {"label": label}).to_csv(tmp_path / "many.csv", index=False)
    kinds = [{"name": name, "kind": "columns", "columns": [name]} for name in columns]
    experiment = Experiment.model_validate({"data": {"path": tmp_path / "many.csv"}, "symmetry": kinds})
    assert Run(experiment, out=tmp_path / "many.h5").finish().suspects.named("own")
    user.drop(tmp_path / "many.h5")
    *needed, folded = (each.said for each in user.answer.rows if each.said.badge != "In use")
    assert [each.badge for each in needed] == ["Depends", "Depends"] and folded.badge == "5 open"
    assert all(each.name in each.title for each in (*needed, *folded.rows))
    assert "own" in user.answer.model.advice.text().partition("It relies on")[2]
