"""Symmetries that matter only together, that can stand in for each other, or that include each other."""

from collections.abc import Callable, Generator
from itertools import combinations, islice

from asymmetry.engine.search.lattice import Lattice
from asymmetry.engine.spec.events import Edges, Event

NEXT_TO_NOTHING = 0.25
MOST_TRIED = 8
LossOf = Callable[[Edges], Generator[Event, None, float]]


def only_together(
    lattice: Lattice, loss_of: LossOf, chosen: Edges, needed: Edges
) -> Generator[Event, None, list[tuple[str, str]]]:
    """Pairs of needed edges where, once one is gone, the other is worth next to nothing."""
    best, alone = (yield from loss_of(chosen)), {}
    for name in needed:
        alone[name] = (yield from loss_of(lattice.with_edges(chosen, drop=(name,)))) - best
    # Two such edges cost about the same.
    alike = (
        pair
        for pair in combinations(needed, 2)
        if min(alone[each] for each in pair) > max(alone[each] for each in pair) / 2
    )
    pairs = []
    for pair in islice(alike, MOST_TRIED):
        both = (yield from loss_of(lattice.with_edges(chosen, drop=pair))) - best
        if all(both - alone[one] < NEXT_TO_NOTHING * alone[other] for one, other in (pair, pair[::-1])):
            pairs.append(pair)
    return pairs


def stand_ins(
    lattice: Lattice, loss_of: LossOf, chosen: Edges, name: str, others: Edges
) -> Generator[Event, None, tuple[str, ...]]:
    """Those of `others` whose edge, in place of this one, wins back nearly all that its loss costs."""
    best, found = (yield from loss_of(chosen)), []
    cost = (yield from loss_of(lattice.with_edges(chosen, drop=(name,)))) - best
    for other in islice(others, MOST_TRIED):
        if (
            yield from loss_of(lattice.with_edges(chosen, (other,), (name,)))
        ) - best < NEXT_TO_NOTHING * cost:
            found.append(other)
    return tuple(found) if cost > 0 else ()
