"""Whole runs on numeric labels: laws, prediction intervals and planted dependences."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import torch

from asymmetry.engine import api
from asymmetry.engine.report.program import torch_program
from asymmetry.engine.results import summary
from asymmetry.engine.runs.fitting import prepared
from asymmetry.engine.runs.sensitivity import sensitivity
from asymmetry.engine.runs.stress_test import StressTest
from asymmetry.engine.runs.verdicts import verdicts_of
from asymmetry.engine.spec.events import Point
from asymmetry.engine.stats.conformal import IntervalRule, crossed_bounds
from samples import swap

RADIUS = {"name": "radius", "kind": "scaling", "columns": ["r"], "label_exponent": 4}
PRESSURES = {"name": "pressures", "kind": "scaling", "columns": ["p", "q"], "label_exponent": 1}
LEVEL = {"name": "level", "kind": "joint_shift", "columns": ["p", "q"]}
DIRECTION = swap("p", "q", label_sign=-1)


def pipes(rows, seed=0, farthest=1):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.uniform([1, 3, 0, 0], [2, 5, 2, 1], (rows, 4)), columns=list("rpqs"))
    x["r"] *= farthest ** rng.uniform(-1, 1, rows)
    if farthest > 1:
        x["p"], x["q"] = 10 * x.q + 100, 10 * x.p + 100
    return x, (x.r**4 * (x.p - x.q) / (1 + x.s)).to_numpy() * (1 + 0.02 * rng.normal(size=rows))


@pytest.fixture(scope="module")
def law(tmp_path_factory):
    x, y = pipes(200)
    experiment, dataset = prepared(x, {"label": y}, [RADIUS, PRESSURES, LEVEL, DIRECTION], {})
    out = tmp_path_factory.mktemp("law") / "law.h5"
    api.Run(experiment, dataset=dataset, out=out, device="cpu").finish()
    return api.read_result(out), dataset


def test_a_law_is_confirmed_and_predicts_far_outside_its_data(law):
    result, _ = law
    assert result.finished.ignored == result.experiment.names
    assert max(result.finished.invariance_error.values()) < 1e-3
    x, y = pipes(500, seed=1, farthest=300)
    predicted = api.predict(result, x)
    assert np.quantile(np.abs(predicted.labels / y - 1), 0.9) < 0.05
    assert 0.84 < np.mean((predicted.bounds[:, 0] <= y) & (y <= predicted.bounds[:, 1])) < 0.96


def test_a_model_whose_label_moves_has_a_learning_curve(law):
    result, _ = law
    points = [each for each in result.all(Point) if each.fit == result.finished.fits[0]]
    assert len(points) > 2 and points[-1].held_out == pytest.approx(result.finished.error.validation)


def test_its_result_says_how_well_it_fits(law):
    result, dataset = law
    outcome = json.loads(json.dumps(summary.as_json(result)))
    assert outcome["r_squared"] > 0.99 and 0.8 < outcome["coverage"] < 0.97
    assert outcome["guess"] == pytest.approx(dataset.train.values.std(), rel=1e-3) == outcome["guess_error"]
    assert "is proportional to r to the power 4" in outcome["verdict"]
    assert np.corrcoef(np.transpose(result.card.plotted))[0, 1] > 0.99
    assert all(
        each.model < each.baseline / 5 for each in result.finished.simulated if each.symmetry != "level"
    )


def test_the_stress_test_moves_the_labels_too(law):
    stress = StressTest(law[0])
    curve = stress.curve(stress.held_out(law[1]), "radius")
    errors = np.array(next(iter(curve.metrics.values()))) / np.array(curve.magnitudes.values) ** 4
    assert errors == pytest.approx(errors[0], rel=0.01)


@pytest.mark.slow
def test_the_exported_program_honours_it(law):
    x, _ = pipes(20, seed=1, farthest=300)
    program = torch.export.load(io.BytesIO(torch_program(law[0]))).module()
    exported = program(torch.as_tensor(x.to_numpy(np.float32)))
    assert exported.numpy() == pytest.approx(api.predict(law[0], x).labels, rel=1e-3)


def test_a_wrong_exponent_or_sign_is_a_dependence():
    x, y = pipes(300)
    x.loc[::2, ["p", "q"]], y[::2] = x.loc[::2, ["q", "p"]].to_numpy(copy=True), -y[::2]
    kinds = [RADIUS | {"label_exponent": 3}, swap("p", "q"), DIRECTION | {"name": "direction"}]
    found = verdicts_of(*prepared(x, {"label": y}, kinds, {}), device="cpu").evidence
    assert {each.symmetry for each in found if each.verdict == "depends"} == {"radius", "pq"}


def test_a_planted_dependence_is_found_only_where_the_change_occurs():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (150, 4))
    x[:, 2:] = np.sort(x[:, 2:], axis=1)
    table, y = pd.DataFrame(x, columns=list("abcd")), x.sum(axis=1) + 0.3 * rng.normal(size=150)
    experiment, dataset = prepared(table, {"label": y}, [swap("a", "b"), swap("c", "d")], {})
    result = api.Run(experiment, dataset=dataset, save=False, device="cpu").finish()
    seen, unseen = (sensitivity(result, name, dataset=dataset, device="cpu") for name in ("ab", "cd"))
    # It is far smaller than a range that holds a third of the labels.
    assert seen.weakest < y.std() / 3 and seen.planted[-1].verdict != "depends"
    assert unseen.weakest is None and "no evidence" in unseen.as_json()["sentence"]
    with pytest.raises(api.InputError, match='Did you mean "ab"'):
        sensitivity(result, "abb", dataset=dataset)


@pytest.mark.parametrize("proportional", [False, True])
def test_intervals_cover_small_and_large_labels_alike(proportional):
    rng, units = np.random.default_rng(0), np.ones(4000)
    predicted = 10 ** rng.uniform(0, 3, 4000)
    labels = predicted + rng.normal(size=4000) * (predicted / 10 if proportional else 1)
    rule = IntervalRule.of(labels[:1000], predicted[:1000], units[:1000])
    for bounds in (rule.bounds(predicted, units), crossed_bounds(labels, predicted, units, np.arange(4000))):
        covered = (bounds[:, 0] <= labels) & (labels <= bounds[:, 1])
        assert [covered[predicted < 10].mean(), covered[predicted > 100].mean()] == pytest.approx(
            [0.9, 0.9], abs=0.04
        )


def test_noise_that_does_not_shrink_with_the_label_is_not_scaled_up():
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"r": 10 ** rng.uniform(0, 1, 400)})
    y = x.r.to_numpy() ** 4
    result = api.fit(x, y + 30 * rng.normal(size=400), [RADIUS | {"depends": "no"}], device="cpu")
    assert api.amounts(api.load_model(result), x.to_numpy(np.float32)) == pytest.approx(y, rel=0.01)


@pytest.mark.parametrize("wild", [0, 9999])
def test_a_line_goes_on_just_past_the_data_and_no_wild_cell_bends_it(wild):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 2))
    y = 20 + 3 * x[:, 0] + 0.2 * rng.normal(size=200)
    x[0, 1] += wild
    model = api.load_model(api.fit(pd.DataFrame(x, columns=["a", "b"]), y, device="cpu"))
    assert api.amounts(model, np.float32([[-3.5, 0], [3.5, 0]])) == pytest.approx([9.5, 30.5], abs=0.6)
