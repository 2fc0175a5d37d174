"""What every learner owes. A new one adds a line to CASES or to BLENDS."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from asymmetry.engine.baselines.registry import METHODS
from asymmetry.engine.core.cancel import Cancelled, CancelToken
from asymmetry.engine.data.metrics import metric
from asymmetry.engine.learners.features.weights import Pretrained
from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.learners.learner import Report, Resumed
from asymmetry.engine.learners.networks.gradient_learner import network_learner
from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.results.models import invariance_error
from asymmetry.engine.search.fits import Fits
from asymmetry.engine.spec.model import ModelSpec
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.training.problem import Problem
from samples import (
    IMAGES,
    SERIES,
    TABLE,
    shifted_by_label,
    sites_dataset,
    sites_experiment,
    swap,
    tiny_dinov2,
)

PRETRAINED = Path(__file__).parents[1] / "results" / "format4" / "features.h5"


def problem_of(dataset, symmetry=(), pretrained=None):
    experiment = sites_experiment(steps=40, symmetry=symmetry, training={"batch_size": 64})
    return Problem.of(experiment, dataset, Context(dataset.schema), CancelToken(), pretrained)


def network(dataset, symmetry, edges=(), pretrained=None):
    problem = problem_of(dataset, symmetry, pretrained)
    hypothesis = problem.hypotheses.of(edges).changed(regresses=dataset.schema.amount is not None)
    return problem, lambda: network_learner(hypothesis, problem.schedules.final(hypothesis), seed=0)


def blend(dataset, symmetry, learner, edges=(), pretrained=None):
    problem = problem_of(dataset, symmetry)
    problem.hypotheses.pretrained = pretrained
    recipe = Recipe(learner, dataset.schema.modality.learners[learner], side=28)
    return problem, lambda: Fits(problem, recipe).final(edges)


def method(name, numeric):
    """The cause varies between the sites, or no method could tell it from a constant."""
    dataset, chosen = sites_dataset(2500, numeric=numeric), METHODS[name]
    kept = np.flatnonzero((dataset.train.environments == 0) | (abs(dataset.train.x[:, 0] - 1) < 1.5))
    problem = problem_of(replace(dataset, train=dataset.train.take(kept)))
    return problem, lambda: chosen.learner(problem, min(chosen.weights, default=None))


FORMULAS = [{"name": each, "kind": "property", "formula": each} for each in "ab"]
CASES = {
    "table": lambda: network(shifted_by_label(TABLE), [swap("c", "d")]),
    "series": lambda: network(shifted_by_label(SERIES), [{"kind": "time_reverse"}]),
    "images": lambda: network(shifted_by_label(IMAGES), [{"kind": "flip"}]),
    "pretrained": lambda: network(
        shifted_by_label(IMAGES),
        [{"kind": "flip"}],
        pretrained=Pretrained(read_result(PRETRAINED).backbone),
    ),
    "properties": lambda: network(shifted_by_label(TABLE), FORMULAS, edges=("a",)),
    "numeric": lambda: network(sites_dataset(600, numeric=True), [swap("b", "c")]),
    **{name: partial(method, name, numeric=False) for name in METHODS},
    **{f"numeric {name}": partial(method, name, numeric=True) for name in METHODS},
}
BLENDS = {
    "trees": lambda: blend(shifted_by_label(TABLE), [swap("c", "d")], "trees"),
    "series kernels": lambda: blend(shifted_by_label(SERIES), [{"kind": "time_reverse"}], "kernels"),
    "image kernels": lambda: blend(shifted_by_label(IMAGES), [{"kind": "flip"}], "kernels"),
    "dinov2": lambda: blend(
        shifted_by_label(IMAGES), [{"kind": "flip"}], "pretrained", pretrained=Pretrained(tiny_dinov2())
    ),
    "trees on properties": lambda: blend(shifted_by_label(TABLE), FORMULAS, "trees", edges=("a",)),
    "numeric trees": lambda: blend(sites_dataset(600, numeric=True), [swap("b", "c")], "trees"),
}


@pytest.fixture(scope="module", params=CASES)
def fitted(request):
    problem, make = CASES[request.param]()
    learner, train = make(), problem.data.train
    reports = [each for each in learner.fit(train, CancelToken()) if isinstance(each, Report)]
    x = problem.data.validation.x
    return SimpleNamespace(
        problem=problem,
        train=train,
        make=make,
        learner=learner,
        reports=reports,
        x=x,
        outputs=learner.predict(x),
    )


def test_its_reports_rise_to_its_last_step(fitted):
    steps = [each.step for each in fitted.reports]
    assert steps == sorted(set(steps)) and steps[-1] == fitted.learner.steps
    assert np.isfinite([[each.losses[0], each.metric] for each in fitted.reports]).all()


def test_it_beats_guessing_on_new_examples(fitted):
    data = fitted.problem.data
    found = metric(fitted.outputs, data.validation, data.schema)
    assert found < 0.85 * data.schema.amount.scale if data.schema.amount else found > 0.65


def test_it_is_invariant_to_what_its_hypothesis_ignores(fitted):
    assert invariance_error(fitted.learner.model, fitted.x) < 1e-4


def assert_is_all_in_its_arrays(problem, model, x):
    spec, arrays = ModelSpec.model_validate_json(model.hypothesis.spec.model_dump_json()), model.arrays()
    assert all(type(each) is np.ndarray and each.dtype.kind in "biuf" for each in arrays.values())
    assert torch.equal(problem.hypotheses.restored(spec, arrays).predict(x), model.predict(x))


def test_its_spec_and_plain_arrays_are_all_of_it(fitted):
    assert_is_all_in_its_arrays(fitted.problem, fitted.learner.model, fitted.x)


def test_a_fit_that_is_cut_short_comes_to_the_same_model(fitted):
    again, halfway = fitted.make(), fitted.reports[len(fitted.reports) // 2]
    news = list(again.fit(fitted.train, CancelToken(), halfway.snapshot))
    assert torch.equal(again.predict(fitted.x), fitted.outputs)
    assert halfway.snapshot is None or news[0] == Resumed(halfway.step)


def test_it_stops_when_asked(fitted):
    (cancel := CancelToken()).cancel()
    with pytest.raises(Cancelled):
        next(fitted.make().fit(fitted.train, cancel))


@pytest.mark.parametrize("name", BLENDS)
def test_a_blend_learns_is_invariant_is_made_of_arrays_and_stops_when_asked(name):
    problem, fit = BLENDS[name]()
    blend, data = fit(), problem.data
    found = metric(blend.twin.predict(data.validation.x), data.validation, data.schema)
    assert found < 0.85 * data.schema.amount.scale if data.schema.amount else found > 0.65
    assert invariance_error(blend.model, data.validation.x) < 1e-4
    assert_is_all_in_its_arrays(problem, blend.model, data.validation.x)
    is_validation = data.pool.examples.folds == 0
    unseen = blend.twin.predict(data.pool.examples.x[is_validation])
    assert torch.allclose(blend.outputs[is_validation], unseen, atol=1e-3)
    problem.cancel.cancel()
    with pytest.raises(Cancelled):
        fit()
