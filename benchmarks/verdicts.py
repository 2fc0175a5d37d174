"""Counts right, wrong and unclear verdicts on generated tables whose true dependencies are known.

Each symmetry swaps a pair of columns. The label follows the pairs' sums, and the order of some pairs.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from asymmetry.engine.api import Run
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.schema import Column, Schema
from asymmetry.engine.experiment import Experiment

ROLES = {
    "no edge, both orders occur": 0.3,
    "no edge, one order occurs": 0.25,
    "edge that flips the label": 0.15,
    "edge that tilts the label": 0.15,
    "edge within one class": 0.15,
}
VERDICTS = ("right", "wrong", "unclear")


def problem(seed: int) -> tuple[Dataset, list[str]]:
    """2 to 5 symmetries, 200 to 20,000 examples, and up to 10% of labels drawn at random."""
    rng = np.random.default_rng(seed)
    count, pairs = round(200 * 100 ** rng.random()), rng.integers(2, 6)
    roles = [str(role) for role in rng.choice(list(ROLES), pairs, p=list(ROLES.values()))]
    x = rng.normal(size=(count, pairs, 2)).astype(np.float32)
    weights = rng.normal(size=(2, pairs))
    leaning, apart = weights / np.linalg.norm(weights, axis=1, keepdims=True) @ x.sum(axis=2).T / np.sqrt(2)
    flipped, third = np.zeros(count, bool), np.full(count, 2)
    for pair, role in enumerate(roles):
        ordered = x[:, pair, 0] > x[:, pair, 1]
        if role == "no edge, one order occurs":
            x[:, pair].sort(axis=1)
        elif role == "edge that flips the label":
            flipped ^= ordered
        elif role == "edge that tilts the label":
            leaning += 0.5 * (ordered - 0.5)
        elif role == "edge within one class":
            third = 2 + ((third == 3) ^ ordered)
    y = np.where(apart > 0.7, third, (leaning > 0) ^ flipped)
    classes = int(y.max()) + 1
    y = np.where(rng.random(count) < rng.choice([0, 0.1]), rng.integers(classes, size=count), y)
    columns = tuple(
        Column(name=f"{side}{pair}", type="number", low=-4, high=4) for pair in range(pairs) for side in "ab"
    )
    schema = Schema(kind="table", shape=(len(columns),), classes=tuple("ABCD"[:classes]), columns=columns)
    return Dataset(schema, Examples(x.reshape(count, -1), y.astype(np.int64))), roles


def judged(seed: int, score: str) -> list[tuple[str, int, str]]:
    """For each symmetry: its role, the number of examples, and how its verdict came out."""
    dataset, roles = problem(seed)
    swaps = [
        {
            "name": str(at),
            "kind": "permute_columns",
            "columns": [f"a{at}", f"b{at}"],
            "to": [f"b{at}", f"a{at}"],
        }
        for at in range(len(roles))
    ]
    experiment = Experiment.model_validate(
        # The final fits have no bearing on a verdict.
        {
            "data": {"path": "generated"},
            "symmetry": swaps,
            "search": {"score": score},
            "training": {"steps": 1},
        }
    )
    with tempfile.TemporaryDirectory() as folder:
        finished = Run(experiment, dataset=dataset, out=Path(folder) / "result.h5").finish().finished
    assert finished is not None
    outcomes = []
    for name, role in zip(experiment.names, roles, strict=True):
        right = (name in finished.depends) == role.startswith("edge")
        outcomes.append(
            (role, len(dataset.train), "unclear" if name in finished.unclear else VERDICTS[not right])
        )
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=2000)
    parser.add_argument("--score", default="evidence")
    options = parser.parse_args()
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for seed in range(options.first_seed, options.first_seed + options.problems):
        for role, examples, outcome in judged(seed, options.score):
            for row in (role, "under 1,000 examples" if examples < 1000 else "1,000 examples or more", "all"):
                tallies[row][outcome] += 1
    print("| Symmetries | Right | Wrong | Unclear |\n|---|---|---|---|")
    for row in (*ROLES, "under 1,000 examples", "1,000 examples or more", "all"):
        print(f"| {row} | {' | '.join(str(tallies[row][outcome]) for outcome in VERDICTS)} |")


if __name__ == "__main__":
    main()
