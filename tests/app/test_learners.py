"""Default runs, in which a race chooses the learner: their early scores, their outcome, and their effort."""

import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from asymmetry.app.state.record import RunRecord
from asymmetry.engine.api import Run, load_experiment, read_result
from asymmetry.engine.results.phrases import percent
from asymmetry.engine.spec.events import FitStarted, HypothesisScored, Point, Progress, Provisional, Raced
from samples import pairs_file


@pytest.fixture
def hold(monkeypatch):
    """Holds the run after each event that fits the next of some conditions, until it is let go."""
    iterate, gate = Run.__iter__, threading.Semaphore(0)

    class Hold:
        def after(self, *conditions):
            waiting = list(conditions)

            def held(run):
                seen = []
                for event in iterate(run):
                    seen.append(event)
                    yield event
                    if waiting and waiting[0](seen):
                        waiting.pop(0)
                        yield Progress(text=f"Held {len(conditions) - len(waiting)}")
                        gate.acquire(timeout=60)

            monkeypatch.setattr(Run, "__iter__", held)

        def wait(self, user, time=1):
            user.wait_until(lambda: user.window.status.activity.text() == f"Held {time}")

        def let_go(self):
            gate.release()

    yield Hold()
    gate.release(10)


def early_scores(count):
    return lambda seen: sum(isinstance(each, Provisional) for each in seen) == count


def in_italics(table):
    fonts = (
        table.model().index(row, 2).data(Qt.ItemDataRole.FontRole) for row in range(table.model().rowCount())
    )
    return [bool(font and font.italic()) for font in fonts]


def drawn(pair):
    curves = pair.scores.curves | pair.accuracy.curves
    return {name: curves[name].getData()[1] for name in ("NLL", "COMP", "R", "Train", "Test")}


def has_points(pair, count):
    return all(y is not None and np.isfinite(y).sum() == count for y in drawn(pair).values())


@pytest.fixture
def waves(user, tmp_path):
    """Enough series for a blend to take two rounds."""
    rng, lines = np.random.default_rng(0), ["@classLabel true slow fast", "@data"]
    for name, speed in [("slow", 0.5), ("fast", 0.8)] * 100:
        wave = np.sin(speed * np.arange(16) + rng.uniform(0, 6)) + rng.normal(0, 0.4, 16)
        lines.append(",".join(f"{value:.3f}" for value in wave) + f":{name}")
    (tmp_path / "waves.ts").write_text("\n".join(lines))
    user.drop(tmp_path / "waves.ts")
    user.add("Negate")
    user.settle()
    return user


@pytest.fixture
def pairs(user, tmp_path):
    user.drop(pairs_file(tmp_path, search={}, training={}))
    assert not user.session.experiment.asks_for_network
    return user


def test_a_blend_shows_every_hypothesis_early_and_then_sharpens(waves, hold):
    user, work, tab = waves, waves.window.work, waves.window.work.search_tab
    hold.after(early_scores(2))
    user.press("run")
    hold.wait(user)
    user.wait_until(lambda: has_points(tab.plots.search, 2) and has_points(tab.plots.fit, 1))
    early = user.column_of(tab.table, 3)
    assert user.column_of(tab.table, 1) == ["negate", "nothing"] and in_italics(tab.table) == [True, True]
    assert tab.plots.early.isVisible() and tab.remarks[None].text().startswith("By early estimates")
    assert tab.plots.fit_choice.shown.started.edges == user.session.record.leading_hypothesis.edges
    user.tab(work.hypotheses_tab)
    assert [type(each.scored) for each in work.hypotheses_tab.lattice.shown.nodes] == [Provisional] * 2

    hold.let_go()
    user.wait_until(lambda: not user.session.running)
    assert [type(each.scored) for each in work.hypotheses_tab.lattice.shown.nodes] == [HypothesisScored] * 2
    assert len(drawn(work.hypotheses_tab.curves)["NLL"]) > 1
    user.tab(tab)
    assert in_italics(tab.table) == [False, False] and user.column_of(tab.table, 3) != early
    assert not tab.plots.early.isVisible() and "cross-validation" in tab.verdict.text()
    accuracy = tab.plots.fit.accuracy
    assert accuracy.plot.getAxis("bottom").labelText == "examples seen"
    assert accuracy.curves["Test"].getData()[0][-1] == 200 and accuracy.curves["Test"].opts["symbol"]

    rows, record = tab.table.sheet().rows, user.session.record
    user.tab(work.accuracy_tab)
    assert work.accuracy_tab.scores.sheet().rows[1][:2] == [
        "Cross-validation",
        percent(record.finished.accuracy.validation),
    ]
    assert (
        "convolution kernels" in work.accuracy_tab.learner.text() and not work.accuracy_tab.race.isVisible()
    )
    user.answers = ["Discard"]
    user.drop(record.result.path)
    assert user.session.record is not record and tab.table.sheet().rows == rows


