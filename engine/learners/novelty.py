"""Tells examples that are unlike the training data, by how far they lie from the nearest part of it.

A result is shared, so it keeps no example, but only the means of small clusters of them.
Examples are described over all of a model's views, so a change that it ignores does not move them. The limit
is a conformal one: a quantile of the distances that training examples have from those of other groups."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.tensors import as_float, batches_of
from asymmetry.engine.learners.features.featurizer import Calibrated, Featurizer, PropertyValues
from asymmetry.engine.learners.gram import eigenpairs
from asymmetry.engine.learners.heads.members import BACKBONE, MEMBERS, MemberFeatures, tensors_under
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.symmetries.join import Join, views_together
from asymmetry.engine.symmetries.symmetry import Property, transformations_in

FALSE_FLAGS, FOLDS, SHRINKAGE = 0.02, 10, 0.1
IN_A_MEAN = 5
"""The fewest examples behind a stored mean."""
NEIGHBOURS = {"means": 1, "examples": 3}
"""By what a result stores, how many of the nearest count. Format 5 has examples."""
FEWEST_EXAMPLES, EXAMPLES, VIEWS = 10, (100, 400), 4000
"""Below the first there is no flag. The examples that are used are as many as have so many views in all."""
FEATURES, TABLE_WEIGHTS, CALIBRATING, SAMPLED_VIEWS = 512, 2**14, 64, 2
SKETCH, FARTHEST, ROUNDING = 96, 1000.0, 0.01
"""Results store sketches, so a change to how they are made needs arrays of a new name."""
STEPS = (1, 2, 4, 12)
AT_ONCE = 128


class Describer:
    """Gives blocks of numbers for each example: its values' levels, which most features are made to overlook;
    some fixed features; and those of a pretrained network, where the model works them out anyway."""

    def __init__(self, hypothesis: Hypothesis, tensors: Mapping[str, Tensor], device: torch.device) -> None:
        spec, schema = hypothesis.spec, hypothesis.schema
        self._properties = _properties_seen(hypothesis)
        plan = spec.join.model_copy(update={"samples": min(spec.join.samples, SAMPLED_VIEWS)})
        self.join = Join(plan, transformations_in(hypothesis.symmetries))
        example = torch.zeros(1, *schema.shape, device=device)
        self.features = None if self._properties else _feature_class(hypothesis)(tensors, example)
        self.pretrained: Featurizer | None = None
        # Calibrating for what is ignored only roughly takes fresh views, which a backbone cannot afford.
        if BACKBONE in spec.members and not spec.join.sampled:
            assert isinstance(hypothesis.featurizer, MemberFeatures)
            self.pretrained, sizes = hypothesis.featurizer, hypothesis.featurizer.sizes
            first = sum(sizes[: (at := spec.members.index(BACKBONE))])
            self._backbone_columns = slice(first, first + sizes[at])
        self._is_number = torch.tensor([each.type == "number" for each in schema.columns], device=device)

    @classmethod
    def calibrated(cls, hypothesis: Hypothesis, x: Tensor, seed: int) -> Self:
        schema, tensors = hypothesis.schema, {}
        if not _properties_seen(hypothesis):
            size = min(FEATURES // 2, TABLE_WEIGHTS // len(schema.columns)) if schema.columns else FEATURES
            tensors = _feature_class(hypothesis).calibration(
                hypothesis.join.as_observed(x).cpu(), schema, size, torch.Generator().manual_seed(seed)
            )
        return cls(hypothesis, tensors, x.device)

    def __call__(self, x: Tensor, cancel: CancelToken) -> list[Tensor]:
        """On the CPU, for a batch of floats."""
        by_batch, fewest = [], self.pretrained.fewest_views if self.pretrained else 1
        with torch.no_grad():
            for views in self.join.views(x, views_together(x, fewest)):
                cancel.check()
                by_batch.append(list(self._blocks(views)))
        return [
            each.cpu() for each in self._pooled([torch.cat(each) for each in zip(*by_batch, strict=True)])
        ]

    def all_views_at_once(self, x: Tensor) -> list[Tensor]:
        """The same, as an exported program needs it."""
        return self._pooled(list(self._blocks(next(self.join.views(x, self.join.plan.views)))))

    def _pooled(self, blocks: Sequence[Tensor]) -> list[Tensor]:
        levels, *features = (each.reshape(self.join.plan.views, -1, each.shape[1]) for each in blocks)
        extremes = torch.cat([levels.amin(dim=0), levels.amax(dim=0)], dim=1)
        return [extremes, *(each.mean(dim=0) for each in features)]

    def _blocks(self, views: Tensor) -> Iterator[Tensor]:
        if self._properties or len(self._is_number):
            values = self._properties(views) if self._properties else views
            numbers = values if self._properties else values * self._is_number
            yield torch.cat([numbers, values.isnan().float()], dim=1)
        else:
            yield _levels(views)
        if self.features:
            yield self.features(views)
        if self.pretrained:
            yield self.pretrained(views)[:, self._backbone_columns]


class NoveltyDetector:
    """It is made of `arrays` alone, which a result stores."""

    def __init__(
        self, hypothesis: Hypothesis, arrays: Mapping[str, NDArray[Any]], device: torch.device
    ) -> None:
        self.describer = Describer(hypothesis, tensors_under(arrays, "features."), device)
        self._stored = {name: each.float() for name, each in tensors_under(arrays, "").items()}

    def __call__(self, x: Tensor, cancel: CancelToken) -> Floats:
        """Above 0 where an example of this batch of floats is unlike the training data."""
        return self.strangeness(self.describer(x, cancel)).double().numpy()

    def strangeness(self, blocks: Sequence[Tensor]) -> Tensor:
        stored = self._stored
        references = (
            {name.removeprefix(f"{at}."): each for name, each in stored.items() if name.startswith(f"{at}.")}
            for at in range(len(blocks))
        )
        distances = torch.stack(list(map(_distances, blocks, references)))
        return _combined(distances, stored["usual"], stored["spread"]) - stored["limit"]


def fitted_detector(
    hypothesis: Hypothesis,
    x: Tensor,
    groups: Codes | None,
    device: torch.device,
    seed: int,
    cancel: CancelToken,
) -> dict[str, NDArray[Any]]:
    """The arrays of a detector, from the first of these shuffled examples; none, if they are too few."""
    plan = hypothesis.spec.join
    views = len(plan.words) * (2 * min(plan.samples, SAMPLED_VIEWS) if plan.sampled else 1)
    x = x[: max(EXAMPLES[0], min(EXAMPLES[1], VIEWS // views))]
    if len(x) < FEWEST_EXAMPLES:
        return {}
    folds = (
        np.unique(np.arange(len(x)) if groups is None else groups[: len(x)], return_inverse=True)[1] % FOLDS
    )
    if len(x) - np.bincount(folds).max() < IN_A_MEAN:  # Nearly all are of one group.
        folds = np.arange(len(x)) % FOLDS
    typical = x if hypothesis.schema.columns else x[:CALIBRATING]
    describer = Describer.calibrated(hypothesis, as_float(typical.to(device)), seed)
    generator, parts = torch.Generator(device).manual_seed(seed), []
    # What is ignored only roughly does move an example, so each is also kept as changed at random.
    changes = [[], [transformations_in(hypothesis.symmetries)[name] for name in plan.sampled]]
    changes = changes[: 1 + bool(plan.sampled)]
    for symmetries in changes:
        for batch in batches_of(x, most=AT_ONCE, fewest=hypothesis.fewest_examples):
            changed = as_float(batch.to(device))
            for each in symmetries:
                changed = each.sample(changed, generator)
            parts.append(describer(changed, cancel))
    stored = _calibrated(
        [torch.cat(each) for each in zip(*parts, strict=True)], torch.as_tensor(folds), len(changes)
    )
    features = describer.features.arrays() if describer.features else {}
    return {name: each.numpy() for name, each in stored.items()} | {
        f"features.{name}": each for name, each in features.items()
    }


def _calibrated(blocks: Sequence[Tensor], folds: Tensor, versions: int) -> dict[str, Tensor]:
    """Each block has so many versions of all the examples, one after the other."""
    stored: dict[str, Tensor] = {}
    count, folds, distances = len(folds), folds.repeat(versions), torch.empty(len(blocks), len(blocks[0]))
    for at, block in enumerate(blocks):
        for fold in set(folds.tolist()):
            others = _reference(block[folds != fold], versions, own_units=at == 0)
            distances[at, folds == fold] = _distances(block[folds == fold], others)
        stored |= {
            f"{at}.{name}": each for name, each in _reference(block, versions, own_units=at == 0).items()
        }
    usual, far = distances.quantile(torch.tensor([0.5, 0.9]), dim=1, keepdim=True)
    spread = (far - usual).maximum(0.1 * usual).clamp(min=0.1)
    scores = _combined(distances, usual, spread).reshape(versions, -1).sort(dim=1, descending=True).values
    above = max(1, math.floor(FALSE_FLAGS * (count + 1)))
    return stored | {
        "usual": usual,
        "spread": spread,
        "limit": scores[:, above - 1].max() + ROUNDING,
        "false_flag_rate": torch.tensor(max(FALSE_FLAGS, 1 / (count + 1)), dtype=torch.float64),
    }


def _reference(block: Tensor, versions: int, *, own_units: bool) -> dict[str, Tensor]:
    """Means to measure distances from. They are whitened, so that a step in a direction where they hardly
    vary counts for more than one along the differences between the classes."""
    known = block.where(block.isfinite(), torch.nan).double()
    centre = known.nanmean(dim=0).nan_to_num()
    spread = (known - centre).square().nanmean(dim=0).sqrt().nan_to_num()
    # A feature that hardly varies must not be blown up to the size of the others, nor must rounding.
    scale = spread + (1e-4 * (centre.abs() + 1) if own_units else 0.1 * spread.mean() + 1e-4)
    sketch = _sketched(block, centre.float(), scale.float()).double()
    variances, directions = eigenpairs(sketch.T @ sketch / len(sketch))
    whitening = (directions / (variances + SHRINKAGE * variances.mean().clamp(min=1)).sqrt()).half()
    means = _cluster_means(sketch @ whitening.double(), IN_A_MEAN * versions).half()
    return {"centre": centre.float(), "scale": scale.float(), "whitening": whitening, "means": means}


def _cluster_means(points: Tensor, size: int) -> Tensor:
    """The outermost point takes its nearest others, again and again (Domingo-Ferrer and Mateo-Sanz)."""
    apart, clusters = torch.cdist(points, points).numpy(), np.zeros(len(points), np.int64)
    count = 1
    for outermost in np.argsort(-apart.sum(axis=1), kind="stable"):
        if clusters[outermost] == 0 and len(points) >= (count + 1) * size:
            free = np.flatnonzero(clusters == 0)
            clusters[free[np.argpartition(apart[outermost, free], size)[:size]]] = count
            count += 1
    members = torch.nn.functional.one_hot(torch.as_tensor(clusters), count).double()
    return members.T @ points / members.sum(dim=0)[:, None]


def _sketched(block: Tensor, centre: Tensor, scale: Tensor) -> Tensor:
    """Standardised, and summed with random signs into a few columns, which roughly keeps distances."""
    values, stream = ((block - centre) / scale).nan_to_num(), np.random.RandomState(0)  # It never changes.
    order, signs = stream.permutation(len(centre)), 2.0 * stream.randint(2, size=len(centre)) - 1
    signed = (
        values.clamp(-FARTHEST, FARTHEST).index_select(1, torch.as_tensor(order))
        * torch.as_tensor(signs).float()
    )
    padded = torch.nn.functional.pad(signed, (0, -len(centre) % (width := min(SKETCH, len(centre)))))
    return padded.reshape(-1, padded.shape[1] // width, width).sum(dim=1)


def _distances(block: Tensor, reference: Mapping[str, Tensor]) -> Tensor:
    """Each example's mean distance from its nearest neighbours."""
    sketch = _sketched(block, reference["centre"], reference["scale"]).double()
    name = "means" if "means" in reference else "examples"
    own, others = sketch @ reference["whitening"].double(), reference[name].double()
    squares = (own * own).sum(dim=1, keepdim=True) - 2 * own @ others.T + (others * others).sum(dim=1)
    return squares.float().clamp(min=0).topk(NEIGHBOURS[name], dim=1, largest=False).values.sqrt().mean(dim=1)


