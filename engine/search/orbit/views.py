"""Views of examples under some of the symmetries. View 0 is always the example as observed."""

from collections.abc import Mapping, Sequence

import torch
from torch import Generator, Tensor

from asymmetry.engine.symmetries.join import SAME_ELEMENT, Join, JoinPlan, generated_group
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.symmetries.probe import probe_for, signature_like
from asymmetry.engine.symmetries.symmetry import (
    Move,
    Symmetry,
    Transformations,
    per_example,
    transformations_in,
)

MOST_LISTED = 32
DRAWN, DRAWN_WHERE_COSTLY = 12, 6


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

    def __init__(
        self, symmetries: Mapping[str, Transformations], context: Context, drawn: int = DRAWN
    ) -> None:
        self.symmetries, self._context = symmetries, context
        self._drawn = drawn
        self._joins: dict[tuple[str, ...], JoinPlan | None] = {}
        self._probe = probe_for(symmetries.values(), context)
        self._signature_of = signature_like(self._probe)
        self._signatures = self._signature_of(self._probe)[None]
        self._elements: dict[JoinPlan, list[int]] = {}

    def drawn(
        self, x: Tensor, moved: Mapping[str, Tensor | None], count: int, generator: Generator
    ) -> Tensor:
        """`count` x examples. `moved` marks where in the other views a symmetry acts; None is all."""
        others = x.repeat(count - 1, *[1] * (x.ndim - 1))
        resampled = torch.zeros(count * len(x), dtype=torch.bool, device=x.device)
        for name, rows in moved.items():
            others = _sampled(self.symmetries[name], others, rows, generator)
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
            return self.of_words(x, plan, generator)
        count = self._drawn
        draws = torch.rand(len(names), (count - 1) * len(x), generator=generator, device=x.device)
        moved = {
            name: None if len(names) == 1 else row < chances[name]
            for name, row in zip(names, draws, strict=True)
        }
        return self.drawn(x, moved, count, generator)

    def at_stop(self, x: Tensor, name: str, stop: int | None, generator: Generator) -> Tensor:
        """Changed by one of the symmetry's magnitudes or, for None, as observed."""
        symmetry = self.symmetries[name]
        if stop is not None and (dial := symmetry.dial):
            u = torch.rand(len(x), symmetry.draws, generator=generator, device=x.device)
            u[:, : 1 if dial.first_draw_only else None] = dial.draws[stop]
            x = symmetry.apply(x, u)
        return self._disguised(x, torch.full((len(x),), stop is not None, device=x.device), generator)

    def count(self, names: Sequence[str]) -> int:
        """Of the views in an orbit."""
        return len(plan.words) if (plan := self.listed(names)) else self._drawn

    def of_words(self, x: Tensor, plan: JoinPlan, generator: Generator, wanted: Sequence[int] = ()) -> Tensor:
        """The views under a listed join's elements in these places, or under all."""
        exact = list(Join(plan, self.symmetries).views(x))
        views = torch.stack([exact[at] for at in wanted] or exact)
        resampled = torch.zeros(len(views) * len(x), dtype=torch.bool, device=x.device)
        return self._disguised(views.flatten(0, 1), resampled, generator).reshape(views.shape)

    def elements(self, plan: JoinPlan) -> list[int]:
        """A number for each element of a listed join, which is the same in any other join that has it."""
        if plan not in self._elements:
            self._elements[plan] = list(map(self._number_of, Join(plan, self.symmetries).views(self._probe)))
        return self._elements[plan]

    def _number_of(self, moved_probe: Tensor) -> int:
        signature = self._signature_of(moved_probe)
        distance, nearest = (self._signatures - signature).abs().amax(dim=1).min(dim=0)
        if distance <= SAME_ELEMENT:
            return int(nearest)
        self._signatures = torch.cat([self._signatures, signature[None]])
        return len(self._signatures) - 1

    def listed(self, names: Sequence[str]) -> JoinPlan | None:
        key = tuple(names)
        if key not in self._joins:
            self._joins[key] = None
            if all(self.symmetries[name].generators for name in key):
                moves = [move for name in key for move in self.symmetries[name].generators]
                words = generated_group(moves, self._probe, MOST_LISTED)
                self._joins[key] = JoinPlan(listed=key, words=words) if words else None
        return self._joins[key]

    def _disguised(self, views: Tensor, resampled: Tensor, generator: Generator) -> Tensor:
        if any(each.resamples for each in self.symmetries.values()):
            for dim in range(2, views.ndim):  # A slide by part of a step blurs as resampling does.
                slides = torch.rand(len(views), generator=generator, device=views.device) * ~resampled
                views = views.lerp(views.roll(1, dim), per_example(slides, views))
        for each in self.symmetries.values():
            views = each.focus(views) if each.focus else views
        return views.clamp(0, 1) if self.symmetries and self._context.schema.modality.has_pixels else views


def _sampled(symmetry: Transformations, x: Tensor, rows: Tensor | None, generator: Generator) -> Tensor:
    """Changes the marked rows, perhaps in place."""
    u = torch.rand(len(x), symmetry.draws, generator=generator, device=x.device)
    if rows is None:
        return symmetry.apply(x, u)
    if x.device.type != "cpu":  # Counting the rows would wait for the device.
        return torch.where(per_example(rows, x), symmetry.apply(x, u), x)
    chosen = rows.nonzero()[:, 0]
    return (
        x.index_copy_(0, chosen, symmetry.apply(x.index_select(0, chosen), u[chosen])) if len(chosen) else x
    )