def test_stop_keeps_no_early_score_and_the_run_resumes(waves, hold):
    user, tab = waves, waves.window.work.search_tab
    hold.after(early_scores(2))
    user.press("run")
    hold.wait(user)
    user.click_row(tab.table, 1)
    user.press("stop")
    hold.let_go()
    user.wait_until(lambda: not user.session.running)
    assert tab.verdict.text() == "Stopped before any hypothesis was scored."
    assert not user.column_of(tab.table, 0) and not tab.plots.search.scores.figure().panels
    assert read_result(user.session.record.result.path).status == "stopped"

    hold.after()
    user.click(user.window.work.banners.resume.button)
    user.wait_until(lambda: not user.session.running)
    assert user.session.record.result.status == "finished" and in_italics(tab.table) == [False, False]


def test_scores_show_during_the_race_and_its_table_afterwards(pairs, hold):
    user, work, tab = pairs, pairs.window.work, pairs.window.work.search_tab
    hold.after(early_scores(4))
    user.press("run")
    hold.wait(user)
    user.wait_until(lambda: has_points(tab.plots.search, 4) and has_points(tab.plots.fit, 1))
    assert not user.session.record.fits
    user.click_row(tab.table, user.column_of(tab.table, 1).index("nothing"))

    hold.let_go()
    user.wait_until(lambda: not user.session.running)
    (picked,) = tab.table.selectionModel().selectedRows(1)
    assert picked.data() == "nothing" and not any(in_italics(tab.table))
    assert tab.plots.fit_choice.itemText(1) == "A small network, on trial"
    user.tab(work.accuracy_tab)
    raced, rows = user.session.record.result.all(Raced), work.accuracy_tab.race.sheet().rows
    assert work.accuracy_tab.race.isVisible() and len(rows) == 2
    assert [(row[0].endswith("(chosen)"), row[2]) for row in rows] == [
        (each.chosen, percent(each.metric)) for each in raced
    ]


def test_an_orbit_network_shows_every_hypothesis_while_it_trains(user, tmp_path, hold):
    user.drop(pairs_file(tmp_path, search={"steps": 100}))
    tab = user.window.work.search_tab
    hold.after(early_scores(4), early_scores(8))
    user.press("run")
    hold.wait(user)
    user.wait_until(lambda: has_points(tab.plots.search, 4))
    first, fit = drawn(tab.plots.search)["NLL"], user.session.record.fit_of("orbit")
    assert fit.points[-1].step <= fit.started.steps / 10 and in_italics(tab.table) == [True] * 4
    hold.let_go()
    hold.wait(user, 2)
    user.wait_until(lambda: not np.array_equal(drawn(tab.plots.search)["NLL"], first))
    assert in_italics(tab.table) == [True] * 4
    hold.let_go()
    user.wait_until(lambda: not user.session.running)
    assert tab.plots.fit_choice.findText("The final model, on all the examples") > 0
    assert tab.plots.fit.accuracy.plot.getAxis("bottom").labelText == "training step"


