"""A penalised method that fits only the last layer, on features that stay fixed."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.baselines.descent import calibrated_network, hypothesis_for_methods, warm_up_of
from asymmetry.engine.baselines.erm import Pooled
from asymmetry.engine.baselines.heads import Heads
from asymmetry.engine.baselines.method import Penalty
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.memory import in_pieces
from asymmetry.engine.data.metrics import losses_and_slopes, metric
from asymmetry.engine.data.tensors import Labelled, as_float, batches_of, spread_rows
from asymmetry.engine.learners.learner import Learner, News, Report
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.learners.networks.network import Network
from asymmetry.engine.spec.model import Snapshot
from asymmetry.engine.training.problem import Problem

FOLDS = 4
MOST_EXAMPLES, MOST_OUTPUTS = 50_000, 2**26


class FixedFeatures:
    """A table's columns or, if `frozen`, the last hidden layer of a pooled network. That network learns from
    half of the examples, since those that it knows by heart look alike in every environment.

    The first fit works out the features and their heads, which then serve every method and weight."""

    def __init__(self, problem: Problem, groups: NDArray[np.int64] | None, *, frozen: bool) -> None:
        self._problem, self._groups, self._frozen = problem, groups, frozen
        network = problem.experiment.environments.network if frozen else "linear"
        self.hypothesis = hypothesis_for_methods(problem, network)
        self.network: Network
        self.heads: Heads | None = None

    @property
    def steps_left(self) -> int:
        return warm_up_of(self._problem) if self._frozen and self.heads is None else 0

    def prepare(self, examples: Labelled, cancel: CancelToken, resume: Snapshot | None) -> Iterator[News]:
        problem, compared = self._problem, len(self._problem.data.environments)
        outputs = len(self.hypothesis.classifier_schema.classes)
        folds = self._parts(examples, FOLDS * (1 + self._frozen)) - FOLDS * self._frozen
        if self._frozen:
            loop = Pooled(problem, examples.take(np.flatnonzero(folds < 0)), None, self.steps_left)
            self.network = loop.network
            yield from loop.train(cancel, resume)
        else:
            self.network = calibrated_network(self.hypothesis, examples, problem.experiment.seed)
        most = min(MOST_EXAMPLES, MOST_OUTPUTS // (outputs * (1 + compared)))
        rows = spread_rows(len(examples), most)
        features = replace(
            examples.labels_of(rows),
            x=self._of(examples.sample(most), cancel),
            folds=torch.as_tensor(folds[rows], device=examples.device),
        )
        self.heads = Heads.fitted(features, outputs, compared, cancel)

    def _parts(self, examples: Labelled, count: int) -> NDArray[np.int64]:
        """Each environment is dealt out evenly. A group stays whole, unless there are too few to go round."""
        assert examples.environments is not None
        places, groups = examples.environments.cpu().numpy(), self._groups
        if groups is None or any(len(np.unique(groups[places == at])) < count for at in np.unique(places)):
            groups = np.arange(len(examples))
        _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
        shuffled = np.random.default_rng(self._problem.experiment.seed).permutation(len(firsts))
        return (np.lexsort((shuffled, places[firsts])).argsort() % count)[members]

    def _of(self, examples: Labelled, cancel: CancelToken) -> Tensor:
        def features(x: Tensor) -> Tensor:
            cancel.check()
            encoded = self.network.encoded(self.hypothesis.featurizer(as_float(x.to(examples.device))))
            return self.network.represented(encoded)[0] if self._frozen else encoded

        self.network.eval()
        with torch.no_grad():
            return torch.cat([in_pieces(features, batch) for batch in batches_of(examples.x)])


class LastLayer(Learner):
    """Its model is an ordinary network, whose last layer is the mix of the heads."""

    def __init__(self, features: FixedFeatures, penalty: Penalty, weight: float) -> None:
        self._features, self._penalty, self._weight = features, penalty, weight
        self.steps = features.steps_left + 1

    def fit(self, examples: Labelled, cancel: CancelToken, resume: Snapshot | None = None) -> Iterator[News]:
        features, model = self._features, None
        for news in features.prepare(examples, cancel, resume) if features.heads is None else ():
            self.model = model = model or InvariantModel(features.hypothesis, features.network)
            yield news
        heads = features.heads
        assert heads is not None
        mix, network = heads.mix(self._penalty, self._weight, cancel), deepcopy(features.network)
        weights, biases = (heads.weights @ mix).T, heads.biases @ mix
        if len(biases) > network.last_layer.out_features:  # Two classes share one output.
            weights, biases = weights.diff(dim=0), biases.diff()
        network.last_layer.load_state_dict({"weight": weights, "bias": biases})
        # Whoever watches the fit holds on to its first model.
        self.model = model or InvariantModel(features.hypothesis, network)
        self.model.classifier = network
        outputs, schema = heads.held_out.x @ mix, features.hypothesis.schema
        risk = float(losses_and_slopes(outputs, heads.held_out)[0].mean())
        yield Report(
            self.steps, [risk / 2 if schema.amount else risk], metric(outputs, heads.held_out, schema)
        )