def _combined(distances: Tensor, usual: Tensor, spread: Tensor) -> Tensor:
    """From blocks x examples. An example is as strange as it is in its strangest block."""
    return ((distances - usual) / spread).amax(dim=0)


def _levels(views: Tensor) -> Tensor:
    """Of each channel: its mean, its deviation, and how much it changes over short and longer steps."""
    values = views.flatten(2)
    means, sizes = values.mean(dim=2), [values.std(dim=2, correction=0)]
    for step in (each for each in STEPS if each < min(views.shape[2:])):
        changes = (
            views.narrow(axis, step, side - step) - views.narrow(axis, 0, side - step)
            for axis, side in enumerate(views.shape[2:], 2)
        )
        sizes.append(torch.stack([each.abs().flatten(2).mean(dim=2) for each in changes]).mean(dim=0))
    rounding = 1e-3 * values.flatten(1).abs().amax(dim=1, keepdim=True) + 1e-20
    return torch.cat([means, (torch.cat(sizes, dim=1) + rounding).log()], dim=1)


def _properties_seen(hypothesis: Hypothesis) -> PropertyValues | None:
    """A model that ignores some property sees nothing but the others."""
    properties = {name: each for name, each in hypothesis.symmetries.items() if isinstance(each, Property)}
    seen = [each for name, each in properties.items() if name in hypothesis.spec.edges]
    return PropertyValues(seen) if len(seen) < len(properties) else None


def _feature_class(hypothesis: Hypothesis) -> type[Calibrated]:
    members = (MEMBERS[name] for name in next(iter(hypothesis.schema.modality.learners.values())))
    return next(each.features for each in members if each.features and not each.grows_trees)
