"""Estimators for scikit-learn's pipelines and searches."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.memory import column_names
from asymmetry.engine.results.models import load_model
from asymmetry.engine.runs.fitting import Predictions, Symmetries, predicted, prepared
from asymmetry.engine.runs.run import Run


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """`symmetries` are dicts as in an experiment file, and `settings` its other tables. After `fit`, the
    verdict is in `depends_`, `invariant_` and `unclear_`, and all the rest in `result_`."""

    def __init__(
        self,
        symmetries: Symmetries = (),
        *,
        settings: Mapping[str, Any] | None = None,
        random_state: int = 0,
        device: str = "auto",
        allow_code: bool = False,
    ) -> None:
        self.symmetries, self.settings, self.random_state = symmetries, settings, random_state
        self.device, self.allow_code = device, allow_code

    def _fit(self, x: Any, roles: Mapping[str, Any], label_type: Literal["class", "number"]) -> Dataset:
        settings = {**(self.settings or {}), "seed": self.random_state}
        settings["data"] = {"match_case": True, **settings.get("data", {}), "label_type": label_type}
        experiment, dataset = prepared(_dense(x), roles, self.symmetries, settings)
        if len(dataset.train) < len(roles["label"]):
            raise InputError(
                "Some labels are blank, or spelt as a missing value is. Drop those, or rename them."
            )
        run = Run(experiment, dataset=dataset, save=False, device=self.device, allow_code=self.allow_code)
        self.result_ = run.finish()
        finished = self.result_.finished
        assert finished is not None
        self.depends_, self.invariant_, self.unclear_ = finished.depends, finished.invariant, finished.unclear
        self.n_features_in_ = len(column_names(x)) or np.shape(x)[1]
        if names := column_names(x):
            self.feature_names_in_ = np.array(names, dtype=object)
        return dataset

    def _predicted(self, x: Any) -> Predictions:
        check_is_fitted(self, "result_")
        model = load_model(self.result_, device=self.device, allow_code=self.allow_code)
        return predicted(model, self.result_, _dense(x))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        for accepted in ("allow_nan", "string", "categorical", "three_d_array", "sparse"):
            setattr(tags.input_tags, accepted, True)
        return tags


def _dense(x: Any) -> Any:
    return x.toarray() if hasattr(x, "toarray") else x


class AsymmetryClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Finds which symmetries a class depends on, and fits a model that ignores the rest."""

    def fit(self, X: Any, y: Any, environment: Any = None, groups: Any = None) -> Self:
        check_classification_targets(y := column_or_1d(y, warn=True))
        self.classes_, firsts = np.unique(y, return_index=True)
        dataset = self._fit(X, {"label": y, "environment": environment, "group": groups}, "class")
        self._columns = dataset.train.labels[firsts]
        if len(set(self._columns)) < len(firsts):
            raise InputError("Two labels differ only in their spaces or digits' spelling. Rename one.")
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        shares = self._predicted(X).probabilities
        assert shares is not None
        return shares[:, self._columns].astype(np.float64)

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class AsymmetryRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Finds which symmetries a number depends on, and fits a model that ignores the rest."""

    def fit(self, X: Any, y: Any, environment: Any = None, groups: Any = None) -> Self:
        self._fit(
            X, {"label": column_or_1d(y, warn=True), "environment": environment, "group": groups}, "number"
        )
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return self._predicted(X).labels
