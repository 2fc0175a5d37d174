"""Makes a foreign model invariant without training it, by what it is shown and how its answers are pooled."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from asymmetry.engine.audit.findings import Performance
from asymmetry.engine.audit.foreign.predictor import ForeignPredictor
from asymmetry.engine.audit.pose import PoseFinder
from asymmetry.engine.audit.predictor import Predictor
from asymmetry.engine.audit.trials import Trials
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.dataset import Examples
from asymmetry.engine.data.tensors import VALUES_IN_A_BATCH, as_float
from asymmetry.engine.symmetries.join import Join
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.symmetries.planner import plan_join
from asymmetry.engine.symmetries.symmetry import Transformations

CHOOSING_EXAMPLES, LEARNING_EXAMPLES, LEARNING_VALUES = 100, 1000, 2**24
LAST_STAGE_OF_SCALE = 1
"""Canonical forms up to this stage set an example's level and scale. Later ones move its parts about."""


class Views(nn.Module):
    """The views of each example that the model is asked about, view after view. `x` is training examples."""

    def __init__(self, symmetries: Mapping[str, Transformations], join: Join, x: Tensor) -> None:
        super().__init__()
        self.join, levelled = join, x
        self.pose: PoseFinder | None = None
        for each in (symmetries[name] for name in join.plan.canonical):
            if each.canonical and each.canonical_stage <= LAST_STAGE_OF_SCALE:
                levelled = each.canonical(levelled)
        # A canonical form has a level and a scale of its own, and the model knows those of the data.
        (mean, spread), (own_mean, own_spread) = _moments(x), _moments(levelled)
        self.scale = torch.where(own_spread > 0, spread / own_spread, 1.0)
        self.shift = (mean - self.scale * own_mean).nan_to_num()

    @property
    def count(self) -> int:
        return 1 if self.pose else self.join.plan.views

    def forward(self, x: Tensor) -> Tensor:
        views = next(self.join.views(x, self.join.plan.views))
        if self.pose:
            views = self.pose(views.reshape(self.join.plan.views, -1, *views.shape[1:]))
        return views * self.scale + self.shift


class Wrapped:
    """A predictor: the mean of the model's probabilities over the views."""

    device = torch.device("cpu")

    def __init__(self, inner: ForeignPredictor, views: Views) -> None:
        self.inner, self.views, self.schema = inner, views, inner.schema

    @property
    def method(self) -> str:
        plan = self.views.join.plan
        steps = ["puts each example into a standard form"] * bool(plan.canonical)
        if plan.views > 1:
            how = (
                "asks the model about the most usual"
                if self.views.pose
                else "averages the model's answers on"
            )
            steps.append(f"{how} {'of ' * bool(self.views.pose)}{plan.views} views")
        return ", and ".join(steps) or "passes each example on"

    def pooled(self, logits: Tensor) -> Tensor:
        return logits.softmax(dim=1).reshape(self.views.count, -1, logits.shape[1]).mean(dim=0)

    def predict(self, x: Tensor, cancel: CancelToken | None = None) -> Tensor:
        parts = torch.split(x.cpu(), max(1, VALUES_IN_A_BATCH // (x[0].numel() * self.views.join.plan.views)))
        with torch.no_grad():
            return torch.cat(
                [self.pooled(self.inner.predict(self.views(as_float(each)), cancel)) for each in parts]
            ).log()


def wrapped(
    inner: ForeignPredictor,
    symmetries: Mapping[str, Transformations],
    train: Examples,
    seed: int,
    cancel: CancelToken,
) -> Wrapped:
    """The wrapper that is most accurate and changes its mind least, on training examples."""
    rows = np.random.default_rng(seed).permutation(len(train))
    kept = min(CHOOSING_EXAMPLES, len(rows) // 2)
    most = min(LEARNING_EXAMPLES, max(CHOOSING_EXAMPLES, LEARNING_VALUES // train.x[0].size))
    choosing, learning = train.take(rows[:kept]), train.x[rows[kept:][:most]]

    def merit(views: Views) -> tuple[float, int]:
        trials = Trials(Wrapped(inner, views), torch.as_tensor(choosing.x), symmetries, seed, cancel)
        after = trials.at_random(list(symmetries)).predicted.numpy()
        before = trials.at({}).predicted.numpy() if views.join.plan.sampled else after
        return float((after == choosing.labels).mean() - (after != before).mean()), -views.count

    candidates = _candidates(
        symmetries, Context(inner.schema), as_float(torch.as_tensor(learning)), seed, cancel
    )
    return Wrapped(inner, max(candidates, key=merit))


def performance(
    predictor: Predictor,
    calls: int,
    symmetries: Mapping[str, Transformations],
    examples: Examples,
    seed: int,
    cancel: CancelToken,
) -> Performance:
    trials, labels = Trials(predictor, torch.as_tensor(examples.x), symmetries, seed, cancel), examples.labels
    began = time.perf_counter()
    before = trials.at({}).predicted.numpy()
    seconds, after = time.perf_counter() - began, trials.at_random(list(symmetries)).predicted.numpy()
    return Performance(
        untouched=float((before == labels).mean()),
        accuracy=float((after == labels).mean()),
        changed=float((after != before).mean()),
        calls=calls,
        seconds=seconds / len(labels),
    )


def _candidates(
    symmetries: Mapping[str, Transformations], context: Context, x: Tensor, seed: int, cancel: CancelToken
) -> Iterator[Views]:
    """A canonical form is exact and cheap, but may look like nothing that the model has seen. Nor has it
    seen the masks of our own models."""
    plans = []
    for last_stage in (np.inf, LAST_STAGE_OF_SCALE, -1):
        allowed = {
            name: replace(
                each, focus=None, canonical=each.canonical if each.canonical_stage <= last_stage else None
            )
            for name, each in symmetries.items()
        }
        if (plan := plan_join(allowed, context, cancel)) in plans:
            continue
        plans.append(plan)
        yield Views(allowed, join := Join(plan, allowed), x)
        if plan.views > 1:
            posed = Views(allowed, join, x)
            posed.pose = PoseFinder.trained(join, x, seed, cancel)
            yield posed


def _moments(x: Tensor) -> tuple[Tensor, Tensor]:
    """Of each channel or column."""
    over = (0, *range(2, x.ndim))
    mean = x.nanmean(dim=over, keepdim=True)
    return mean, (x - mean).square().nanmean(dim=over, keepdim=True).sqrt()
