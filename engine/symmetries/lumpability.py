"""Whether ignoring a symmetry protects against a shift in it: Definition 2 of Mouli and Ribeiro."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.lazy import torch
from asymmetry.engine.symmetries.join import Join
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.symmetries.probe import probe_for
from asymmetry.engine.symmetries.symmetry import Move, Transformations

if TYPE_CHECKING:
    from torch import Tensor

DRAWS = 3
CANDIDATES, QUERIES, VALUES_COMPARED = 192, 12, 2**22
WITHIN_REACH, OUT_OF_REACH = 0.3, 0.7


def not_lumpable(
    join: Join,
    symmetries: Mapping[str, Transformations],
    examples: Tensor,
    context: Context,
    cancel: CancelToken,
) -> Iterator[tuple[str, str]]:
    """Each (ignored, heeded) pair where the heeded symmetry takes equivalent examples to inequivalent ones.

    Finite groups are checked on their generators, which is exact, and other symmetries on a few draws. One
    that is ignored by sampling has no exact orbits, and is tried on the real `examples`.
    """
    probe = probe_for(symmetries.values(), context)
    exactly_ignored = (*join.plan.listed, *join.plan.canonical)
    ignored = [symmetries[name] for name in (*exactly_ignored, *join.plan.sampled)]
    for heeded_name, heeded in symmetries.items():
        if heeded_name in (*exactly_ignored, *join.plan.sampled) or heeded.always_occurs:
            continue
        for name in exactly_ignored:
            if not all(
                join.cannot_tell(
                    after(probe), [after(before(probe)) for before in moves_of(symmetries[name])], cancel
                )
                for after in moves_of(heeded)
            ):
                yield name, heeded_name
        for name in join.plan.sampled:
            if any(
                _leaves_orbit(symmetries[name], after, ignored, examples, cancel)
                for after in moves_of(heeded)
            ):
                yield name, heeded_name


def _leaves_orbit(
    symmetry: Transformations,
    after: Move,
    ignored: Sequence[Transformations],
    examples: Tensor,
    cancel: CancelToken,
) -> bool:
    """Whether no ignored transformation, applied last, comes near the effect of `symmetry` applied first.

    That counts only where they do come near fresh draws of it, which is not so for noise.
    """
    generator = torch.Generator(examples.device).manual_seed(0)
    candidates = max(QUERIES, min(CANDIDATES, VALUES_COMPARED // examples[0].numel()))
    nearest, whole = examples.new_zeros(2), examples.new_zeros(2)
    for x in examples:
        cancel.check()
        moved, copies = after(x[None]), x.expand(QUERIES, *x.shape)
        reached = torch.cat(
            [moved, *(each.sample(moved.expand(candidates, *x.shape), generator) for each in ignored)]
        )
        # One at a time, as a drawn move differs from row to row.
        first = torch.cat([after(each[None]) for each in symmetry.sample(copies, generator)])
        last = symmetry.sample(moved.expand_as(copies), generator)
        distances = torch.cdist(
            torch.stack([first, last]).flatten(2).nan_to_num(), reached.flatten(1).nan_to_num()[None]
        )
        nearest, whole = nearest + distances.amin(dim=2).sum(dim=1), whole + distances[:, :, 0].sum(dim=1)
    left_of_first, left_of_last = (nearest / whole).tolist()
    return bool(left_of_last < WITHIN_REACH and left_of_first > OUT_OF_REACH)


def moves_of(symmetry: Transformations) -> tuple[Move, ...]:
    def drawn(seed: int) -> Move:
        return lambda x: symmetry.sample(x, torch.Generator(x.device).manual_seed(seed))

    return symmetry.generators or tuple(map(drawn, range(DRAWS)))
