"""Whether one symmetry's transformations are all among another's."""

from __future__ import annotations

from collections.abc import Mapping

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.symmetries.join import Join
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.symmetries.lumpability import moves_of
from asymmetry.engine.symmetries.planner import plan_join
from asymmetry.engine.symmetries.probe import probe_for
from asymmetry.engine.symmetries.symmetry import Symmetry, transformations_in


def including(
    symmetries: Mapping[str, Symmetry], context: Context, cancel: CancelToken
) -> dict[str, tuple[str, ...]]:
    """For each symmetry, the others that cannot be ignored exactly without ignoring it too."""
    movable = transformations_in(symmetries)
    probe = probe_for(movable.values(), context)
    joins = {name: Join(plan_join({name: each}, context, cancel), movable) for name, each in movable.items()}
    found: dict[str, tuple[str, ...]] = dict.fromkeys(symmetries, ())
    for name, symmetry in movable.items():
        moved = [move(probe) for move in moves_of(symmetry)]
        found[name] = tuple(
            other
            for other, join in joins.items()
            if other != name and not join.plan.sampled and join.cannot_tell(probe, moved, cancel)
        )
    return found
