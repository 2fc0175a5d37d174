"""The model that is handed over is never far worse than the plain one."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from asymmetry.engine.api import (
    CancelToken,
    Context,
    Run,
    export,
    invariance_error,
    load_model,
    probabilities,
    read_result,
    score,
)
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.report.scores import Scoreboard
from asymmetry.engine.results import answer, findings, summary
from asymmetry.engine.results.findings import stand_ins_sentence
from asymmetry.engine.results.models import load_twin
from asymmetry.engine.runs.switch import switched
from asymmetry.engine.search import delivery
from asymmetry.engine.search.changes import Changes
from asymmetry.engine.spec.events import FitStarted, Point
from asymmetry.engine.training.problem import Problem
from samples import IMAGES, SERIES, examples_for, pairs_experiment, swap, table_of

TURN = {"name": "turn", "kind": "rotate_columns", "columns": ["a", "b"]}
KERNELS = {"learner": "kernels"}
"""The quickest, where a search takes many fits."""


def finished_run(dataset, *symmetries, **settings):
    return Run(pairs_experiment(symmetry=symmetries, **settings), dataset=dataset, save=False).finish()


def with_test_half(dataset):
    examples, half = dataset.train, len(dataset.train) // 2
    return replace(
        dataset, train=examples.take(np.arange(half)), test=examples.take(np.arange(half, 2 * half))
    )


def accuracy(model, x, y):
    return (probabilities(model, x).argmax(axis=1) == y).mean()


def pointing(count=900):
    """Points lie near the first axis. Their radius tells most of the label, and the side of the axis
    the rest."""
    rng = np.random.default_rng(0)
    y = np.arange(count) % 2
    radius, angle = 2 + 0.5 * y + rng.normal(0, 0.2, count), 0.05 * (2 * y - 1) + rng.normal(0, 0.02, count)
    return with_test_half(table_of(radius[:, None] * np.c_[np.cos(angle), np.sin(angle)], y))


def turned(x):
    points = (x[:, 0] + 1j * x[:, 1]) * np.exp(1j * np.random.default_rng(1).uniform(0, 2 * np.pi, len(x)))
    return np.c_[points.real, points.imag].astype(np.float32)


@pytest.fixture(scope="module")
def hedged():
    return finished_run(pointing(), TURN)


def test_the_gate_has_curves_of_its_own_accuracy(hedged):
    (gate,) = (each for each in hedged.all(FitStarted) if each.role == "gate")
    points = [each for each in hedged.all(Point) if each.fit == gate.fit]
    _, accuracies = Scoreboard.of(hedged).curves(gate, points)
    assert [each.name for each in accuracies.series] == ["Train", "Held-out"]
    assert points[-1].step == gate.steps and points[-1].held_out > 0.9


def test_a_hedged_model_is_the_plain_one_here_and_the_invariant_one_elsewhere(hedged):
    test, exact = pointing().test, finished_run(pointing(), TURN | {"depends": "no"})
    assert (hedged.finished.hedged, hedged.finished.ignored, exact.finished.ignored) == (
        ("turn",),
        (),
        ("turn",),
    )
    model, plain, invariant = load_model(hedged), load_model(hedged, plain=True), load_model(exact)
    assert (
        accuracy(model, test.x, test.y)
        > accuracy(plain, test.x, test.y) - 0.01
        > 0.05 + exact.finished.accuracy.test
    )
    moved = turned(test.x)
    assert (
        accuracy(model, moved, test.y)
        > accuracy(invariant, moved, test.y) - 0.02
        > 0.1 + accuracy(plain, moved, test.y)
    )
    assert invariance_error(invariant, test.x) < 1e-4 and "clearly worse" in summary.verdict(exact)


def test_a_gate_leans_as_far_as_the_budget_needs_and_the_result_keeps_that(monkeypatch):
    monkeypatch.setattr(delivery, "LEANS", (-50.0, 3.0, 50.0))
    result = finished_run(pointing(), TURN)
    assert result.finished.hedged == ("turn",) and result.model.hedge.lean == 3
    level = result.model.model_copy(update={"hedge": result.model.hedge.model_copy(update={"lean": 0.0})})
    moved = turned(pointing().test.x)
    plain = probabilities(load_model(result, plain=True), moved)
    leaning, upright = (
        np.abs(probabilities(load_model(each), moved) - plain).mean()
        for each in (result, replace(result, model=level))
    )
    assert 0 < leaning < upright


def test_it_says_so(hedged):
    assert "The model ignores turn where an example looks changed" in summary.verdict(hedged)
    assert summary.as_json(hedged)["hedged"] == ["turn"] and not findings.misfits(hedged)
    assert "It ignores turn only for examples that look changed." in answer.recommendation(hedged)
    assert any("ignoring turn exactly would give" in line for line in summary.details(hedged))


def test_it_is_saved_scored_and_exported_like_any_other(tmp_path):
    hedged = finished_run(pointing(), TURN, training=KERNELS)
    assert hedged.finished.hedged == ("turn",)
    export(hedged, tmp_path / "result.h5")
    saved, x = (
        read_result(tmp_path / "result.h5"),
        np.r_[pointing().test.x[:8], turned(pointing().test.x[:8])],
    )
    expected = probabilities(load_model(hedged), x)
    assert probabilities(load_model(saved), x) == pytest.approx(expected)
    assert probabilities(load_twin(saved), x) == pytest.approx(expected, abs=0.3)
    assert score(saved, {"a": x[:, 0], "b": x[:, 1]}).probabilities == pytest.approx(expected, abs=1e-5)
    export(saved, tmp_path / "model.pt2")
    program = torch.export.load(tmp_path / "model.pt2").module()
    assert program(torch.as_tensor(x)).numpy() == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(("heed", "setting"), [(True, "yes"), (False, "no")])
def test_a_switch_ends_the_hedge(hedged, heed, setting):
    result = switched(hedged, "turn", heed=heed, dataset=pointing())
    assert (result.finished.hedged, result.experiment.symmetry[0].depends) == ((), setting)
    assert result.finished.ignored == (() if heed else ("turn",))


@pytest.mark.slow
def test_a_network_is_hedged_too(gpu):
    experiment = pairs_experiment(symmetry=[TURN], training={"steps": 60})
    result = Run(experiment, dataset=pointing(), save=False, device=gpu).finish()
    assert result.finished.hedged == ("turn",) and result.finished.accuracy.test > 0.95
    assert accuracy(load_model(result), turned(pointing().test.x), pointing().test.y) > 0.8


@pytest.mark.parametrize("kind", ["gain", "offset", "scale_columns", "offset_columns", "brightness"])
def test_a_label_that_lies_beyond_the_named_range_is_not_removed(kind):
    y = np.arange(160) % 2
    if kind.endswith("columns"):
        x, settings = np.random.default_rng(0).uniform(1, 1.3, (160, 3)), {"columns": list("abc")}
        dataset = table_of(x * 30.0 ** y[:, None] if kind == "scale_columns" else x + 300 * y[:, None], y)
    else:
        schema, settings = IMAGES if kind == "brightness" else SERIES, {}
        x, level = examples_for(schema, 160).numpy(), y.reshape(-1, *[1] * len(schema.shape))
        x = x + 300 * level if kind == "offset" else x / 30.0**level
        dataset = Dataset(schema, Examples(x.astype(np.float32), y))
    finished = finished_run(with_test_half(dataset), {"kind": kind, **settings}).finished
    assert finished.depends == (kind,) and finished.accuracy.test == 1


def test_of_columns_that_stand_in_for_each_other_enough_are_kept():
    y = np.arange(400) % 2
    x = y[:, None] + np.random.default_rng(0).normal(0, 0.08, (400, 5))
    columns = [{"name": name, "kind": "columns", "columns": [name]} for name in "abcde"]
    result = finished_run(with_test_half(table_of(x, y)), *columns, training=KERNELS)
    assert result.finished.accuracy.test == 1 and len(result.finished.depends) == 1
    assert "The label needs some of a, b, c, d and e, which duplicate each other." in summary.verdict(result)


def test_near_duplicates_that_are_each_unclear_are_named_as_a_group():
    y = np.arange(300) % 2
    x = 2 * y[:, None] + np.random.default_rng(0).normal(0, 0.8, (300, 8))
    columns = [{"name": name, "kind": "columns", "columns": [name]} for name in "abcdefgh"]
    result = finished_run(with_test_half(table_of(x, y)), *columns, training=KERNELS)
    assert result.finished.unclear and result.finished.accuracy.test > 0.97
    (group,) = {stand_ins_sentence(result, each) for each in result.evidence} - {""}
    assert group.startswith("The label needs some of ") and group.count(",") >= 4


def test_two_changes_that_only_occur_together_are_not_both_ignored():
    x = np.random.default_rng(0).uniform(-2, 2, (600, 4))
    x[:, 2:] = np.sort(x[:, 2:], axis=1)
    x[x[:, 0] > x[:, 1], 2:] = x[x[:, 0] > x[:, 1], :1:-1]
    finished = finished_run(
        with_test_half(table_of(x, x[:, 0] > x[:, 1])), swap("a", "b"), swap("c", "d")
    ).finished
    assert len(finished.ignored) < 2 and finished.accuracy.test > finished.baseline_accuracy.test - 0.02 > 0.9


def test_a_run_without_a_symmetry_gives_the_plain_model():
    result = finished_run(pointing(300))
    assert (
        result.finished.accuracy == result.finished.baseline_accuracy and result.finished.accuracy.test > 0.95
    )
    assert summary.verdict(result).startswith("The model ignores nothing, so it is the plain model")


@pytest.mark.parametrize(
    "seed", [0, 1, 2, *(pytest.param(each, marks=pytest.mark.slow) for each in range(3, 10))]
)
def test_on_unshifted_data_no_symmetries_cost_much_accuracy(seed):
    """Columns have any level and spread, and may be sorted. The label follows a few, and the symmetries
    any."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(2400, 6))
    x[:, :2] = np.sort(x[:, :2], axis=1) if rng.random() < 0.5 else x[:, :2]
    y = (
        x @ (rng.normal(size=6) * (rng.random(6) < 0.6)) + x[:, rng.integers(6)] + rng.normal(0, 0.3, 2400)
        > 0
    )
    whole = table_of(x * 10 ** rng.uniform(-1, 1, 6) + rng.normal(0, 5, 6) * (rng.random(6) < 0.5), y)
    symmetries = []
    for kind in rng.choice(
        ["swap", "rotate_columns", "scale_columns", "offset_columns", "columns"], 3, False
    ):
        pair = rng.permutation(list("abcdef"))[:2].tolist()
        symmetries.append(swap(*pair) if kind == "swap" else {"kind": str(kind), "columns": pair})
    dataset = replace(
        whole, train=whole.train.take(np.arange(400)), test=whole.train.take(np.arange(400, 2400))
    )
    finished = finished_run(dataset, *symmetries).finished
    assert finished.accuracy.test > finished.baseline_accuracy.test - 0.02


def test_a_gate_cannot_tell_a_copy_by_its_sharpness_where_only_some_changes_blur():
    x = np.random.default_rng(0).random((60, *IMAGES.shape), np.float32)
    dataset = Dataset(IMAGES, Examples(x, np.arange(60) % 2))
    experiment = pairs_experiment(symmetry=({"kind": "rotate", "steps": "any"}, {"kind": "invert"}))
    problem = Problem.of(experiment, dataset, context := Context(IMAGES), CancelToken())
    changes = [Changes(each, context) for each in problem.hypotheses.symmetries.values()]
    examples, middle = problem.data.pool.examples, (..., *(side // 2 for side in IMAGES.shape[1:]))
    pairs = delivery._recorded_and_changed(problem, examples, changes).x[middle]
    original = examples.x[middle]
    is_sharp, is_only_inverted = (
        torch.isclose(each, original, atol=1e-6).all(dim=1) for each in (pairs[::2], 1 - pairs[1::2])
    )
    assert 0 < is_only_inverted.sum() < 60 and torch.equal(is_sharp, is_only_inverted)
