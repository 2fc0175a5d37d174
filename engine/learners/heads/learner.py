"""The learner that solves a blend, on ever more of the examples."""

from collections.abc import Callable, Generator, Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.memory import in_pieces
from asymmetry.engine.data.metrics import metric
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.tensors import Labelled, as_float
from asymmetry.engine.learners.features.featurizer import Featurizer
from asymmetry.engine.learners.heads.blend import Blend
from asymmetry.engine.learners.heads.members import MemberFeatures
from asymmetry.engine.learners.heads.solver import Solution, Solver
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.learner import Learner, News, Report
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.spec.events import Event
from asymmetry.engine.spec.model import Snapshot

GROWTH, MOST_ROUNDS, FEWEST_EXAMPLES = 4, 3, 40
SEARCH_TREES = 24
COSTLY_VIEWS_AT_ONCE, CHEAP_VIEWS_AT_ONCE, VALUES_AT_ONCE = 32, 2048, 2**23


class Featurized(Event):
    """So many more views have been turned into features."""

    saved = False
    views: int


def featurized(
    featurizer: Featurizer, views_of: Callable[[Tensor], Tensor], views: int, examples: Labelled
) -> Generator[Event, None, Tensor]:
    """Views x examples x features, on the CPU. `views_of` gives so many views of a batch, view after view."""
    at_once = min(
        COSTLY_VIEWS_AT_ONCE if featurizer.costly else CHEAP_VIEWS_AT_ONCE,
        VALUES_AT_ONCE // examples.x[0].numel(),
    )
    features, step = torch.empty(views, len(examples), *featurizer.shape), max(1, at_once // views)
    for start in range(0, len(examples), step):
        batch = as_float(examples.x[start : start + step].to(examples.device))
        with torch.no_grad():
            found = in_pieces(featurizer, views_of(batch))
        features[:, start : start + step] = found.reshape(views, len(batch), -1)
        yield Featurized(views=len(found))
    return features


def targets_of(examples: Labelled, schema: Schema, *, regresses: bool = False) -> Tensor:
    if regresses and examples.values is not None:
        return examples.values.cpu()[:, None]
    return nn.functional.one_hot(examples.y.cpu(), len(schema.classes)).float()


def first(examples: Labelled, count: int) -> Labelled:
    """Without copying them."""
    return replace(examples.labels_of(np.arange(min(count, len(examples)))), x=examples.x[:count])


class BlendLearner(Learner):
    """The examples must have folds, and be in random order. Only the first `orbits` get all their views."""

    solution: Solution

    def __init__(
        self,
        hypothesis: Hypothesis,
        solver: Solver,
        examples: int,
        orbits: int,
        trees: int = SEARCH_TREES,
        rounds: int = MOST_ROUNDS,
    ) -> None:
        self._hypothesis, self._solver, self._orbits, self._trees = hypothesis, solver, orbits, trees
        self.steps = examples
        earlier = (examples // GROWTH**times for times in range(rounds - 1, 0, -1))
        self.sizes = [*(each for each in earlier if each >= FEWEST_EXAMPLES), examples]

    @property
    def views(self) -> int:
        """How many it will ask for in all."""
        each = self._hypothesis.spec.join.views
        return sum(size + (each > 1) * each * min(size, self._orbits) for size in self.sizes)

    @property
    def held_out_model(self) -> InvariantModel:
        """It has not seen the first fold."""
        return self._model_of(self.solution.blends[0])

    def fit(self, examples: Labelled, cancel: CancelToken, resume: Snapshot | None = None) -> Iterator[News]:
        """It keeps no snapshot, as what is costly stays in the cache of features."""
        hypothesis, self._device = self._hypothesis, examples.device
        join, featurizer, schema = hypothesis.join, hypothesis.featurizer, hypothesis.schema
        assert isinstance(featurizer, MemberFeatures)
        members = dict(zip(hypothesis.spec.members, featurizer.sizes, strict=True))
        for size in self.sizes:
            cancel.check()
            seen = first(examples, size)
            views = observed = yield from featurized(featurizer, join.nearest_view, 1, seen)
            if (count := join.plan.views) > 1:
                views = yield from featurized(
                    featurizer, lambda x: next(join.views(x, count)), count, first(seen, self._orbits)
                )
            assert seen.folds is not None
            y, trees = (
                targets_of(seen, schema, regresses=hypothesis.spec.regresses),
                self._trees if size == self.steps else SEARCH_TREES,
            )
            self.solution = self._solver.solve(members, observed[0], views, y, seen.folds.cpu(), trees)
            self.model = self._model_of(self.solution.blends[-1])
            del views, observed
            outputs = self.solution.fitted_outputs
            fitted = first(seen, len(outputs))
            misses = (
                (outputs - y[: len(outputs)]).square().mean() / 2
                if y.shape[1] == 1
                else nn.functional.cross_entropy(outputs, fitted.y.cpu())
            )
            yield Report(size, [float(misses)], metric(outputs.to(self._device), fitted, schema))

    def _model_of(self, blend: Blend) -> InvariantModel:
        """The solver goes on using its heads on the CPU."""
        moved = blend if self._device.type == "cpu" else deepcopy(blend).to(self._device)
        return InvariantModel(self._hypothesis, moved)
