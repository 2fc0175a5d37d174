"""Finds the cheapest exact way to ignore a join.

Canonical forms cost one view, but two of them can undo each other: sorting cards does not survive renaming
their suits. So each candidate plan is tried on made-up examples, and the first that holds is taken.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import combinations, islice, permutations
from typing import TYPE_CHECKING

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.lazy import torch
from asymmetry.engine.symmetries.join import Join, JoinPlan, Word, generated_group
from asymmetry.engine.symmetries.kind import Context
from asymmetry.engine.symmetries.probe import random_examples, signatures
from asymmetry.engine.symmetries.symmetry import Transformations

if TYPE_CHECKING:
    from torch import Tensor

MOST_LISTED = 192
MOST_TRIALS = 64
ORDERS_TRIED = 6
MOST_SAMPLES, FEWEST_SAMPLES, VIEWS_WITH_SAMPLES = 16, 4, 32


def plan_join(
    symmetries: Mapping[str, Transformations], context: Context, cancel: CancelToken | None = None
) -> JoinPlan:
    probe = random_examples(context.schema, context.device)
    for symmetry in symmetries.values():
        probe = symmetry.probe(probe) if symmetry.probe else probe
    with_form = sorted(
        (name for name, symmetry in symmetries.items() if symmetry.canonical),
        key=lambda name: symmetries[name].canonical_stage,
    )
    best = _plan(symmetries, (), probe)
    for canonical in islice(_largest_subsets_first(with_form), MOST_TRIALS):
        if cancel:
            cancel.check()
        plan = _plan(symmetries, canonical, probe)
        if _cost(plan) < _cost(best):
            orders = islice(permutations(canonical), ORDERS_TRIED)
            reordered = (plan.model_copy(update={"canonical": order}) for order in orders)
            best = next((each for each in reordered if _is_exact(each, symmetries, probe)), best)
        if set(best.canonical) == set(with_form):
            break
    return best


def _largest_subsets_first(names: list[str]) -> Iterator[tuple[str, ...]]:
    for size in range(len(names), 0, -1):
        yield from combinations(names, size)


def _cost(plan: JoinPlan) -> tuple[int, int]:
    return len(plan.sampled), plan.views


def _plan(symmetries: Mapping[str, Transformations], canonical: tuple[str, ...], probe: Tensor) -> JoinPlan:
    """Lists as many of the other symmetries as the limit allows, and samples the rest."""
    listed: list[str] = []
    sampled: list[str] = []
    words: tuple[Word, ...] = ((),)
    for name, symmetry in symmetries.items():
        if name in canonical:
            continue
        generators = [move for member in (*listed, name) for move in symmetries[member].generators]
        if symmetry.generators and (group := generated_group(generators, probe, MOST_LISTED)):
            listed.append(name)
            words = group
        else:
            sampled.append(name)
    samples = min(MOST_SAMPLES, max(FEWEST_SAMPLES, VIEWS_WITH_SAMPLES // len(words))) if sampled else 1
    return JoinPlan(
        listed=tuple(listed), words=words, canonical=canonical, sampled=tuple(sampled), samples=samples
    )


def _is_exact(plan: JoinPlan, symmetries: Mapping[str, Transformations], probe: Tensor) -> bool:
    """Listed elements come first in a view, so only the canonical forms can fail."""
    join = Join(plan, symmetries)
    views = torch.stack(list(join.exact_views(probe)))
    reference = views.flatten(0, 1)
    expected = signatures(views, reference).sort(dim=0).values
    generator = torch.Generator(probe.device).manual_seed(0)
    for name in plan.canonical:
        symmetry = symmetries[name]
        for moved in (*(move(probe) for move in symmetry.generators), symmetry.sample(probe, generator)):
            found = signatures(torch.stack(list(join.exact_views(moved))), reference).sort(dim=0).values
            if not torch.allclose(found, expected, rtol=0, atol=2e-3):
                return False
    return True
