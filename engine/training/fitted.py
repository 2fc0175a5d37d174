"""What any learner leaves of one hypothesis: a model, and its answers for examples that it has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.tensors import Labelled, as_array
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.spec.model import ModelSpec
from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.stats.costs import losses, mean_and_error, numeric_losses
from asymmetry.engine.training.splits import Pool


@dataclass(frozen=True, eq=False)
class Fitted:
    number: int
    """That of its events."""
    by_fold: Sequence[InvariantModel]
    """Each has not seen the fold of its place. A network may have only the first few."""
    on_all: Callable[[], InvariantModel]
    """Makes the model of all examples, which for a network takes another training."""
    held: Codes
    """The places in the pool of the examples that were held out, in rising order."""
    outputs: Tensor
    """For those, out of fold."""
    train_loss: float
    train_metric: float
    seconds: float
    steps: int = 0
    """Of a network's training."""

    @cached_property
    def model(self) -> InvariantModel:
        return self.on_all()

    @property
    def twin(self) -> InvariantModel:
        """It has not seen the validation examples."""
        return self.by_fold[0]

    @property
    def spec(self) -> ModelSpec:
        return self.twin.hypothesis.spec

    def at(self, places: Codes) -> Tensor:
        """The outputs for some of the held-out examples."""
        return self.outputs[torch.as_tensor(np.searchsorted(self.held, places), device=self.outputs.device)]

    def out_of_fold(self, shown: Tensor, folds: Tensor, cancel: CancelToken) -> Tensor:
        """Of a plain model, for versions of held-out examples: each from the fit that has not seen its fold.
        A network is shown the examples, and a blend their features."""
        places = {fold: (folds == fold).nonzero()[:, 0] for fold in sorted(set(folds.tolist()))}
        outputs = [
            model.classifier(shown[rows]) if self.spec.members else model.predict(shown[rows], cancel)
            for fold, rows in places.items()
            for model in [self.by_fold[fold]]
        ]
        return torch.cat(outputs)[torch.cat(list(places.values())).argsort()]


def losses_of(outputs: Tensor | Floats, examples: Labelled) -> Floats:
    """Of each example, in nats. One output is a numeric label."""
    outputs = as_array(outputs) if isinstance(outputs, Tensor) else outputs
    if outputs.shape[1] == 1 and examples.values is not None:
        return numeric_losses(outputs[:, 0] - as_array(examples.values))
    return losses(outputs, examples.y.cpu().numpy())


def training_loss(held_out: Tensor, fitted: Tensor, examples: Labelled) -> float:
    """From outputs for the first examples. Fewer are `fitted` than `held_out`, so it goes by what fitting
    gains on those, and a model that learns nothing gains nothing."""
    whole, unseen, seen = (
        float(losses_of(each, examples.first(len(each))).mean())
        for each in (held_out, held_out[: len(fitted)], fitted[: len(held_out)])
    )
    return max(0.0, whole - unseen + seen)


def added_loss(pool: Pool, ours: Fitted, other: Fitted) -> tuple[float, float]:
    """The nats an example that ours loses beside the other, where both held out; and the standard error."""
    places = np.intersect1d(ours.held, other.held)
    own, theirs = (losses_of(each.at(places), pool.examples.labels_of(places)) for each in (ours, other))
    return mean_and_error(own - theirs, pool.units(places))
