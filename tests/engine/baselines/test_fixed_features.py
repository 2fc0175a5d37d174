"""IRM and V-REx as a last layer on fixed features, and the cautions where they fail."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from asymmetry.engine.api import CancelToken, InputError, Run
from asymmetry.engine.baselines.fixed_features import FixedFeatures, LastLayer
from asymmetry.engine.baselines.heads import Heads
from asymmetry.engine.baselines.irm import InvariantRisk
from asymmetry.engine.baselines.vrex import RiskVariance
from asymmetry.engine.data.metrics import metric
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.examples.mistakes import mistaken
from asymmetry.engine.learners.learner import Resumed
from asymmetry.engine.results.standings import failures
from asymmetry.engine.spec.events import Accuracy, Compared, FitStarted, Started
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.training.problem import Problem
from samples import IMAGES, examples_for, sites_dataset, sites_experiment


def problem_of(dataset, **settings):
    return Problem.of(sites_experiment(20, **settings), dataset, Context(dataset.schema), CancelToken())


def ten_classes(wrong, rng):
    """Indicators of a cause that is right 80% of the time, and of a shortcut that is this often wrong."""
    labels = rng.integers(10, size=len(wrong))
    x = np.hstack([np.eye(10)[mistaken(labels, 10, share, rng)] for share in (0.2, wrong)])
    return Labelled(torch.tensor(x).float(), torch.tensor(labels))


@pytest.mark.parametrize("method", [InvariantRisk, RiskVariance])
def test_the_mix_drops_the_shortcut_among_ten_classes(method):
    rng, places = np.random.default_rng(0), torch.arange(6000) % 2
    train, test = ten_classes(np.array([0.03, 0.25])[places], rng), ten_classes(np.full(1000, 0.9), rng)
    train = replace(train, environments=places, folds=torch.arange(6000) // 2 % 4)
    heads = Heads.fitted(train, 10, 2, CancelToken())
    outputs = torch.tensordot(test.x, heads.weights, dims=1) + heads.biases
    pooled, mixed = (
        (each.argmax(dim=1) == test.y).float().mean()
        for each in (outputs[..., 0], outputs @ heads.mix(method.penalty, 1000, CancelToken()))
    )
    assert pooled < 0.4 and mixed > 0.75


def test_the_penalty_sees_no_example_that_a_head_was_fitted_to():
    torch.manual_seed(0)
    rows = torch.arange(160)
    noise = Labelled(torch.randn(160, 64), torch.randint(2, (160,)), None, rows % 2, rows // 2 % 5 - 1)
    heads = Heads.fitted(noise, 2, 2, CancelToken())
    fitted = noise.x @ heads.weights[..., 0] + heads.biases[:, 0]
    assert (fitted.argmax(dim=1) == noise.y).float().mean() > 0.72 and len(heads.held_out) == 128
    assert (heads.held_out.x[..., 0].argmax(dim=1) == heads.held_out.y).float().mean() < 0.62


@pytest.mark.parametrize(("size", "whole"), [(5, True), (200, False)])
def test_a_group_stays_in_one_part_unless_an_environment_would_go_missing(size, whole):
    problem = problem_of(sites_dataset(600))
    train = problem.data.train
    places = train.environments.numpy()
    groups = np.arange(len(train)) // size * 2 + places
    parts = FixedFeatures(problem, groups, frozen=True)._parts(train, 8)
    assert len(set(zip(parts, places, strict=True))) == 16
    assert (len(set(zip(parts, groups, strict=True))) == len(set(groups))) == whole


@pytest.mark.parametrize(("frozen", "network"), [(True, "auto"), (True, "mlp"), (False, "auto")])
@pytest.mark.parametrize("numeric", [False, True])
def test_the_model_is_an_ordinary_network_however_it_was_reached(numeric, frozen, network):
    problem = problem_of(sites_dataset(500, numeric=numeric), network=network)
    data = problem.data

    def fitted(features, weight, resume=None):
        learner = LastLayer(features, InvariantRisk.penalty, weight)
        return learner, list(learner.fit(data.train, CancelToken(), resume))

    first, reports = fitted(shared := FixedFeatures(problem, None, frozen=frozen), 1)
    outputs, snapshot = first.predict(data.validation.x), reports[len(reports) // 2].snapshot
    found = metric(outputs, data.validation, data.schema)
    assert found < 0.8 * data.schema.amount.scale if numeric else found > 0.75
    assert reports[-1].step == first.steps and fitted(shared, 100)[0].steps == 1
    resumed, news = fitted(FixedFeatures(problem, None, frozen=frozen), 1, snapshot)
    assert isinstance(news[0], Resumed) == frozen
    for model in (
        first.model,
        resumed.model,
        problem.hypotheses.restored(first.model.hypothesis.spec, first.model.arrays()),
    ):
        assert torch.equal(model.predict(data.validation.x), outputs)


@pytest.mark.parametrize(
    ("settings", "steps"),
    [
        ({}, [10, 10, 5, 1, 1, 1]),
        ({"features": "frozen", "warm_up": 0}, [1, 1]),
        ({"l2": 0.001}, [10, 10]),
        ({"network": "linear"}, [10, 10]),
    ],
)
def test_the_settings_say_which_features_are_tried(settings, steps):
    experiment = sites_experiment(10, search=False, methods=["irm"], penalty_weights=[1, 5], **settings)
    result = Run(experiment, dataset=sites_dataset(200), device="cpu").finish()
    assert [each.steps for each in result.all(FitStarted) if each.method == "irm"] == steps


def test_features_that_do_not_exist_are_refused():
    dataset = sites_dataset(80)
    images = replace(
        dataset, schema=IMAGES, train=replace(dataset.train, x=examples_for(IMAGES, 80).numpy()), test=None
    )
    with pytest.raises(InputError, match="is for tables"):
        Run(sites_experiment(search=False, features="columns"), dataset=images).finish()
    with pytest.raises(InputError, match="needs a hidden layer"):
        Run(sites_experiment(search=False, features="frozen", network="linear"), dataset=dataset).finish()


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize(
    ("lead", "shift", "caution"),
    [(0.05, 0, "collapsed towards guessing"), (0.3, 0.01, "still predicts differently"), (0.25, 0, "")],
)
def test_a_method_that_failed_is_said_to_have(numeric, lead, shift, caution):
    schema = sites_dataset(100, numeric=numeric).schema
    counts = {f"{part}_examples": 100 for part in ("train", "validation", "test")}
    started = Started(data=schema, fingerprint="", device="cpu", **counts)

    def compared(method, lead, shift):
        figure = schema.amount.scale * (1 - lead) if numeric else 0.5 + lead
        return Compared(method=method, fit=0, shift=shift, overall=Accuracy(validation=figure))

    lines = failures(started, [compared("irm", lead, shift), compared("erm", 0.35, 0.02)])
    assert [line.startswith(f"IRMv1 {caution}") for line in lines] == [True] * bool(caution)
