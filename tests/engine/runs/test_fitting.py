"""The Python API on data in memory, and the estimators."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from asymmetry.engine.api import InputError, Run, fit, load_experiment, predict, read_result
from asymmetry.engine.estimators import AsymmetryClassifier, AsymmetryRegressor
from asymmetry.engine.results.autosave import runs_folder
from samples import QUICK, pairs_dataset, pairs_file, sites_dataset, swap

SWAPS = [swap("a", "b"), swap("c", "d")]
ENOUGH = {"search": {"steps": 150}, "training": {"steps": 150}}


def frame_of(examples):
    return pd.DataFrame(examples.x, columns=list("abcd")[: examples.x.shape[1]])


def test_a_frame_gives_what_its_file_gives(tmp_path):
    from_file = Run(load_experiment(pairs_file(tmp_path)), save=False).finish()
    frame = pd.read_csv(tmp_path / "pairs.csv")
    fit(frame, "class", SWAPS, out=tmp_path / "r.h5", **QUICK)
    found = predict(read_result(tmp_path / "r.h5"), frame[["d", "b", "a", "c"]])
    expected = predict(from_file, tmp_path / "pairs.csv")
    assert np.array_equal(found.probabilities, expected.probabilities) and found.classes == ("no", "yes")
    assert set(found.labels) == {"no", "yes"} and not list(runs_folder().glob("*.h5"))


def test_arrays_of_series_are_left_as_they_were():
    x = np.random.default_rng(0).normal(size=(60, 2, 16)).astype(np.float32)
    x[0, 0, 3], y = np.nan, np.where(x[:, 1].std(axis=1) > 1, "wild", "calm")
    before = x.copy()
    result = fit(x, y, [{"kind": "negate", "depends": "no"}], test=(-x[:9], y[:9]), seed=3, **QUICK)
    assert (result.started.data.kind, result.started.test_examples, result.experiment.seed) == (
        "series",
        9,
        3,
    )
    assert predict(result, x).probabilities == pytest.approx(predict(result, -x).probabilities, abs=1e-5)
    assert np.array_equal(x, before, equal_nan=True)


def test_environments_come_beside_a_frame():
    train = sites_dataset(300).train
    result = fit(
        frame_of(train), train.y, environment=train.environments, environments={"methods": ["erm"]}, **QUICK
    )
    assert (result.started.environments, result.experiment.names) == (("0", "1"), ("a", "b", "c"))


@pytest.mark.parametrize(
    ("x", "y", "more", "message"),
    [
        (np.zeros((9, 4)), "class", {}, "an array has no named columns"),
        (np.zeros((9, 4)), [0, 1], {}, "there are 9 examples"),
        ({"a": [1, 2], "b": [1, 2]}, [0], {}, "one value a row"),
        ([[1, 2], [1]], [0, 1], {}, "no array"),
        (np.zeros((9, 4)), [0] * 9, {"trainig": {}}, 'Did you mean "training"'),
    ],
)
def test_wrong_input_is_explained(x, y, more, message):
    with pytest.raises(InputError, match=message):
        fit(x, y, SWAPS, **more)


def test_the_classifier_works_in_a_pipeline():
    data, names = pairs_dataset(), np.array([10, 9])
    imputer = SimpleImputer().set_output(transform="pandas")
    pipeline = clone(make_pipeline(imputer, AsymmetryClassifier(SWAPS, settings=ENOUGH)))
    pipeline.fit(frame_of(data.train), names[data.train.y])
    assert (pipeline[-1].depends_, pipeline[-1].invariant_, list(pipeline.classes_)) == (
        ("ab",),
        ("cd",),
        [9, 10],
    )
    assert pipeline.score(frame_of(data.test), names[data.test.y]) > 0.9
    assert pipeline.predict_proba(frame_of(data.test)).sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_the_regressor_cross_validates_on_an_array():
    x = np.random.default_rng(0).normal(size=(200, 2))
    regressor = AsymmetryRegressor(
        [swap("x0", "x1", depends="no")], settings={**QUICK, "training": {"steps": 60}}
    )
    assert cross_val_score(regressor, x, 100 + 5 * x.sum(axis=1), cv=2).min() > 0.9
