"""Whether ignoring a symmetry protects against a shift in it: Definition 2 of Mouli and Ribeiro."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.lazy import torch
from asymmetry.engine.symmetries.join import Join
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.symmetries.probe import probe_for
from asymmetry.engine.symmetries.symmetry import Move, Transformations

DRAWS = 3


def not_lumpable(
    join: Join, symmetries: Mapping[str, Transformations], context: Context, cancel: CancelToken
) -> Iterator[tuple[str, str]]:
    """Each (ignored, heeded) pair where the heeded symmetry takes equivalent examples to inequivalent ones.

    Finite groups are checked on their generators, which is exact, and other groups on a few draws. What is
    only sampled, or has no inverse, is not checked.
    """
    probe = probe_for(symmetries.values(), context)
    exactly_ignored = (*join.plan.listed, *join.plan.canonical)
    for name, heeded in symmetries.items():
        if name in (*exactly_ignored, *join.plan.sampled) or heeded.always_occurs:
            continue
        if not (heeded.generators or heeded.canonical):
            continue
        for ignored in exactly_ignored:
            if not all(
                join.cannot_tell(
                    after(probe), [after(before(probe)) for before in moves_of(symmetries[ignored])], cancel
                )
                for after in moves_of(heeded)
            ):
                yield ignored, name


def moves_of(symmetry: Transformations) -> tuple[Move, ...]:
    def drawn(seed: int) -> Move:
        return lambda x: symmetry.sample(x, torch.Generator(x.device).manual_seed(seed))

    return symmetry.generators or tuple(map(drawn, range(DRAWS)))
