"""Views of examples under some of the symmetries. View 0 is always the example as observed."""

from collections.abc import Mapping, Sequence

import torch
from torch import Generator, Tensor

from asymmetry.engine.symmetries.join import Join, JoinPlan, generated_group
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.symmetries.probe import probe_for
from asymmetry.engine.symmetries.symmetry import (
    Move,
    Symmetry,
    Transformations,
    per_example,
    transformations_in,
)

MOST_LISTED = 32
DRAWN = 12


def with_views(symmetries: Mapping[str, Symmetry]) -> dict[str, Transformations]:
    """A property has no views, and those of free columns are too unlike the data to stand for their orbit."""
    return {name: each for name, each in transformations_in(symmetries).items() if not each.always_occurs}


def with_blanks(symmetries: Mapping[str, Symmetry]) -> dict[str, Move]:
    """For free columns, the move that blanks them."""
    return {
        name: each.canonical
        for name, each in transformations_in(symmetries).items()
        if each.always_occurs and each.canonical
    }


class Views:
    """No artefact may give view 0 away: all are resampled and masked alike, and kept to a pixel's range."""

    def __init__(self, symmetries: Mapping[str, Transformations], context: Context) -> None:
        self.symmetries, self._context = symmetries, context
        self._joins: dict[tuple[str, ...], JoinPlan | None] = {}

    def drawn(
        self, x: Tensor, moved: Mapping[str, Tensor | None], count: int, generator: Generator
    ) -> Tensor:
        """`count` x examples. `moved` marks where in the other views a symmetry acts; None is all."""
        others = x.repeat(count - 1, *[1] * (x.ndim - 1))
        resampled = torch.zeros(count * len(x), dtype=torch.bool, device=x.device)
        for name, rows in moved.items():
            sample = self.symmetries[name].sample(others, generator)
            others = sample if rows is None else torch.where(per_example(rows, sample), sample, others)
            if self.symmetries[name].resamples:
                resampled[len(x) :] |= True if rows is None else rows
        return self._disguised(torch.cat([x, others]), resampled, generator).reshape(count, *x.shape)

    def orbit(self, x: Tensor, chances: Mapping[str, float], generator: Generator) -> Tensor:
        """The whole join of these symmetries where it is small, and otherwise a sample of it.

        In a sample, each acts with its chance. If a variation that the data lacks were in every view, none
        but the first would carry weight, and the cost of the other symmetries would be hidden.
        """
        names = tuple(chances)
        if plan := self.listed(names):
            views = torch.stack(list(Join(plan, self.symmetries).views(x)))
            resampled = torch.zeros(len(views) * len(x), dtype=torch.bool, device=x.device)
            return self._disguised(views.flatten(0, 1), resampled, generator).reshape(views.shape)
        draws = torch.rand(len(names), (DRAWN - 1) * len(x), generator=generator, device=x.device)
        moved = {
            name: None if len(names) == 1 else row < chances[name]
            for name, row in zip(names, draws, strict=True)
        }
        return self.drawn(x, moved, DRAWN, generator)

    def listed(self, names: Sequence[str]) -> JoinPlan | None:
        key = tuple(names)
        if key not in self._joins:
            self._joins[key] = None
            if all(self.symmetries[name].generators for name in key):
                moves = [move for name in key for move in self.symmetries[name].generators]
                words = generated_group(
                    moves, probe_for(self.symmetries.values(), self._context), MOST_LISTED
                )
                self._joins[key] = JoinPlan(listed=key, words=words) if words else None
        return self._joins[key]

    def _disguised(self, views: Tensor, resampled: Tensor, generator: Generator) -> Tensor:
        if any(each.resamples for each in self.symmetries.values()):
            for dim in range(2, views.ndim):  # A slide by part of a step blurs as resampling does.
                slides = torch.rand(len(views), generator=generator, device=views.device) * ~resampled
                views = views.lerp(views.roll(1, dim), per_example(slides, views))
        for each in self.symmetries.values():
            views = each.focus(views) if each.focus else views
        return views.clamp(0, 1) if self.symmetries and self._context.schema.kind == "images" else views
