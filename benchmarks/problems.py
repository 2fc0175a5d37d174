"""Generated tables whose true dependencies are known.

Each symmetry has a few columns of its own, and swaps two of them, shifts three round, or turns a point in
the plane. The label follows a quantity that each symmetry keeps, and the state of those with an edge.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.schema import Column, Schema
from asymmetry.engine.spec.experiment import Experiment

PRESENT, ABSENT = "no edge, variation present", "no edge, variation absent"
STRONG, WEAK, ONE_CLASS, XOR = "strong edge", "weak edge", "edge within one class", "edge of an XOR pair"
ROLES = {PRESENT: 0.3, ABSENT: 0.25, STRONG: 0.1, WEAK: 0.15, ONE_CLASS: 0.1, XOR: 0.1}
GROUPS = {"swap": 0.6, "cycle": 0.2, "turn": 0.2}
LEANS = {STRONG: 2.0, WEAK: 0.5}
"""How far a symmetry's state moves the label's threshold, in deviations."""
NOISES = (0, 0.1, 0.2)


@dataclass(frozen=True)
class Problem:
    dataset: Dataset
    experiment: Experiment
    roles: list[str]


def problem(seed: int) -> Problem:
    """2 to 8 symmetries, 200 to 20,000 examples, and up to a fifth of the labels drawn at random."""
    rng = np.random.default_rng(seed)
    count, roles = round(200 * 100 ** rng.random()), _roles(rng, int(rng.integers(2, 9)))
    return problem_of(
        rng, count, roles, rng.choice(list(GROUPS), len(roles), p=list(GROUPS.values())).tolist()
    )


def problem_of(rng: np.random.Generator, count: int, roles: list[str], groups: list[str]) -> Problem:
    blocks, kept, states = zip(
        *(_block(rng, count, group, role == ABSENT) for group, role in zip(groups, roles, strict=True)),
        strict=True,
    )
    x, y = np.concatenate(blocks, axis=1), _labels(rng, np.stack(kept), states, roles)
    names = [[f"{letter}{at}" for letter in "abc"[: block.shape[1]]] for at, block in enumerate(blocks)]
    columns = tuple(Column(name=name, type="number", low=-4, high=4) for block in names for name in block)
    schema = Schema(kind="table", shape=x.shape[1:], classes=tuple("ABCD"[: y.max() + 1]), columns=columns)
    symmetries = [
        {"name": str(at), "columns": block}
        | (
            {"kind": "rotate_columns"}
            if group == "turn"
            else {"kind": "permute_columns", "to": block[1:] + block[:1]}
        )
        for at, (group, block) in enumerate(zip(groups, names, strict=True))
    ]
    experiment = Experiment.model_validate({"data": {"path": "generated"}, "symmetry": symmetries})
    return Problem(Dataset(schema, Examples(x.astype(np.float32), y)), experiment, roles)


def _roles(rng: np.random.Generator, symmetries: int) -> list[str]:
    """At most one XOR pair and one edge within a class, since more of either make a longer parity."""
    roles: list[str] = []
    while len(roles) < symmetries:
        role = str(rng.choice(list(ROLES), p=list(ROLES.values())))
        drawn = [role] * (2 if role == XOR else 1)
        if not (role in (XOR, ONE_CLASS) and role in roles) and len(roles) + len(drawn) <= symmetries:
            roles += drawn
    return roles


def _block(
    rng: np.random.Generator, count: int, group: str, absent: bool
) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.bool_]]:
    """The columns, a standardised quantity that the group keeps, and a state that it changes."""
    x = rng.normal(size=(count, 3 if group == "cycle" else 2))
    if group == "turn":
        radius = np.hypot(*x.T)
        angle = rng.normal(0, 0.15, count) if absent else rng.uniform(-np.pi, np.pi, count)
        x = radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], axis=1)
        return x, (radius - radius.mean()) / radius.std(), x[:, 0] > 0
    if absent:
        x = np.take_along_axis(x, (x.argmax(axis=1)[:, None] + np.arange(x.shape[1])) % x.shape[1], axis=1)
    return x, x.sum(axis=1) / np.sqrt(x.shape[1]), x[:, 0] > x[:, 1]


def _labels(
    rng: np.random.Generator, kept: NDArray[Any], states: tuple[NDArray[np.bool_], ...], roles: list[str]
) -> NDArray[np.int64]:
    weights = rng.normal(size=(2, len(roles)))
    leaning, apart = weights / np.linalg.norm(weights, axis=1, keepdims=True) @ kept
    third = np.full(len(leaning), 2)
    for role, state in zip(roles, states, strict=True):
        leaning += LEANS.get(role, 0) * (state - 0.5)
        third += state * (role == ONE_CLASS)
    if XOR in roles:
        leaning += LEANS[STRONG] * ((states[roles.index(XOR)] ^ states[roles.index(XOR) + 1]) - 0.5)
    y = np.where(apart > 0.7, third, leaning > 0)
    noisy = rng.random(len(y)) < rng.choice(NOISES)
    return np.where(noisy, rng.integers(y.max() + 1, size=len(y)), y).astype(np.int64)
