"""Trains an orbit model on each fold."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.core.memory import on_most
from asymmetry.engine.data.metrics import metric
from asymmetry.engine.learners.features.featurizer import RawValues
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.learner import Report
from asymmetry.engine.learners.networks.loop import (
    CALIBRATION_EXAMPLES,
    Loop,
    finite_means,
    in_runs_of,
    steps_at_once,
    without_tiny_values,
)
from asymmetry.engine.learners.networks.network import Network
from asymmetry.engine.learners.networks.stack import Stack
from asymmetry.engine.learners.registry import new_network
from asymmetry.engine.search.folds import Fold
from asymmetry.engine.search.orbit.views import Views
from asymmetry.engine.symmetries.symmetry import Move
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.schedules import ORBIT_VIEWS

CHANCE = 0.6
JITTER = 1 / 16
RARE = 0.2
"""A class with less than this part of an even share is drawn as if it had that much."""
MOST_BOOST = 10
BALANCE_PACE = 5
"""A balance is one number, and must be learnt before the network's many weights have mimicked it."""
Batch = tuple[Tensor, Tensor, Tensor]
"""By fold: the rows, their encoded views, and which symmetries each example's views vary."""


class OrbitFit(Loop[Batch]):
    """The network gives E(x, y): log p(y | x), plus an energy for each symmetry that is being varied.

    Each example gets views under a random subset of the symmetries. The loss is the cross-entropy over pairs
    of a view and a label, plus that of the label alone, summed over the views. A random
    subset of `blanks` hides its columns, so that the network learns to predict from any set of them.
    """

    def __init__(
        self,
        problem: Problem,
        hypothesis: Hypothesis,
        views: Views,
        folds: Sequence[Fold],
        blanks: Sequence[Move] = (),
    ) -> None:
        self._blanks = blanks
        self._problem, self._hypothesis, self._views, self._folds = problem, hypothesis, views, folds
        schedule = problem.schedules.orbit(hypothesis, len(folds[0].fitted), len(folds), blanks=bool(blanks))
        seed, device = problem.experiment.seed, problem.hypotheses.context.device
        self._chooser = np.random.default_rng(seed)
        self._generator = torch.Generator(device).manual_seed(seed)
        self._labels = problem.data.train.y.cpu().numpy()
        counts = np.bincount(self._labels, minlength=len(hypothesis.schema.classes))
        self._boosts = np.clip(RARE * counts.mean() / counts.clip(min=1), 1, MOST_BOOST)
        self._log_boosts = problem.hypotheses.context.tensor(np.log(self._boosts, dtype=np.float32))[:, None]
        # The balance of a number's ranges would absorb its spread, and so distort the mean that is read off.
        self._places = problem.data.train.environments if problem.data.train.values is None else None
        shape = len(folds), len(problem.data.environments) + 1, len(counts)
        self._balances = torch.zeros(shape, device=device, requires_grad=self._places is not None)
        """Each environment's own class balance, so that the network gains nothing by telling them apart."""
        self.networks = [new_network(hypothesis, seed).to(device) for _ in folds]
        for network, fold in zip(self.networks, folds, strict=True):
            on_most(partial(self._calibrate, network, fold), CALIBRATION_EXAMPLES // ORBIT_VIEWS)
        self._stack = Stack(self.networks)
        self._recent: list[tuple[Tensor, Tensor]] = []
        super().__init__(self._stack, schedule, [self._balances])

    def _objective(self, batch: Batch) -> Tensor:
        rows, encoded, varied = batch
        (folds, size), classes = rows.shape, len(self._boosts)
        outputs: Tensor = self._stack(encoded)
        outputs.register_hook(without_tiny_values)  # type: ignore[no-untyped-call]
        self._recent.append((outputs.detach()[0, :size, :classes], rows[0]))
        # Folds x views x outputs x examples: with the examples last, the short sums are vectorised.
        by_view = outputs.reshape(folds, -1, size, outputs.shape[2]).mT.contiguous()
        logits, heads = torch.split(by_view, [classes, varied.shape[1]], dim=2)
        if self._places is not None:
            own_fold = torch.arange(folds, device=rows.device)[:, None]
            logits = logits + BALANCE_PACE * self._balances[own_fold, self._places[rows]].mT[:, None]
        # The boosts go into the loss as they went into the draw, so the network learns the true shares.
        energies = (
            logits.log_softmax(dim=2) + self._log_boosts + (heads * varied[:, None]).sum(2, keepdim=True)
        )
        labels = self._problem.data.train.y[rows][:, None, None].expand(-1, by_view.shape[1], -1, -1)
        pairs = energies.flatten(1, 2).log_softmax(dim=1).view_as(energies).gather(2, labels)
        # The first pair's loss and the label's, whose log is the first less its share of the sum.
        return (pairs.log_softmax(dim=1) - 2 * pairs)[:, 0].sum() / size

    def _report(self) -> Report:
        """On the observed view in the first fold."""
        logits, rows = map(torch.cat, zip(*self._recent, strict=True))
        self._recent.clear()
        seen = self._problem.data.train.labels_of(rows)
        loss = torch.nn.functional.cross_entropy(logits, seen.y)
        return Report(self.step, finite_means([loss[None]]), metric(logits, seen, self._hypothesis.schema))

    def _batches(self, size: int) -> Iterator[Batch]:
        train = self._problem.data.train
        steps = steps_at_once(len(self._folds) * size * train.x[0].numel(), train.device)
        for drawn in zip(
            *(in_runs_of(steps * size, self._epochs(fold)) for fold in self._folds), strict=True
        ):
            rows = np.stack([each.reshape(steps, size) for each in drawn], axis=1)
            inputs, varied = self._inputs(rows.flatten())
            # As folds x steps x views x examples.
            by_fold = torch.unflatten(inputs, 1, rows.shape).movedim((2, 0), (0, 2))
            encoded = [
                torch.unflatten(network.encoded(each.flatten(0, 2)), 0, (steps, -1))
                for network, each in zip(self.networks, by_fold, strict=True)
            ]
            subsets = torch.unflatten(varied, 0, rows.shape).mT.float().contiguous()
            yield from zip(
                self._problem.hypotheses.context.tensor(rows),
                torch.stack(encoded, dim=1),
                subsets,
                strict=True,
            )

    def _epochs(self, fold: Fold) -> Iterator[NDArray[np.int64]]:
        boosts = self._boosts[self._labels[fold.fitted]]
        while True:
            epoch = np.repeat(fold.fitted, (boosts + self._chooser.random(len(boosts))).astype(int))
            yield self._chooser.permutation(epoch)

    def _calibrate(self, network: Network, fold: Fold, count: int) -> None:
        network.calibrate(self._inputs(self._chooser.permutation(fold.fitted)[:count])[0].flatten(0, 1))

    def _inputs(self, rows: NDArray[np.int64]) -> tuple[Tensor, Tensor]:
        """What the network is shown, as views x examples, and which symmetries each example's views vary."""
        names = self._hypothesis.spec.weighs_views
        count = ORBIT_VIEWS if names else 1
        draws = torch.rand(
            len(rows), len(names), generator=self._generator, device=self._problem.data.train.device
        )
        varied = draws < (CHANCE if len(names) > 1 else 1)
        moved = {names[at]: varied[:, at].repeat(count - 1) for at in self._chooser.permutation(len(names))}
        views = self._views.drawn(self._problem.data.train.inputs(rows), moved, count, self._generator)
        if self._blanks:
            views = self._blanked(views)
        sees_pixels = isinstance(self._hypothesis.featurizer, RawValues)
        if names and self._hypothesis.schema.modality.has_pixels and sees_pixels:
            views = self._jittered(views.flatten(0, 1)).reshape(views.shape)
        if self._hypothesis.spec.join.views == 1:
            return torch.unflatten(
                next(self._hypothesis.inputs(views.flatten(0, 1))), 0, views.shape[:2]
            ), varied
        # An example's views stay next to each other, and so get one element of what the hypothesis ignores.
        shown = self._hypothesis.random_input(
            views.transpose(0, 1).flatten(0, 1), self._generator, self._chooser
        )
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
