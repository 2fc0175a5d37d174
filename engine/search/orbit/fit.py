"""Trains an orbit model on each fold."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.models.invariant import ModelClass
from asymmetry.engine.search.folds import Fold
from asymmetry.engine.search.orbit.views import Views
from asymmetry.engine.symmetries.symmetry import Move
from asymmetry.engine.training.evaluate import figure
from asymmetry.engine.training.fit import (
    CALIBRATION_EXAMPLES,
    Report,
    finite_means,
    is_time_to_report,
    without_tiny_values,
)
from asymmetry.engine.training.optimiser import Optimiser
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import as_float

VIEWS, CHANCE = 3, 0.6
JITTER = 1 / 16
RARE = 0.2
"""A class with less than this part of an even share is drawn as if it had that much."""
MOST_BOOST = 10
BALANCE_PACE = 5
"""A balance is one number, and must be learnt before the network's many weights have mimicked it."""
VALUES_AT_ONCE, MOST_STEPS_AT_ONCE = 2**17, 16


class OrbitFit:
    """The network gives E(x, y): log p(y | x), plus an energy for each symmetry that is being varied.

    Each example gets views under a random subset of the symmetries. The loss is the cross-entropy over pairs
    of a view and a label, plus that of the label alone, summed over the views. A random
    subset of `blanks` hides its columns, so that the network learns to predict from any set of them.
    """

    def __init__(
        self,
        problem: Problem,
        model_class: ModelClass,
        views: Views,
        folds: Sequence[Fold],
        blanks: Sequence[Move] = (),
    ) -> None:
        self._blanks = blanks
        self._problem, self._class, self._views, self._folds = problem, model_class, views, folds
        self.schedule = problem.orbit_schedule(
            model_class, len(folds[0].fitted), len(folds), blanks=bool(blanks)
        )
        seed, device = problem.experiment.seed, problem.context.device
        self._chooser = np.random.default_rng(seed)
        self._generator = torch.Generator(device).manual_seed(seed)
        self._labels = problem.train.y.cpu().numpy()
        counts = np.bincount(self._labels, minlength=len(model_class.schema.classes))
        self._boosts = np.clip(RARE * counts.mean() / counts.clip(min=1), 1, MOST_BOOST)
        self._log_boosts = torch.as_tensor(np.log(self._boosts), dtype=torch.float32, device=device)
        shape = len(folds), len(problem.environments) + 1, len(counts)
        self._balances = torch.zeros(shape, device=device, requires_grad=True)
        """Each environment's own class balance, so that the network gains nothing by telling them apart."""
        self.networks = [model_class.new_network(seed).to(device) for _ in folds]
        for network, fold in zip(self.networks, folds, strict=True):
            typical = self._chooser.permutation(fold.fitted)[: CALIBRATION_EXAMPLES // VIEWS]
            network.calibrate(self._inputs(torch.as_tensor(typical, device=device))[0].flatten(0, 1))

    def train(self) -> Iterator[Report]:
        """Reports on the observed view in the first fold."""
        schedule, train, schema = self.schedule, self._problem.train, self._class.schema
        parameters: list[Tensor] = [each for network in self.networks for each in network.parameters()]
        parameters += [self._balances] * bool(self._problem.environments)
        optimiser = Optimiser(parameters, schedule.learning_rate, schedule.steps, schedule.weight_decay)
        recent: list[tuple[Tensor, Tensor]] = []
        for step, (rows, inputs, varied) in zip(range(1, schedule.steps + 1), self._batches(), strict=False):
            self._problem.cancel.check()
            outputs = torch.stack(
                [network(each.flatten(0, 1)) for network, each in zip(self.networks, inputs, strict=True)]
            ).reshape(*inputs.shape[:3], -1)
            outputs.register_hook(without_tiny_values)  # type: ignore[no-untyped-call]
            optimiser.step(self._loss(outputs, rows, varied))
            recent.append((outputs[0, 0, :, : len(schema.classes)].detach(), rows[0]))
            if is_time_to_report(step, schedule.steps):
                logits, seen_rows = map(torch.cat, zip(*recent, strict=True))
                recent.clear()
                seen = train.labels_of(seen_rows)
                loss = torch.nn.functional.cross_entropy(logits, seen.y)
                yield Report(step, finite_means([loss[None]]), figure(logits, seen, schema))

    def _loss(self, outputs: Tensor, rows: Tensor, varied: Tensor) -> Tensor:
        """`outputs` is folds x views x examples x outputs."""
        train, classes = self._problem.train, len(self._log_boosts)
        labels, logits = train.y[rows], outputs[..., :classes]
        # The balance of a number's ranges would absorb its spread, and so distort the mean that is read off.
        if train.environments is not None and train.amounts is None:
            folds = torch.arange(len(rows), device=rows.device)[:, None]
            logits = logits + BALANCE_PACE * self._balances[folds, train.environments[rows]][:, None]
        # The boosts go into the loss as they went into the draw, so the network learns the true shares.
        by_label = logits.log_softmax(dim=3) + self._log_boosts
        energies = (outputs[..., classes:] * varied[:, None]).sum(dim=3)
        total = (energies + by_label.logsumexp(dim=3)).logsumexp(dim=1, keepdim=True)
        own = by_label.gather(3, labels[:, None, :, None].expand(-1, outputs.shape[1], -1, -1))[..., 0]
        pairs = energies + own - total
        return -(pairs[:, 0] + pairs.logsumexp(dim=1)).mean(dim=1).sum()

    def _batches(self) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Rows, inputs and subsets, each by fold. Small examples get the views of many steps at once."""
        x, size, folds = self._problem.train.x, self.schedule.batch_size, len(self._folds)
        steps = min(MOST_STEPS_AT_ONCE, max(1, VALUES_AT_ONCE // (folds * size * x[0].numel())))
        draws = [self._draws(fold, steps * size) for fold in self._folds]
        for drawn in zip(*draws, strict=True):
            rows = torch.as_tensor(
                np.stack([each.reshape(steps, size) for each in drawn], axis=1), device=x.device
            )
            inputs, varied = self._inputs(rows.flatten())
            by_step = torch.unflatten(inputs, 1, rows.shape).movedim(0, 2)
            yield from zip(rows, by_step, torch.unflatten(varied, 0, rows.shape), strict=True)

    def _draws(self, fold: Fold, size: int) -> Iterator[NDArray[np.int64]]:
        waiting, boosts = fold.fitted[:0], self._boosts[self._labels[fold.fitted]]
        while True:
            while len(waiting) < size:
                epoch = np.repeat(fold.fitted, (boosts + self._chooser.random(len(boosts))).astype(int))
                waiting = np.concatenate([waiting, self._chooser.permutation(epoch)])
            yield waiting[:size]
            waiting = waiting[size:]

    def _inputs(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """What the network is shown, as views x examples, and which symmetries each example's views vary."""
        names = self._class.spec.weighs_views
        count = VIEWS if names else 1
        draws = torch.rand(len(rows), len(names), generator=self._generator, device=rows.device)
        varied = draws < (CHANCE if len(names) > 1 else 1)
        moved = {names[at]: varied[:, at].repeat(count - 1) for at in self._chooser.permutation(len(names))}
        views = self._views.drawn(as_float(self._problem.train.x[rows]), moved, count, self._generator)
        if self._blanks:
            views = self._blanked(views)
        if names and self._class.schema.kind == "images" and not self._class.sees_properties:
            views = self._jittered(views.flatten(0, 1)).reshape(views.shape)
        if self._class.spec.join.views == 1:
            return torch.unflatten(next(self._class.inputs(views.flatten(0, 1))), 0, views.shape[:2]), varied
        # An example's views stay next to each other, and so get one element of what the class ignores.
        shown = self._class.random_input(views.transpose(0, 1).flatten(0, 1), self._generator, self._chooser)
        return torch.unflatten(shown, 0, (len(rows), count)).transpose(0, 1), varied

    def _blanked(self, views: Tensor) -> Tensor:
        """Each example has its own chance, so that sets of all sizes are seen equally often."""
        shape = len(self._blanks) + 1, views.shape[1], 1
        chances, *draws = torch.rand(shape, generator=self._generator, device=views.device)
        for blank, draw in zip(self._blanks, draws, strict=True):
            views = torch.where(draw < chances, blank(views.flatten(0, 1)).reshape(views.shape), views)
        return views

    def _jittered(self, images: Tensor) -> Tensor:
        """Crops are often off centre by a pixel, which would give a mirrored or turned view away."""
        height, width = images.shape[2:]
        reach = round(JITTER * min(height, width))
        top, left = self._chooser.integers(2 * reach + 1, size=2).tolist()
        padded = torch.nn.functional.pad(images, [reach] * 4, mode="replicate")
        return padded[:, :, top : top + height, left : left + width]
