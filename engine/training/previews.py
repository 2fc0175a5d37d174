"""The points of a closed-form fit's curves, while its features are worked out and its heads are solved."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from asymmetry.engine.data.metrics import metric
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.training.fitted import training_loss
from asymmetry.engine.training.meter import Meter

GROWTH, FEWEST_SOLVED, MOST_SOLVED = 3, 10, 400
QUICK_SECONDS = 0.15
"""The quick blend grows past MOST_SOLVED examples only while it is solved so fast."""
STRIDE = 1 / 3
"""While the final blend is solved, each point goes this share of the way that is left, on a log scale."""
ALL = -1
Answers = Callable[[Tensor, int], Tensor]
"""A model's outputs for views x examples x features, when it has not seen a fold or has seen ALL."""


@dataclass(frozen=True)
class Preview:
    held_out: Tensor
    """The outputs, out of fold, for the first examples."""
    train_loss: float
    train_metric: float
    unseen_metric: float
    """On the first test examples or, without any, on those held out."""


class Previews:
    """A blend is solved once, at the end. Meanwhile a quick one is solved on ever more of the first examples,
    and measured on all that have come since. The final blend owes nothing to them."""

    def __init__(
        self,
        meter: Meter,
        schema: Schema,
        examples: Labelled,
        test: Labelled | None,
        tell: Callable[[Preview], None],
        at_once: int = 0,
    ) -> None:
        """Those of up to `at_once` examples are always made, and the others only if the fit takes long."""
        self._schema, self._examples, self._tell = schema, examples, tell
        self._order = np.random.default_rng(0).permutation(len(test or ()))
        self._test, self._at_once = test.take(self._order) if test else None, at_once * meter.is_heard
        self._test_features: list[Tensor] = []
        self._held_out: list[Tensor] = []
        self._meter, self._told, self._solved, self._seconds = meter, 0, 0, 0.0

    def follow(
        self, folds: Tensor, solve: Callable[[Tensor], Answers], featurize: Callable[[Tensor], Tensor]
    ) -> Self:
        """For examples with these folds."""
        self._folds, self._solve, self._featurize, total = folds, solve, featurize, len(folds)
        shares = range(math.ceil(math.log(total, GROWTH)), 0, -1)
        self._sizes = [size for each in shares if (size := total // GROWTH**each) >= FEWEST_SOLVED]
        return self

    def look(self, views: Tensor) -> None:
        """At the features so far."""
        for size in self._sizes:
            if self._told < size <= min(self._at_once, views.shape[1]):
                self._refit(views[:, :size])
                self._measure(views[:, :size])
        if not self._meter.owes_a_point:
            return
        # The last step is the final blend's, so the points only ever near it.
        total, told = len(self._folds), max(self._told, FEWEST_SOLVED)
        reach = views.shape[1] if views.shape[1] < total else math.ceil(told * (total / told) ** STRIDE)
        if self._told < reach < total:
            most = reach if self._seconds < QUICK_SECONDS else min(reach, MOST_SOLVED)
            if sizes := [size for size in self._sizes if self._solved < size <= most]:
                self._refit(views[:, : sizes[-1]])
            if self._solved:
                self._measure(views[:, :reach])

    def draw_on(self, batches: Iterator[Tensor]) -> None:
        """These give the features so far, and are worked through by `meanwhile` and `all_views`."""
        self._batches, self._views = batches, next(batches)
        self.look(self._views)

    def meanwhile(self) -> None:
        """For other work to call. A point needs all the views of its examples, ahead of their turn."""
        if self._meter.owes_a_point:
            self._views = next(self._batches, self._views)
            self.look(self._views)

    def all_views(self) -> Tensor:
        for views in self._batches:
            self._views = views
            self.look(views)
        return self._views

    def end_with(self, answers: Answers) -> None:
        """Those of the final blend."""
        self._answers = answers

    def on_test(self) -> Tensor | None:
        """The final blend's outputs, if previews have already worked out some of the features."""
        return self._on_test(len(self._order))[self._order.argsort()] if self._test_features else None

    def _on_test(self, count: int) -> Tensor:
        assert self._test is not None
        if len(more := self._test.x[sum(each.shape[1] for each in self._test_features) : count]):
            self._test_features.append(self._featurize(more))
        return self._answers(torch.cat(self._test_features, dim=1), ALL)

    def _refit(self, views: Tensor) -> None:
        began = time.monotonic()
        self._answers, self._held_out, self._solved = self._solve(views), [], views.shape[1]
        self._fitted, self._seconds = self._answers(views, ALL), time.monotonic() - began

    def _measure(self, views: Tensor) -> None:
        known, self._told = sum(map(len, self._held_out)), views.shape[1]
        folds, new = self._folds[known : self._told], views[:, known:]
        outputs = self._fitted.new_empty(len(folds), self._fitted.shape[1])
        for fold in set(folds.tolist()):
            outputs[folds == fold] = self._answers(new[:, folds == fold], fold)
        self._held_out.append(outputs)
        held_out, examples = torch.cat(self._held_out), self._examples
        unseen = (self._on_test(self._told), self._test) if self._test else (held_out, examples)
        loss = training_loss(held_out, self._fitted, examples)
        self._tell(Preview(held_out, loss, self._metric(self._fitted, examples), self._metric(*unseen)))

    def _metric(self, outputs: Tensor, examples: Labelled) -> float:
        return metric(outputs.to(examples.device), examples.first(len(outputs)), self._schema)
