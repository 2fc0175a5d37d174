"""Finds the symmetries that predict the label differently in each environment, where ignoring them pays."""

import math
from collections.abc import Sequence

import numpy as np

from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.search.evidence import evidence_of_fits, explained_by
from asymmetry.engine.search.fits import Fits
from asymmetry.engine.spec.events import Edges, Judged
from asymmetry.engine.stats.arrays import Codes
from asymmetry.engine.stats.shift import RISK

FAIR_PART = 1 / 4
"""A model without the shortcuts must keep this much of what is explained, and no more of the shift."""


def shortcuts_of(fits: Fits) -> list[Judged]:
    """Edges are added one at a time, unless they bring a shift. Those that did get a second chance beside all
    the others, since a cause may seem to shift while another is missing."""
    problem, free = fits.problem, fits.problem.setting("auto")
    out, suspects = list(free), list[Judged]()
    for name in free:
        if _as_shortcut(fits, name, out) is None:
            out.remove(name)
    for name in list(out):
        if evidence := _as_shortcut(fits, name, out):
            suspects.append(evidence)
        else:
            out.remove(name)
    return suspects if suspects and _pays(fits, problem.without(*out)) else []


def _as_shortcut(fits: Fits, name: str, out: Sequence[str]) -> Judged | None:
    """Its edge must be of real use, and must shift the predictions by more than it gains, on each half of the
    examples too."""
    problem = fits.problem
    ignoring = fits.of(problem.without(*out))
    heeding = fits.of(problem.without(*(each for each in out if each != name)))
    places = np.intersect1d(heeding.held, ignoring.held)

    def added(places: Codes) -> tuple[float, float]:
        """The shift that the edge adds, and the p-value of the shift with it."""
        with_it, without = fits.shift(heeding, places, ignoring), fits.shift(ignoring, places)
        return with_it.estimate - without.nats, with_it.p_value

    evidence, (shift, p_value) = evidence_of_fits(fits, name, heeding, ignoring), added(places)
    for each in (ignoring, heeding):
        fits.report(each)
    if (
        (evidence.low > 0 or evidence.cost > evidence.tolerance)
        and p_value < RISK
        and problem.experiment.environments.extrapolation**2 * shift > evidence.cost
        and all(added(places[half::2])[1] < math.sqrt(RISK) for half in (0, 1))
    ):
        return evidence.model_copy(update={"shortcut": True, "shift": shift, "verdict": "invariant"})
    return None


def _pays(fits: Fits, edges: Edges) -> bool:
    """What is left must have lost most of the shift, and still explain a fair part of the label elsewhere."""
    both, apart = (edges, fits.problem.without()), fits.by_environment
    ours, pooled = (explained_by(apart, as_array(each.outputs), each.held) for each in map(apart.of, both))
    left, whole = (fits.shift(each, each.held) for each in map(fits.of, both))
    return ours > FAIR_PART * pooled and left.nats <= FAIR_PART * whole.estimate
