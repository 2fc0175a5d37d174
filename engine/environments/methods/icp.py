"""Invariant causal prediction, of Peters and others: a linear model of the columns that every invariant
subset holds."""

from collections.abc import Generator
from functools import cached_property

import numpy as np
import torch

from asymmetry.engine.environments.candidates import most_telling
from asymmetry.engine.environments.measure import Watch
from asymmetry.engine.environments.methods.descent import class_for_methods
from asymmetry.engine.environments.methods.method import Method
from asymmetry.engine.environments.subset_rule import LEVEL, in_all, subsets_of
from asymmetry.engine.events import Event, FitStarted, Point, SubsetTested, measured
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.models.plain import LinearNetwork
from asymmetry.engine.training.evaluate import figure_of
from asymmetry.engine.training.loop import CALIBRATION_EXAMPLES
from asymmetry.engine.training.tensors import Labelled, as_array

MOST_COLUMNS = {"number": 10, "class": 7}
MOST_EXAMPLES = 20_000


class CausalPrediction(Method):
    """Of more columns than can be tried in every subset, it keeps those that say most about the label."""

    name = "icp"

    def steps(self) -> int:
        return 1

    def fit(self, started: FitStarted) -> Generator[Event, None, InvariantModel]:
        from asymmetry.engine.environments.subsets import Regressions  # scipy.stats would slow every start.

        problem, schema = self.problem, self.problem.context.schema
        model_class = class_for_methods(problem, "linear")
        network = model_class.new_network(problem.experiment.seed).to(self._sample.device)
        assert isinstance(network, LinearNetwork) and self._sample.environments is not None
        network.calibrate(self._sample.sample(CALIBRATION_EXAMPLES).inputs())
        environments, amounts = self._sample.environments.cpu().numpy(), self._sample.amounts
        regressions = Regressions(
            as_array(network.encoded(self._sample.inputs())),
            np.array(network.sources),
            self._sample.y.cpu().numpy() if amounts is None else as_array(amounts),
            environments,
            len(problem.environments),
            None if schema.amount else len(schema.classes),
        )
        ranked = most_telling(self._sample.x.cpu().numpy(), self._sample.y.cpu().numpy(), environments)
        accepted = []
        for subset in subsets_of(sorted(ranked[: MOST_COLUMNS["number" if schema.amount else "class"]])):
            problem.cancel.check()
            p_value = regressions.p_value(subset)
            accepted += [subset] * (p_value > LEVEL)
            if not started.left_out:
                columns = tuple(schema.columns[at].name for at in subset)
                yield SubsetTested(columns=columns, p_value=p_value, accepted=p_value > LEVEL)

        weights, biases = regressions.fitted(in_all(accepted))
        if weights.shape[1] == 2:  # Two classes share one output.
            weights, biases = np.diff(weights), np.diff(biases)
        with torch.no_grad():
            network.last_layer.weight.copy_(torch.as_tensor(weights.T))
            network.last_layer.bias.copy_(torch.as_tensor(biases))
        model = InvariantModel(model_class, network)
        figures = measured(schema, figure_of(model, self._sample), problem.live_figure(model))
        yield Point(
            fit=started.fit,
            step=1,
            nll=regressions.loss(in_all(accepted)),
            **figures,
            **Watch(problem, model).look(),
        )
        return model

    @cached_property
    def _sample(self) -> Labelled:
        return self.examples.sample(MOST_EXAMPLES)
