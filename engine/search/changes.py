"""Changed copies of examples, which nothing but the change tells from the examples themselves."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.symmetries.join import Join, JoinPlan, generated_group
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.symmetries.probe import probe_for
from asymmetry.engine.symmetries.symmetry import Symmetry, Transformations, focused, per_example
from asymmetry.engine.training.problem import Problem

MOST_LISTED = 32


def has_copies(symmetry: Symmetry) -> bool:
    """A property names no change, and columns that take any value are too unlike the data to stand for it."""
    return isinstance(symmetry, Transformations) and not symmetry.always_occurs


class Changes:
    """Draws of one symmetry. A finite group never draws its identity, and draws no element twice."""

    def __init__(self, symmetry: Symmetry, context: Context, copies: int = 1) -> None:
        assert isinstance(symmetry, Transformations)
        self.symmetry, self._context = symmetry, context
        moves = symmetry.generators
        words = generated_group(moves, probe_for([symmetry], context), MOST_LISTED) if moves else None
        self._group = (
            Join(JoinPlan(listed=("",), words=words), {"": symmetry}) if words and len(words) > 1 else None
        )
        self.order = self._group.plan.views if self._group else math.inf
        self.copies = int(min(copies, self.order - 1))

    def of(self, x: Tensor, generator: torch.Generator, others: Tensor | None = None) -> Tensor:
        """Copies x examples. With `others`, as many examples for each copy, it reaches as far as a
        canonical form."""
        if self._group:
            _, *moved = self._group.views(x)
            first = torch.randint(len(moved), (len(x),), generator=generator, device=x.device)
            turns = torch.arange(self.copies, device=x.device)[:, None]
            return torch.stack(moved)[(first + turns) % len(moved), torch.arange(len(x), device=x.device)]
        copies = torch.cat([x] * self.copies)
        if self.symmetry.beyond and others is not None:
            copies = self.symmetry.beyond(copies, others)
        return self.symmetry.sample(copies, generator).reshape(self.copies, *x.shape)

    def among(self, x: Tensor, generator: torch.Generator, donors: Labelled) -> Tensor:
        """As `beside`, with copies that only take the amounts of other examples."""
        assert self.symmetry.beyond is not None
        copies = self.symmetry.beyond(torch.cat([x] * self.copies), self._donors(x, generator, donors))
        return torch.cat([x, copies]).reshape(-1, *x.shape)

    def beside(self, x: Tensor, generator: torch.Generator, donors: Labelled) -> Tensor:
        """The examples, and then their copies, as views x examples."""
        others = self._donors(x, generator, donors) if self.symmetry.beyond else None
        return disguised(x, self.of(x, generator, others), [self.symmetry], self._context.schema, generator)

    def _donors(self, x: Tensor, generator: torch.Generator, donors: Labelled) -> Tensor:
        rows = torch.randint(len(donors), (self.copies * len(x),), generator=generator, device=x.device)
        return donors.inputs(rows.cpu().numpy())


def disguised(
    x: Tensor,
    copies: Tensor,
    symmetries: Sequence[Transformations],
    schema: Schema,
    generator: torch.Generator,
    resampled: Tensor | bool = True,
) -> Tensor:
    """Views x examples, with `x` first. All are blurred and masked alike, and kept to a pixel's range.
    Where only some examples' copies were `resampled`, the others stay sharp."""
    if any(each.resamples for each in symmetries):
        for dim in range(2, x.ndim):  # A slide by part of a step blurs as resampling does.
            slides = torch.rand(len(x), generator=generator, device=x.device) * resampled
            x = x.lerp(x.roll(1, dim), per_example(slides, x))
    views = focused(torch.cat([x, copies.flatten(0, 1)]), symmetries).reshape(-1, *x.shape)
    return views.clamp(0, 1) if schema.modality.has_pixels else views


def seeded(problem: Problem) -> torch.Generator:
    return torch.Generator(problem.hypotheses.context.device).manual_seed(problem.experiment.seed)
