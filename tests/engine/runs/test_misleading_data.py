from dataclasses import replace

import numpy as np
import pytest
import torch

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.results.data_cautions import data_cautions
from asymmetry.engine.results.hdf5 import result_bytes, result_of_bytes
from asymmetry.engine.results.result import Result
from asymmetry.engine.results.summary import as_json, verdict
from asymmetry.engine.runs.class_balance import class_balance
from asymmetry.engine.runs.preparation import Preparation
from asymmetry.engine.runs.run import Run
from asymmetry.engine.runs.stress_test import StressTest
from asymmetry.engine.spec.events import Accuracy, Finished
from asymmetry.engine.training.splits import Splits
from samples import QUICK, pairs_experiment, swap, table_of

EXPERIMENT = pairs_experiment(symmetry=[swap("a", "b")], training={"learner": "kernels"})


def prepared(dataset, earlier=None):
    """The result as far as the run's start, and the splits."""
    result = Result.planned(EXPERIMENT)
    earlier = earlier or Result.planned(EXPERIMENT)
    preparation = Preparation(
        result,
        earlier,
        dataset,
        "cpu",
        False,
        CancelToken(),
        lambda event: result.events.extend([event] * event.saved),
    )
    return result, preparation.problem().data

    steps = preparation.problem()
    while True:
        try:
            event = next(steps)
        except StopIteration as done:
            return result, done.value.data
        result.events += [event] * event.saved


@pytest.fixture(scope="module")
def augmented():
    """Random labels. Each row is there twice as it is, and twice with a and b swapped."""
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(60, 8)), rng.integers(2, size=60)
    return table_of(np.vstack([x, x[:, [1, 0, *range(2, 8)]]] * 2), np.tile(y, 4))


@pytest.fixture(scope="module")
def result(augmented):
    return result_of_bytes(result_bytes(Run(EXPERIMENT, dataset=augmented, save=False).finish()))


def test_copies_do_not_turn_random_labels_into_findings(result):
    assert result.finished.accuracy.validation < 0.7 and not result.finished.depends
    assert as_json(result)["copies"] == 240
    (caution,) = data_cautions(result)
    assert caution.startswith("240 examples have a copy") and "example 1 and example 61" in caution


def test_copies_share_a_fold(augmented):
    pool = prepared(augmented)[1].pool
    assert len(set(zip(pool.rows % 60, pool.examples.folds.tolist(), strict=True))) == 60


def test_a_saved_result_gives_the_same_splits_again(augmented, result):
    rows = prepared(augmented)[1].validation_rows
    assert prepared(augmented, result)[1].validation_rows.tolist() == rows.tolist()
    assert (StressTest(result).held_out(augmented).x == augmented.train.x[rows]).all()


def test_a_run_from_before_copies_were_looked_for_keeps_its_splits(augmented, result):
    started = result.started.model_copy(update={"copies": None, "windows": None})
    resumed, splits = prepared(augmented, replace(result, events=[started], groups=None))
    before = Splits.of(augmented, EXPERIMENT.data.validation, EXPERIMENT.seed, "cpu")
    assert splits.validation_rows.tolist() == before.validation_rows.tolist()
    assert as_json(resumed)["copies"] is None


def test_copies_in_the_test_set_get_a_caution(augmented):
    result = prepared(replace(augmented, test=augmented.train.take(np.arange(5))))[0]
    assert data_cautions(result)[1].startswith("5 of the 5 test examples have a copy in the training data")


def test_copies_of_too_few_examples_run_with_a_caution():
    x = np.random.default_rng(0).normal(size=(4, 4)).repeat(10, axis=0)
    dataset = table_of(x, np.arange(40) // 20)
    result = Run(pairs_experiment(**QUICK), dataset=dataset, save=False).finish()
    assert result.status == "finished" and "Too few groups would remain" in data_cautions(result)[0]


@pytest.mark.parametrize(
    ("predicted", "balanced", "said"),
    [
        ([0] * 20, 1 / 3, 'It only predicts the majority class, "A", and never "B", "C".'),
        ([0] * 16 + [1] * 4, 2 / 3, 'It never predicts "C".'),
        ([0] * 17 + [1, 2, 2], 5 / 6, "has a balanced accuracy of 83.3% on held-out data"),
    ],
)
def test_the_headline_says_what_accuracy_hides(result, predicted, balanced, said):
    y = np.repeat([0, 1, 2], [16, 2, 2])
    dataset = table_of(np.zeros((20, 2)), y)
    held_out = (torch.eye(3)[predicted], Labelled.of(dataset.train, "cpu")), None
    fields = class_balance(Splits.of(dataset, 0.2, 0, "cpu"), held_out, held_out)
    accuracy = Accuracy(validation=0.8)
    finished = Finished(seconds=0, ignored=("ab",), accuracy=accuracy, baseline_accuracy=accuracy, **fields)
    headline = verdict(replace(result, events=[result.started, finished]))
    assert said in headline and f"balanced accuracy of {balanced:.1%}" in headline and "80.0%" not in headline
    assert finished.rows[1] == ("Validation, balanced", pytest.approx(balanced), pytest.approx(balanced))


def test_a_run_on_a_rare_class_of_noise_says_that_it_is_missed():
    dataset = table_of(np.random.default_rng(0).normal(size=(200, 3)), (np.arange(200) % 10 == 0) * 1)
    result = Run(EXPERIMENT, dataset=dataset, save=False).finish()
    assert as_json(result)["balanced_accuracy"]["validation"] == 0.5
    assert 'only predicts the majority class, "A", and never "B"' in verdict(result)
