"""The cues in a model's own features: recurring things and places, and clusters that look alike."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy.cluster.vq import kmeans
from torch import Tensor
from torch.nn import functional

from asymmetry.engine.stats.arrays import Floats
from asymmetry.engine.suspects.cue import Cue, Sample
from asymmetry.engine.suspects.ties import Flags, screened, tie_of_groups, tie_of_measure

THINGS, THINGS_LISTED, PATCHES_CLUSTERED, SETTLED = 32, 3, 12_000, 1e-3
CLUSTERED, DIRECTIONS, SPARE_CLUSTERS, MOST_CLUSTERS, STARTS = 1000, 16, 4, 16, 12


def things(sample: Sample, patches_of: Callable[[Tensor], Tensor]) -> list[Cue]:
    """`patches_of` gives examples x rows x columns x features."""
    some = torch.as_tensor(sample.each(patches_of, CLUSTERED))
    grid, centre = some.shape[1:3], some.mean(dim=(0, 1, 2))

    def directions(patches: Tensor) -> Tensor:
        return functional.normalize(patches.flatten(1, 2) - centre, dim=2)

    points = directions(some).flatten(0, 1)
    chosen = torch.randperm(len(points), generator=torch.Generator().manual_seed(0))[:PATCHES_CLUSTERED]
    centres = functional.normalize(_centres(points[chosen], THINGS, 1), dim=1)
    nearest = (directions(some) @ centres.T).argmax(dim=2).reshape(-1, *grid)
    rim = torch.ones(grid, dtype=torch.bool)
    rim[1:-1, 1:-1] = False
    whole, outer = (
        torch.bincount(each.flatten(), minlength=len(centres)) for each in (nearest, nearest[:, rim])
    )
    is_place = (outer > whole * rim.float().mean()).numpy()
    likeness = sample.each(lambda x: (directions(patches_of(x)) @ centres.T).amax(dim=1))

    def lit(thing: int, row: int) -> Flags:
        scores = (directions(patches_of(sample.inputs(row))) @ centres.T)[0]
        mask = (scores.argmax(dim=1) == thing) | (scores[:, thing] == scores[:, thing].max())
        return np.asarray(mask.reshape(grid).numpy())

    cues, ranked = [], np.argsort(-screened(likeness, sample.y))
    for noun, among in (("background", is_place), ("thing", ~is_place)):
        for thing in ranked[among[ranked]][:THINGS_LISTED]:
            if tie := tie_of_measure(likeness[:, thing].astype(float), sample.y, is_presence=True):
                cues.append(Cue(noun, f"A recurring {noun}", "show it", tie, lit=partial(lit, int(thing))))
    return cues


def looks(sample: Sample, features_of: Callable[[Tensor], Tensor]) -> list[Cue]:
    some = torch.as_tensor(sample.each(features_of, CLUSTERED))
    centre, spread = some.mean(dim=0), some.std(dim=0, correction=0)
    spread += 0.1 * spread.mean() + 1e-9
    standard = (some - centre) / spread
    _, vectors = torch.linalg.eigh(standard @ standard.T)
    axes = functional.normalize(standard.T @ vectors[:, -DIRECTIONS:], dim=0)
    centres = _centres(standard @ axes, min(MOST_CLUSTERS, int(sample.y.max()) + 1 + SPARE_CLUSTERS), STARTS)
    distances: Floats = sample.each(lambda x: torch.cdist((features_of(x) - centre) / spread @ axes, centres))
    tie = tie_of_groups(distances.argmin(axis=1), sample.y, distances)
    if sample.schema.modality.is_audible:
        return [Cue("overall sound", "An overall sound, such as a voice or a room,", "have it", tie)]
    return [Cue("overall look", "An overall look, such as a style or a scanner,", "have it", tie)]


def _centres(points: Tensor, count: int, starts: int) -> Tensor:
    """By k-means, which drops a cluster that stays empty."""
    settled = SETTLED * float(points.std())
    return torch.as_tensor(kmeans(points.numpy(), min(count, len(points)), starts, settled, seed=0)[0])
