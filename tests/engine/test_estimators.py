"""scikit-learn's own checks of an estimator."""

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from asymmetry.engine.api import InputError
from asymmetry.engine.estimators import AsymmetryClassifier, AsymmetryRegressor

SYMMETRIES, KERNELS = [{"kind": "columns", "columns": ["x0"]}], {"training": {"learner": "kernels"}}
EXCEPTIONS = {
    "check_fit2d_predict1d": "a row alone is taken as one example",
    "check_methods_subset_invariance": "single precision rounds a little differently in another batch",
}
FOR_TABLES = {
    f"check_{each}_data_not_an_array": "its frame has no column x0" for each in ("classifier", "regressor")
}
FOR_SERIES = {
    "check_dtype_object": "a series holds only numbers",
    "check_fit2d_1feature": "a series of one step is refused in our own words",
}
X = np.random.default_rng(0).normal(size=(40, 3))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("symmetries", "exceptions"),
    [(SYMMETRIES, FOR_TABLES), ([{"kind": "negate"}], FOR_SERIES)],
    ids=["table", "series"],
)
@pytest.mark.parametrize("estimator", [AsymmetryClassifier, AsymmetryRegressor])
def test_scikit_learn_s_checks_pass(estimator, symmetries, exceptions):
    check_estimator(estimator(symmetries), expected_failed_checks=EXCEPTIONS | exceptions, on_skip=None)


def test_the_exceptions_are_only_as_stated():
    fitted = AsymmetryRegressor(SYMMETRIES, settings=KERNELS).fit(X, X[:, 1] ** 2)
    assert [fitted.predict(row)[0] for row in X[:3]] == pytest.approx(fitted.predict(X)[:3], abs=1e-4)


def test_a_random_state_may_be_none_or_numpy_s():
    def seed(state):
        estimator = AsymmetryClassifier(SYMMETRIES, settings=KERNELS, random_state=state)
        return estimator.fit(X, X[:, 1] ** 2 > 0.5).result_.experiment.seed

    np.random.seed(3)
    assert seed(None) == seed(np.random.RandomState(3)) != seed(np.int64(3)) == 3


@pytest.mark.parametrize("kind", [ValueError, InputError])
def test_wrong_input_is_an_error_of_both_libraries(kind):
    with pytest.raises(kind, match="one class only"):
        AsymmetryClassifier(SYMMETRIES).fit(X, np.zeros(len(X)))
