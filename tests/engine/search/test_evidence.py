from dataclasses import replace

import numpy as np
import pytest

from asymmetry.engine.api import CancelToken, Context, Run, load_experiment
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.results.findings import cautions
from asymmetry.engine.results.summary import verdict
from asymmetry.engine.spec.events import HypothesisScored, Judged
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.training.problem import Problem
from samples import IMAGES, QUICK, SERIES, TABLE, examples_for, pairs_dataset, pairs_experiment, swap


def test_it_tells_a_variation_that_occurs_from_one_that_does_not():
    experiment = pairs_experiment(search={"steps": 150}, training={"steps": 200})
    result = Run(experiment, dataset=pairs_dataset(1600)).finish()
    assert [each.edges for each in result.all(HypothesisScored)] == [("ab", "cd"), ("ab",), ("cd",)]
    needed, absent = result.all(Judged)
    assert (needed.verdict, absent.verdict) == ("depends", "invariant")
    assert 0.35 < needed.low < needed.cost < needed.high < 0.55  # A label that always flips costs a half.
    assert needed.occurrence > 0.9 and absent.occurrence < 0.25
    assert cautions(result) == []
    assert "cd is never or hardly seen" in verdict(result)
    assert result.finished.accuracy.test > 0.9 > result.finished.baseline_accuracy.test


def test_labels_that_nothing_predicts_leave_every_verdict_unclear():
    dataset = pairs_dataset()
    noise = Examples(dataset.train.x, np.random.default_rng(0).integers(2, size=len(dataset.train)))
    result = Run(pairs_experiment(**QUICK), dataset=replace(dataset, train=noise)).finish()
    assert (result.finished.depends, result.finished.invariant) == ((), ())
    assert verdict(result).startswith("Whether the label depends on ab or cd is unclear.")


def test_folds_hold_out_each_example_once_and_keep_groups_whole():
    dataset = pairs_dataset(150)
    groups = np.arange(150) // 5
    dataset.train.x[:, 0] = groups
    dataset = replace(dataset, train=replace(dataset.train, groups=groups))
    problem = Problem.of(pairs_experiment(), dataset, Context(dataset.schema), CancelToken())
    pool = problem.data.pool
    assert sorted(pool.rows) == list(range(150))
    sides = [set(pool.examples.x[pool.examples.folds == fold, 0].tolist()) for fold in range(pool.folds)]
    assert sum(map(len, sides)) == len(set.union(*sides)) == 30
    assert sides[0] == set(problem.data.validation.x[:, 0].tolist())


@pytest.mark.parametrize(
    "labels", [[0, 0, 1, 1], [0, 0, 0, 1, 1, 1], [0, 0, 0, 0, 0, 1], [0, 0, 0, 0, 1, 1, 2]]
)
def test_a_handful_of_examples_runs_and_claims_nothing(labels):
    dataset = pairs_dataset(len(labels))
    schema = dataset.schema.model_copy(update={"classes": ("a", "b", "c")[: max(labels) + 1]})
    few = replace(dataset, schema=schema, train=Examples(dataset.train.x, np.array(labels)))
    assert Run(pairs_experiment(**QUICK), dataset=few).finish().finished.unclear == ("ab", "cd")


def test_an_invariance_comes_with_a_caution_where_much_is_unexplained():
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, (3000, 4)).astype(np.float32)
    noisy = Examples(x, ((x[:, 0] > x[:, 1]) ^ (rng.random(3000) < 0.2)).astype(np.int64))
    experiment = pairs_experiment(search={"steps": 60}, training={"steps": 1})
    result = Run(experiment, dataset=replace(pairs_dataset(), train=noisy)).finish()
    assert result.finished.invariant == ("cd",)
    assert "could hide a dependence on cd" in cautions(result)[0]


@pytest.mark.parametrize(
    ("schema", "symmetry"),
    [
        (
            IMAGES.model_copy(update={"shape": (3, 5, 7)}),
            [{"kind": "rotate"}, {"kind": "hue", "depends": "no"}, {"kind": "erase"}],
        ),
        (
            SERIES,
            [
                {"kind": "time_warp"},
                {"kind": "property", "formula": "max(c0)"},
                {"kind": "negate", "depends": "yes"},
            ],
        ),
        (
            TABLE,
            [
                swap("p", "q"),
                {"kind": "columns", "columns": ["a"]},
                {"kind": "scale_columns", "columns": ["b"]},
            ],
        ),
    ],
    ids=lambda each: getattr(each, "kind", ""),
)
def test_symmetries_with_and_without_views_are_judged_side_by_side(schema, symmetry):
    x = examples_for(schema, 60).numpy()
    if schema is TABLE:
        x[::7, [0, 1, 6]] = np.nan
    experiment = pairs_experiment(symmetry=symmetry, search={"steps": 2}, training={"steps": 1, "width": 2})
    result = Run(experiment, dataset=Dataset(schema, Examples(x, np.arange(60) % 2))).finish()
    evidence = result.evidence
    assert [each.symmetry for each in evidence] == [
        each.name for each in experiment.symmetry if each.depends == "auto"
    ]
    assert all(each.low <= each.cost <= each.high for each in evidence)
    assert [each.occurrence is None for each in evidence] == [
        each.symmetry == "property" for each in evidence
    ]


@pytest.mark.slow
def test_a_position_that_merely_goes_with_the_label_gets_no_edge():
    """Fading pulses come early and swelling ones late, and one model of five symmetries leans on that."""
    settings = load_experiment("example:pulses").model_dump(exclude_none=True)
    settings["data"]["examples"], settings["search"]["steps"] = 2600, 250
    settings["symmetry"] = [*settings["symmetry"], {"kind": "time_shift"}, {"kind": "offset"}]
    assert Run(Experiment.model_validate(settings)).finish().finished.depends == ("direction",)
