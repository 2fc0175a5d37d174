"""The rule of invariant causal prediction: the causes are what every accepted subset holds."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeVar

LEVEL = 0.05
"""A subset is accepted where its p-value is above this."""
Column = TypeVar("Column")


def subsets_of(columns: Sequence[Column]) -> Iterator[tuple[Column, ...]]:
    """The smallest first."""
    for size in range(len(columns) + 1):
        yield from combinations(columns, size)


def in_all(subsets: Sequence[Sequence[Column]]) -> tuple[Column, ...]:
    """Nothing, where there is no subset."""
    return tuple(
        column for column in (subsets[0] if subsets else ()) if all(column in each for each in subsets)
    )
