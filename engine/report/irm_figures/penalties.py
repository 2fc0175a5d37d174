"""Figure 1: three measures of invariance, along the representations diag(1, c) of Example 1."""

import numpy as np

from asymmetry.engine.report.figure import Figure, Panel, Request, Series
from asymmetry.engine.report.irm_figures.moments import Moments

ENVIRONMENTS = (Moments.of_example_one(1), Moments.of_example_one(4))
CLASSIFIER = np.array([1.0, 0.0])
RIDGE = 10.0
CAPTION = (
    "The representation is diag(1, c), the classifier is (1, 0), and each penalty is the mean over two "
    "environments with standard deviations 1 and 2. The invariant representation is c = 0. The distance to "
    f"the best classifier is 0 there, but explodes on the way, and a ridge of {RIDGE:g} only flattens it. "
    "The linear penalty, from which IRMv1 comes, leads smoothly down to it."
)


def distance(c: float, ridge: float = 0.0) -> float:
    best = (np.linalg.pinv(each.xx + ridge * np.eye(2)) @ each.xy for each in _represented(c))
    return float(np.mean([np.square(CLASSIFIER - each).sum() for each in best]))


def linear(c: float) -> float:
    return float(np.mean([np.square(each.xx @ CLASSIFIER - each.xy).sum() for each in _represented(c)]))


def _represented(c: float) -> list[Moments]:
    scales = np.array([1.0, c])
    return [Moments(each.xx * np.outer(scales, scales), each.xy * scales) for each in ENVIRONMENTS]


def figure(request: Request) -> Figure:
    c = (np.arange(-200, 201) / 200).tolist()
    series = (
        Series("distance", c, [distance(each) if each else np.nan for each in c]),
        Series("distance", [0], [distance(0)], "points"),
        Series("distance, with a ridge", c, [distance(each, RIDGE) for each in c], "dashes"),
        Series("linear", c, [linear(each) for each in c]),
    )
    panel = Panel(
        "The penalty along diag(1, c)",
        "c, the weight of X2 in the representation",
        "penalty",
        series,
        (0, 12),
    )
    return Figure(CAPTION, (panel,))
