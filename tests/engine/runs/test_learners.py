"""Whole runs with the default learners."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

from asymmetry.engine.api import (
    CancelToken,
    InputError,
    Run,
    export,
    fit,
    invariance_error,
    load_model,
    predict,
    read_result,
)
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.learners.features.dinov2 import Dinov2Features
from asymmetry.engine.learners.heads import forest
from asymmetry.engine.results.summary import as_json, details, verdict
from asymmetry.engine.runs import race
from asymmetry.engine.spec.backbones import DEFAULT_BACKBONE, Backbone
from asymmetry.engine.spec.events import FitStarted, Raced
from asymmetry.engine.spec.experiment import Experiment
from samples import (
    IMAGES,
    SERIES,
    examples_for,
    pairs_dataset,
    pairs_experiment,
    same_run,
    shifted_by_label,
    sites_dataset,
    swap,
    tiny_dinov2,
)

TREES = {"learner": "trees"}
RAMPS = Experiment.model_validate(
    {"data": {"path": "ramps"}, "symmetry": [{"kind": "time_reverse"}, {"kind": "negate"}]}
)


def ramps(count=120):
    """A wave swells or fades, whatever its sign. It is positive in training, and negative in the test."""
    rng, schema = np.random.default_rng(0), SERIES.model_copy(update={"shape": (1, 30), "channels": ("c0",)})

    def draw(sign):
        y, ramp = np.arange(count) % 2, np.linspace(0, 2, 30)
        x = sign * np.where(y[:, None], ramp, ramp[::-1]) + rng.normal(0, 0.2, (count, 30))
        return Examples(x[:, None].astype(np.float32), y)

    return Dataset(schema, draw(1), draw(-1))


def finished(experiment, dataset, **how):
    return Run(experiment, dataset=dataset, device="cpu", **how).finish()


@pytest.fixture
def weights_file():
    (file := Backbone.named(DEFAULT_BACKBONE).own_file).parent.mkdir(parents=True)
    save_file(tiny_dinov2(), file)
    return file


def test_kernels_find_what_a_series_label_needs_and_ignore_the_rest_exactly(tmp_path):
    result = read_result(finished(RAMPS, dataset := ramps(), out=tmp_path / "r.h5").path)
    end = result.finished
    assert (end.depends, end.ignored) == (("time_reverse",), ("negate",))
    assert end.accuracy.test > 0.95 and end.baseline_accuracy.test < 0.5
    assert invariance_error(load_model(result), dataset.test.x) < 1e-5
    assert "fixed convolution kernels" in as_json(result)["learner"]


@pytest.mark.slow
def test_trees_find_an_order_that_matters():
    end = finished(pairs_experiment(training=TREES), pairs_dataset(300)).finished
    assert (end.depends, end.ignored) == (("ab",), ("cd",)) and end.accuracy.test > 0.8


def test_the_race_says_what_it_tried_and_keeps_the_better():
    rng = np.random.default_rng(0)
    x = np.exp(6 * rng.normal(size=(200, 3)))  # A network sees next to nothing of such skewed columns.
    result = fit(
        x,
        (x[:, 0] > 1) ^ (np.arange(200) < 10),
        [swap("x1", "x2", depends="yes")],
        training={"effort": "thorough"},
    )
    raced = {each.learner: each for each in result.all(Raced)}
    assert raced["trees"].chosen and raced["trees"].metric > raced["network"].metric
    assert any("a small network" in line and "randomised trees" in line for line in details(result))


@pytest.mark.parametrize(("gain", "chosen"), [(0.02, "pretrained"), (0.3, "kernels")])
def test_a_backbone_races_on_equal_terms_and_must_be_worth_its_cost(monkeypatch, weights_file, gain, chosen):
    """It sees better which pattern an image shows, but the kernels catch up with more examples."""
    monkeypatch.setattr(race, "RACED_WHERE_COSTLY", 60)
    monkeypatch.setattr(race, "LITTLE_TO_GAIN", gain)
    rng, y = np.random.default_rng(0), np.arange(600) % 16
    patterns = rng.normal(size=(16, 3, 8, 8))
    x = (0.5 + 0.06 * patterns[y] + rng.normal(0, 0.24, (600, 3, 8, 8))).clip(0, 1).astype(np.float32)
    seen = torch.tensor(np.concatenate([patterns, rng.normal(size=patterns.shape)]), dtype=torch.float32)
    monkeypatch.setattr(Dinov2Features, "_features", lambda _, views: views.flatten(1) @ seen.flatten(1).T)
    raced = fit(x, y, []).all(Raced)
    assert [each.learner for each in raced if each.chosen] == [chosen]
    assert {each.examples for each in raced} == {60}


def test_accuracy_is_cross_validated_by_group_though_the_model_has_learnt_every_example():
    """Each group is one example four times over, with a random label."""
    rng, groups = np.random.default_rng(0), np.arange(240) // 4
    x, y = rng.normal(size=(60, 1, 20))[groups], rng.integers(2, size=60)[groups]
    result = fit(x, y, [{"kind": "negate", "depends": "yes"}], group=groups)
    assert result.finished.cross_validated and result.finished.accuracy.validation < 0.7


def test_the_model_is_refitted_on_the_validation_examples():
    y = np.arange(40) % 20  # Two examples a class, so a class that is held out is lost to the twin.
    x = np.random.default_rng(0).normal(size=(20, 1, 20))[y] + np.random.default_rng(1).normal(
        0, 0.1, (40, 1, 20)
    )
    result = fit(x, y, [{"kind": "negate", "depends": "yes"}])
    assert (predict(result, x).labels == y.astype(str)).all()
    assert any((twin != result.weights[name]).any() for name, twin in result.twins["model"].items())


def test_the_headline_says_when_invariance_has_cost_dearly():
    told = tuple(each.model_copy(update={"depends": "no"}) for each in RAMPS.symmetry)
    result = finished(RAMPS.model_copy(update={"symmetry": told}), replace(ramps(), test=None))
    assert result.finished.worse_than_plain and "clearly worse than the plain model" in verdict(result)


@pytest.mark.parametrize("schema", [SERIES, IMAGES])
def test_a_numeric_label_is_learnt(schema):
    x, amounts = examples_for(schema, 150).numpy() / 10, np.random.default_rng(0).random(150) / 2
    x[:, 0] += amounts.reshape(-1, *[1] * (x.ndim - 2))
    kind = "flip" if schema is IMAGES else "time_reverse"
    result = fit(x, 100 * amounts, [{"kind": kind, "depends": "no"}], training={"learner": "kernels"})
    assert result.finished.error.validation < 100 * amounts.std() / 2


@pytest.mark.slow
def test_trees_find_a_shortcut():
    experiment = Experiment.model_validate(
        {
            "data": {"path": "sites.csv", "environment": "site"},
            "training": TREES,
            "environments": {"methods": []},
            "symmetry": [{"name": each, "kind": "columns", "columns": [each]} for each in "ab"],
        }
    )
    end = finished(experiment, sites_dataset(1500)).finished
    assert (end.depends, end.shortcuts) == (("a",), ("b",)) and end.accuracy.test > 0.72


def test_a_stopped_run_keeps_a_model_and_resumes_to_the_same_result(tmp_path):
    run = Run(RAMPS, dataset=(dataset := ramps()), out=tmp_path / "r.h5", cancel=(cancel := CancelToken()))
    for event in run:
        if isinstance(event, FitStarted) and event.role == "final":
            cancel.cancel()
    stopped = read_result(tmp_path / "r.h5")
    assert stopped.finished.stopped and predict(stopped, dataset.train.x[:2]).labels.tolist() == ["no", "yes"]
    assert same_run(finished(RAMPS, dataset, resume=stopped), finished(RAMPS, dataset))


def noise_images(**training):
    """No learner does well on them, so each is tried."""
    x = examples_for(IMAGES, 40).numpy()
    return x, fit(x, np.arange(40) % 2, [{"kind": "flip", "depends": "no"}], training=training)


def test_offline_a_run_goes_on_and_says_what_it_lacks():
    _, result = noise_images()
    assert result.finished.learner == "fixed patch kernels" and DEFAULT_BACKBONE in result.finished.lacking
    assert result.finished.lacking in details(result)
    with pytest.raises(InputError, match="cannot be fetched"):
        noise_images(learner="pretrained")


def test_weights_are_tried_unless_forbidden_and_kept_only_if_chosen(weights_file):
    _, result = noise_images()
    tried = [each for each in result.all(Raced) if each.learner == "pretrained"]
    assert tried and bool(result.backbone) == any(each.chosen for each in tried)
    _, result = noise_images(pretrained="none")
    assert not (result.all(Raced) or result.backbone or result.finished.lacking)


def test_a_second_run_passes_no_view_through_the_backbone_and_a_result_holds_its_weights(
    weights_file, monkeypatch, tmp_path
):
    x, first = noise_images(learner="pretrained")
    with monkeypatch.context() as patch:
        patch.setattr(Dinov2Features, "_features", None)
        assert same_run(first, noise_images(learner="pretrained")[1])
    weights_file.unlink()
    assert invariance_error(load_model(first), x) < 1e-5


def test_a_learner_for_other_data_is_explained():
    with pytest.raises(InputError, match='the learner "trees" is not for series'):
        fit(
            np.random.default_rng(0).normal(size=(20, 1, 20)),
            np.arange(20) % 2,
            RAMPS.symmetry,
            training=TREES,
        )


@pytest.mark.parametrize(
    ("make", "symmetry", "learner"),
    [
        (lambda: pairs_dataset(60), swap("x0", "x1"), "trees"),
        pytest.param(
            lambda: shifted_by_label(SERIES.model_copy(update={"shape": (6, 12)}), 40),
            {"kind": "rotate_axes"},
            "kernels",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            lambda: shifted_by_label(IMAGES, 40), {"kind": "flip"}, "pretrained", marks=pytest.mark.slow
        ),
    ],
)
def test_exports_agree_with_a_blend(weights_file, tmp_path, make, symmetry, learner, monkeypatch):
    import onnxruntime

    monkeypatch.setattr(forest, "DEEPEST", 3)  # Each level adds the same steps, and seconds of exporting.

    train = make().train
    x = (train.x * 170).astype(np.uint8) if train.x.ndim == 4 else train.x
    result = fit(x, train.y, [symmetry | {"depends": "no"}], training={"learner": learner})
    export(result, tmp_path / "m.pt2"), export(result, tmp_path / "m.onnx")
    expected = pytest.approx(predict(result, x).probabilities, abs=1e-3)
    assert torch.export.load(tmp_path / "m.pt2").module()(torch.as_tensor(x)).numpy() == expected
    assert onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"x": x})[0] == expected
