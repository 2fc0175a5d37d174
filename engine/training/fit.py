"""Fits models of one class to several sets of labels, side by side on the same batches."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.errors import InputError
from asymmetry.engine.models.invariant import InvariantModel, ModelClass
from asymmetry.engine.training.optimiser import Optimiser
from asymmetry.engine.training.tensors import as_float

CALIBRATION_EXAMPLES = 1024
STEPS_BETWEEN_REPORTS = 100
FEWEST_REPORTS = 12


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.0
    smoothing: float = 0.0


@dataclass(frozen=True)
class Report:
    """Means over the batches since the last report."""

    step: int
    losses: list[float]
    accuracy: float
    """On the first set of labels."""


def _without_tiny_values(gradient: Tensor) -> Tensor:
    """Examples that are learnt by heart send back denormal numbers, on which a CPU is very slow."""
    return torch.nn.functional.hardshrink(gradient, 1e-10)


class Fit:
    """Each step shows one random view of each example. By Jensen's inequality, that loss bounds the loss of
    the model that averages all views, at the price of one."""

    def __init__(
        self, model_class: ModelClass, x: Tensor, labels: Tensor, schedule: Schedule, seed: int
    ) -> None:
        """`labels` has a row for each model."""
        self._class, self._x, self._labels, self._schedule = model_class, x, labels, schedule
        self._chooser = np.random.default_rng(seed)
        self._generator = torch.Generator(x.device).manual_seed(seed)
        self._fixed_inputs = None
        if model_class.sees_properties and model_class.spec.join.views == 1:
            self._fixed_inputs = torch.cat(
                [next(model_class.inputs(as_float(part))) for part in torch.split(x, 1024)]
            )
        typical = self._inputs(next(self._batches(CALIBRATION_EXAMPLES)))
        self.models = [
            InvariantModel(model_class, model_class.new_network(seed)).to(x.device) for _ in labels
        ]
        for model in self.models:
            model.network.calibrate(typical)

    def train(self, cancel: CancelToken) -> Iterator[Report]:
        steps = self._schedule.steps
        parameters: list[Tensor] = [parameter for model in self.models for parameter in model.parameters()]
        optimiser = Optimiser(parameters, self._schedule.learning_rate, steps, self._schedule.weight_decay)
        interval = max(1, min(STEPS_BETWEEN_REPORTS, steps // FEWEST_REPORTS))
        recent: list[Tensor] = []
        for step, batch in zip(range(1, steps + 1), self._batches(self._schedule.batch_size), strict=False):
            cancel.check()
            inputs, labels = self._inputs(batch), self._labels[:, batch]
            logits = torch.stack([model.network(inputs) for model in self.models])
            logits.register_hook(_without_tiny_values)  # type: ignore[no-untyped-call]
            surprise = -logits.log_softmax(dim=2)
            losses = surprise.gather(2, labels[:, :, None]).mean(dim=(1, 2))
            optimiser.step(losses.lerp(surprise.mean(dim=(1, 2)), self._schedule.smoothing).sum())
            right = (logits[0].argmax(dim=1) == labels[0]).float().mean()
            recent.append(torch.cat([losses.detach(), right[None]]))
            if (steps - step) % interval == 0:
                *means, accuracy = torch.stack(recent).mean(dim=0).tolist()
                recent.clear()
                if not all(map(math.isfinite, means)):
                    raise InputError(
                        "Training diverged: the loss is no longer a number. Lower learning_rate under "
                        "[training], and check that no symmetry makes infinite values."
                    )
                yield Report(step, means, accuracy)

    def _inputs(self, batch: Tensor) -> Tensor:
        if self._fixed_inputs is not None:
            return self._fixed_inputs[batch]
        return self._class.random_input(as_float(self._x[batch]), self._generator, self._chooser)

    def _batches(self, size: int) -> Iterator[Tensor]:
        """Endless, and all of one size: what is left over of an epoch waits for the next shuffle."""
        count = len(self._x)
        size = min(size, count)
        while True:
            order = torch.as_tensor(self._chooser.permutation(count), device=self._x.device)
            yield from torch.split(order[: count - count % size], size)
