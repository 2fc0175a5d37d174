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
from asymmetry.engine.training.evaluate import figure
from asymmetry.engine.training.optimiser import Optimiser
from asymmetry.engine.training.tensors import Labelled, as_float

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
    """Over the batches since the last report."""

    step: int
    losses: list[float]
    figure: float
    """The accuracy, or error, on the true labels."""


def without_tiny_values(gradient: Tensor) -> Tensor:
    """Examples that are learnt by heart send back denormal numbers, on which a CPU is very slow."""
    return torch.nn.functional.hardshrink(gradient, 1e-10)


def is_time_to_report(step: int, steps: int) -> bool:
    return (steps - step) % max(1, min(STEPS_BETWEEN_REPORTS, steps // FEWEST_REPORTS)) == 0


def finite_means(losses: list[Tensor]) -> list[float]:
    means: list[float] = torch.stack(losses).mean(dim=0).tolist()
    if not all(map(math.isfinite, means)):
        raise InputError(
            "Training diverged: the loss is no longer a number. Lower learning_rate under "
            "[training], and check that no symmetry makes infinite values."
        )
    return means


class Fit:
    """Each step shows one random view of each example. By Jensen's inequality, that loss bounds the loss of
    the model that averages all views, at the price of one."""

    def __init__(
        self,
        model_class: ModelClass,
        examples: Labelled,
        schedule: Schedule,
        seed: int,
        other_labels: Tensor | None = None,
    ) -> None:
        """The first model learns the examples' labels, and one more each row of `other_labels`."""
        self._class, self._examples, self._schedule = model_class, examples, schedule
        self._x = x = examples.x
        self._labels = (
            examples.y[None] if other_labels is None else torch.cat([examples.y[None], other_labels])
        )
        self._chooser = np.random.default_rng(seed)
        self._generator = torch.Generator(x.device).manual_seed(seed)
        self._fixed_inputs = None
        if model_class.sees_properties and model_class.spec.join.views == 1:
            self._fixed_inputs = torch.cat(
                [next(model_class.inputs(as_float(part))) for part in torch.split(x, 1024)]
            )
        typical = self._inputs(next(self._batches(CALIBRATION_EXAMPLES)))
        self.models = [
            InvariantModel(model_class, model_class.new_network(seed)).to(x.device) for _ in self._labels
        ]
        for model in self.models:
            model.network.calibrate(typical)

    def train(self, cancel: CancelToken) -> Iterator[Report]:
        steps = self._schedule.steps
        parameters: list[Tensor] = [parameter for model in self.models for parameter in model.parameters()]
        optimiser = Optimiser(parameters, self._schedule.learning_rate, steps, self._schedule.weight_decay)
        recent: list[tuple[Tensor, Tensor, Tensor]] = []
        for step, batch in zip(range(1, steps + 1), self._batches(self._schedule.batch_size), strict=False):
            cancel.check()
            inputs = self._inputs(batch)
            outputs = torch.stack([model.network(inputs) for model in self.models])
            outputs.register_hook(without_tiny_values)  # type: ignore[no-untyped-call]
            losses, objective = self._losses(outputs, batch)
            optimiser.step(objective)
            recent.append((losses.detach(), outputs[0].detach(), batch))
            if is_time_to_report(step, steps):
                all_losses, all_outputs, rows = map(list, zip(*recent, strict=True))
                recent.clear()
                seen = self._examples.labels_of(torch.cat(rows))
                yield Report(
                    step, finite_means(all_losses), figure(torch.cat(all_outputs), seen, self._class.schema)
                )

    def _losses(self, outputs: Tensor, batch: Tensor) -> tuple[Tensor, Tensor]:
        """Each model's loss, and what is minimised."""
        if self._class.spec.regresses and self._examples.amounts is not None:
            losses = (outputs[:, :, 0] - self._examples.amounts[batch]).square().mean(dim=1) / 2
            return losses, losses.sum()
        surprise = -outputs.log_softmax(dim=2)
        losses = surprise.gather(2, self._labels[:, batch, None]).mean(dim=(1, 2))
        return losses, losses.lerp(surprise.mean(dim=(1, 2)), self._schedule.smoothing).sum()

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
