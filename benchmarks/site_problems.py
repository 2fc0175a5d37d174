"""Generated tables from several sites, whose columns' roles are known."""

import numpy as np

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.numeric_label import learn_numeric_label, ranges_of
from asymmetry.engine.data.schema import Column, Schema
from asymmetry.engine.spec.experiment import Experiment

CAUSE, MOVED, SHORTCUT, NOISE, PROXY = ROLES = (
    "cause",
    "cause whose distribution moves",
    "shortcut",
    "noise",
    "noise that tells the site",
)


def problem(seed: int) -> tuple[Experiment, Dataset, list[str]]:
    """Two to five sites and 1,000 to 10,000 examples, with two or four classes or a numeric label. In two of
    three, the sites differ in class balance: they act on the label, or pick their examples by it."""
    rng = np.random.default_rng(seed)
    sites, count, outputs = rng.integers(2, 6), round(10 ** rng.uniform(3, 4)), rng.choice([1, 2, 2, 4])
    balance = rng.choice(["same", "acts", "picks"] if outputs > 1 else ["same", "acts", "acts"])
    roles = [
        *rng.choice([CAUSE, MOVED], rng.integers(1, 4)),
        *[SHORTCUT] * rng.integers(3),
        *rng.choice([NOISE, PROXY], rng.integers(1, 4)),
    ]
    places = rng.integers(sites, size=4 * count)
    x, scores = rng.normal(size=(len(places), len(roles))), np.zeros((len(places), outputs))
    for column, role in zip(x.T, roles, strict=True):
        column += (role in (MOVED, PROXY)) * rng.normal(0, 0.6, sites)[places]
        if role in (CAUSE, MOVED):
            bent = rng.choice(
                [np.positive, np.positive, lambda v: 1.5 * np.tanh(v), lambda v: 1.5 * np.abs(v)]
            )
            scores += np.outer(bent(column), rng.uniform(1, 2) * _direction(outputs, rng))
    scores += (balance == "acts") * rng.normal(0, 0.7, (sites, outputs))[places]
    y = (
        scores[:, 0] + rng.logistic(size=len(x))
        if outputs == 1
        else (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    )
    for column, role in zip(x.T, roles, strict=True):
        if role == SHORTCUT:
            signal = (y - y.mean()) / y.std() if outputs == 1 else 2 * _direction(outputs, rng)[y]
            column += (
                signal
                * rng.permutation(np.linspace(rng.uniform(-0.5, 0.6), rng.uniform(1, 1.5), sites))[places]
            )
    chances = rng.uniform(0.2, 1, (sites, outputs))[places, y] if balance == "picks" else np.ones(len(x))
    kept = np.flatnonzero(rng.random(len(x)) < chances)[:count]
    x, y = x[kept].astype(np.float32), y[kept]

    numeric, classes = learn_numeric_label(y) if outputs == 1 else (None, tuple("ABCD"[:outputs]))
    examples = Examples(
        x, ranges_of(y, numeric) if numeric else y, None, places[kept], y if numeric else None
    )
    columns = tuple(
        Column(name=f"x{at}", type="number", low=each.min(), high=each.max()) for at, each in enumerate(x.T)
    )
    schema = Schema(kind="table", shape=x.shape[1:], classes=classes, amount=numeric, columns=columns)
    experiment = Experiment.model_validate(
        {"seed": seed, "data": {"path": "sites.csv", "environment": "site"}}
    )
    return (
        experiment,
        Dataset(schema, examples, environments=tuple(map(str, range(sites)))),
        [*map(str, roles)],
    )


def _direction(outputs: int, rng: np.random.Generator) -> np.ndarray:
    return (
        rng.permutation(np.linspace(-0.5, 0.5, outputs)) * (1 + (outputs > 2)) if outputs > 1 else np.ones(1)
    )
