"""The hypotheses that were scored, laid out by their number of edges, and the search's path among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, groupby, pairwise
from string import ascii_uppercase

from asymmetry.engine.spec.events import Edges, HypothesisScored, Moved


@dataclass(frozen=True)
class Node:
    number: int
    """In the order scored, from 1."""
    scored: HypothesisScored
    x: float
    """From 0, for the fewest edges, to 1."""
    y: float
    """From 0, at the top, to 1."""

    @property
    def name(self) -> str:
        return ", ".join(self.scored.edges) or "nothing"


@dataclass(frozen=True)
class Layout:
    nodes: list[Node]
    links: list[tuple[Node, Node]]
    """Between hypotheses that differ in one edge."""
    path: list[tuple[Node, Node]]
    columns: int
    rows: int
    letters: dict[str, str]
    """One for each symmetry, where there is no room for names."""


def lettered(node: Node, layout: Layout) -> str:
    return "".join(layout.letters.get(name, "?") for name in node.scored.edges) or "–"


def key_to_letters(layout: Layout) -> str:
    return ", ".join(f"{letter}: {name}" for name, letter in layout.letters.items())


def laid_out(hypotheses: Sequence[HypothesisScored], moves: Sequence[Moved], names: Edges) -> Layout:
    def order(numbered: tuple[int, HypothesisScored]) -> tuple[int, list[bool]]:
        return len(numbered[1].edges), [name not in numbered[1].edges for name in names]

    ordered = sorted(enumerate(hypotheses, 1), key=order)
    levels = [list(level) for _, level in groupby(ordered, lambda each: len(each[1].edges))]
    nodes = {
        scored.edges: Node(number, scored, (across + 0.5) / len(levels), (down + 0.5) / len(level))
        for across, level in enumerate(levels)
        for down, (number, scored) in enumerate(level)
    }
    links = [
        (nodes[one], nodes[other]) for one, other in combinations(nodes, 2) if len({*one} ^ {*other}) == 1
    ]
    visited = [nodes[each.edges] for each in moves if each.edges in nodes]
    path = [(start, end) for start, end in pairwise(visited) if start is not end]
    return Layout(
        list(nodes.values()),
        links,
        path,
        len(levels),
        max(map(len, levels), default=0),
        dict(zip(names, ascii_uppercase, strict=False)),
    )