def test_early_scores_share_a_scale_yield_to_final_ones_and_are_no_events_of_the_result(tmp_path):
    result = Run(load_experiment(pairs_file(tmp_path)), save=False).finish()
    record, terms = RunRecord(result.experiment), {"fit": -1, "comp": 2, "r": 1, "seconds": 0}
    record.add(result.events[0])
    record.add(Provisional(edges=("ab",), examples=10, nll=3, **terms))
    record.add(Provisional(edges=(), examples=10, nll=9, **terms))
    record.add(Provisional(edges=(), examples=100, nll=70, **terms))
    assert [(each.edges, each.score) for each in record.hypotheses] == [(("ab",), 60), ((), 73)]
    record.end(result)
    assert record.hypotheses == result.all(HypothesisScored)
    assert [fit.started for fit in record.fits.values()] == result.all(FitStarted)


def test_a_fit_that_is_a_round_ahead_does_not_lead_for_that(tmp_path):
    record, hypotheses = RunRecord(load_experiment(pairs_file(tmp_path))), [("ab",), ()]
    for fit, edges in enumerate(hypotheses):
        record.add(FitStarted(fit=fit, role="class", edges=edges, steps=200, counts_examples=True))
    leaders = []
    for fit, step, nll in [(0, 50, 90), (1, 50, 80), (0, 200, 20), (1, 200, 30)]:
        terms = {"fit": fit, "nll": nll, "comp": 0, "r": 0}
        record.add(Point(step=step, **terms))
        record.add(Provisional(edges=hypotheses[fit], examples=200, seconds=0, **terms))
        leaders.append(record.telling_fit.started.fit)
    assert leaders == [0, 1, 1, 0]


def test_the_headline_says_when_the_model_is_clearly_worse_than_the_plain_one(pairs):
    pairs.step("Label depends on")
    for choice in pairs.window.work.depends_step.choices:
        pairs.click(choice["no"])
    assert "clearly worse than the plain model" in pairs.run_to_the_end()


def test_quick_and_thorough_each_have_a_time_that_follows_the_symmetries(waves):
    user, step, header = waves, waves.window.work.train_step, waves.window.work.steps.headers["Train"]
    user.step("Train")
    choice = step.effort
    before = {effort: each.text() for effort, each in choice.times.items()}
    assert choice.buttons["quick"].isChecked() and all(each.endswith(" seconds") for each in before.values())
    assert int(before["quick"].split()[1]) < int(before["thorough"].split()[1])
    assert not step.training.form.controls["learner"].isVisible()

    for _ in range(2):
        QTest.keyClick(choice.buttons["thorough"], Qt.Key.Key_Space)
        assert [each.isChecked() for each in choice.buttons.values()] == [False, True]
    assert user.session.experiment.training.effort == "thorough"
    assert before["thorough"] in header.accessibleDescription()
    user.press("undo")
    assert choice.buttons["quick"].isChecked()

    for kind in ("Time shift", "Time reverse", "Gain"):
        user.add(kind)
    user.settle()
    assert int(choice.times["quick"].text().split()[1]) > int(before["quick"].split()[1])
    user.set_training()
    assert choice.times["quick"].text() == choice.times["thorough"].text() and "same" in choice.remark.text()


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.2, "1 second"), (11, "10 seconds"), (55, "1 minute"), (130, "2 minutes"), (11_000, "3 hours")],
)
def test_a_time_is_a_round_number(seconds, text):
    assert roughly(seconds) == f"about {text}"


def test_images_are_read_smaller_for_a_network_and_that_is_no_change_of_the_data(user, image_folder):
    for path in image_folder.rglob("*.png"):
        with Image.open(path) as small:
            large = small.resize((80, 80))
        large.save(path)
    user.drop(image_folder)
    user.add("Flip")
    user.settle()
    assert user.session.schema.shape == (3, 80, 80)
    user.set_training(steps=2)
    user.settle()
    assert user.session.schema.shape == (3, 64, 64)
    user.run_to_the_end()
    while user.session.experiment.asks_for_network:
        user.press("undo")
    user.settle()
    assert user.session.schema.shape == (3, 80, 80) and not user.window.work.banners.changed.isVisible()


def test_a_table_is_not_read_again_for_a_network(pairs):
    dataset = pairs.session.loading.dataset
    pairs.set_training()
    assert pairs.session.loading.dataset is dataset
