"""Symmetries that matter only together, that can stand in for each other, or that include each other."""

from collections.abc import Callable, Collection, Generator, Mapping
from itertools import combinations, islice

from asymmetry.engine.search.lattice import Lattice
from asymmetry.engine.spec.events import Edges, Event
from asymmetry.engine.stats.evidence import Evidence
from asymmetry.engine.symmetries.inclusion import including
from asymmetry.engine.training.problem import Problem

NEXT_TO_NOTHING = 0.25
MOST_TRIED = 8
LossOf = Callable[[Edges], Generator[Event, None, float]]


def related(
    problem: Problem,
    lattice: Lattice,
    loss_of: LossOf,
    evidence: Mapping[str, Evidence],
    found: Edges,
    chosen: Edges,
    replaceable: Collection[str],
) -> Generator[Event, None, dict[str, Evidence]]:
    """The evidence, with these relations. Stand-ins are sought for the `replaceable` symmetries."""
    needed = tuple(name for name, each in evidence.items() if each.verdict == "depends" and name in found)
    pairs = yield from only_together(lattice, loss_of, found, needed)
    part_of = including(problem.hypotheses.symmetries, problem.hypotheses.context, problem.cancel)
    spare = tuple(name for name, each in evidence.items() if name not in chosen and not each.shortcut)
    complete = {}
    for name, own in evidence.items():
        partners = [other for pair in pairs if name in pair for other in pair if other != name]
        others: Edges = ()
        if name in needed and name in replaceable:
            others = yield from stand_ins(lattice, loss_of, chosen, name, spare)
        only_with = tuple(
            each for each in partners if each not in part_of[name] and name not in part_of[each]
        )
        complete[name] = own.model_copy(
            update={"only_with": only_with, "stand_ins": others, "part_of": part_of[name]}
        )
    return complete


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
