"""Figure 2: the linear predictors of Example 1 that no environment could improve by rescaling."""

import numpy as np
from scipy.optimize import minimize_scalar

from asymmetry.engine.report.figure import Figure, Panel, Request, Series
from asymmetry.engine.report.irm_figures.moments import Moments
from asymmetry.engine.stats.arrays import Floats

VARIANCES = (0.25, 1.0, 4.0)
ANGLES = np.linspace(0, 2 * np.pi, 361)
CAPTION = (
    "In each environment of Example 1, the predictors v that are at right angles to the gradient of its risk "
    "form an ellipse, on which that environment's own regression is marked. The invariant predictors lie on "
    "all of the ellipses: 0, which predicts nothing, and the causal one, (1,\N{NO-BREAK SPACE}0)."
)


def ellipse(environment: Moments, angles: Floats) -> Floats:
    """Points v, as two rows, with v · ∇R(v) = 0."""
    centre = environment.regression([0, 1]) / 2
    circle = np.sqrt(centre @ environment.xx @ centre) * np.array([np.cos(angles), np.sin(angles)])
    return np.asarray(centre[:, None] + np.linalg.solve(np.linalg.cholesky(environment.xx).T, circle))


def intersections(environments: list[Moments]) -> Floats:
    """As two rows. Ellipses may touch without crossing, so this looks for where they come closest."""

    def miss(angle: float) -> float:
        return sum(
            abs(each.slope(ellipse(environments[0], np.array([angle]))[:, 0])) for each in environments[1:]
        )

    misses, step = np.array([miss(angle) for angle in ANGLES[:-1]]), ANGLES[1]
    dips = ANGLES[:-1][(misses < np.roll(misses, 1)) & (misses <= np.roll(misses, -1))]
    closest = [minimize_scalar(miss, bounds=(dip - step, dip + step), method="bounded") for dip in dips]
    return ellipse(environments[0], np.array([each.x for each in closest if each.fun < 1e-3]))


def figure(request: Request) -> Figure:
    environments, series = [*map(Moments.of_example_one, VARIANCES)], []
    for variance, each in zip(VARIANCES, environments, strict=True):
        name, (x, y), own = f"variance {variance:g}", ellipse(each, ANGLES).tolist(), each.regression([0, 1])
        series += [Series(name, x, y), Series(name, [own[0]], [own[1]], "points")]
    x, y = intersections(environments).tolist()
    series.append(Series("invariant predictors", x, y, "points"))
    return Figure(CAPTION, (Panel("v · ∇R(v) = 0", "coefficient of X1", "coefficient of X2", tuple(series)),))
