"""Invariant causal prediction, of Peters and others: a linear model of the columns that every invariant
subset holds."""

from collections.abc import Iterator

import numpy as np

from asymmetry.engine.audit.predictor import metric_of
from asymmetry.engine.baselines.descent import hypothesis_for_methods
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.tensors import Labelled, as_array
from asymmetry.engine.learners.learner import Learner, News, Report
from asymmetry.engine.learners.linear import Regression
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.learners.networks.loop import CALIBRATION_EXAMPLES
from asymmetry.engine.learners.registry import REGRESSION
from asymmetry.engine.spec.candidates import most_telling
from asymmetry.engine.spec.events import SubsetTested
from asymmetry.engine.spec.model import Snapshot
from asymmetry.engine.stats.subset_rule import LEVEL, in_all, subsets_of
from asymmetry.engine.training.problem import Problem

MOST_COLUMNS = {"number": 10, "class": 7}
MOST_EXAMPLES = 20_000


class CausalPrediction(Learner):
    """Of more columns than can be tried in every subset, it keeps those that say most about the label."""

    steps = 1

    def __init__(self, problem: Problem) -> None:
        self._hypothesis = hypothesis_for_methods(problem, REGRESSION)
        self._compared = len(problem.data.environments)

    def fit(self, examples: Labelled, cancel: CancelToken, resume: Snapshot | None = None) -> Iterator[News]:
        from asymmetry.engine.stats.subsets import Regressions  # scipy.stats would slow every start.

        hypothesis, schema, sample = self._hypothesis, self._hypothesis.schema, examples.sample(MOST_EXAMPLES)
        regression = Regression(hypothesis.classifier_schema, hypothesis.spec.width).to(sample.device)
        regression.standardise.calibrate(sample.sample(CALIBRATION_EXAMPLES).inputs())
        assert sample.environments is not None
        labels, environments = sample.y.cpu().numpy(), sample.environments.cpu().numpy()
        regressions = Regressions(
            as_array(regression.rows(sample.inputs())),
            np.array(regression.design.sources),
            labels if sample.values is None else as_array(sample.values),
            environments,
            self._compared,
            None if schema.amount else len(schema.classes),
        )
        ranked, accepted = most_telling(sample.x.cpu().numpy(), labels, environments), []
        for subset in subsets_of(sorted(ranked[: MOST_COLUMNS["number" if schema.amount else "class"]])):
            cancel.check()
            p_value = regressions.p_value(subset)
            accepted += [subset] * (p_value > LEVEL)
            columns = tuple(schema.columns[at].name for at in subset)
            yield SubsetTested(columns=columns, p_value=p_value, accepted=p_value > LEVEL)

        weights, biases = regressions.fitted(in_all(accepted))
        regression.set_coefficients(weights, biases)
        self.model = InvariantModel(hypothesis, regression)
        yield Report(1, [regressions.loss(weights, biases) / len(sample)], metric_of(self.model, sample))
