"""Finds the symmetries that predict the label differently in each environment, where ignoring them pays."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.search.evidence import evidence_of_fits
from asymmetry.engine.search.fits import Fits
from asymmetry.engine.spec.events import Edges, Judged
from asymmetry.engine.stats.arrays import Codes
from asymmetry.engine.stats.costs import guessing_logits, losses
from asymmetry.engine.stats.shift import RISK
from asymmetry.engine.training.journal import Journal

LEAST_LEAD = 1 / 2
"""Of the pooled model's lead over guessing, what a model without the shortcuts must keep."""


def shortcuts_of(fits: Fits) -> list[Judged]:
    """Edges are added one at a time, unless they bring a shift. Those that did get a second chance beside all the
    others, since a cause may seem to shift while another is missing."""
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
    is_even = np.unique(fits.pool.units(places), return_inverse=True)[1] % 2 == 0
    if (
        evidence.low > 0
        and p_value < RISK
        and problem.experiment.environments.extrapolation**2 * shift > evidence.cost
        and all(added(places[half])[1] < math.sqrt(RISK) for half in (is_even, ~is_even) if half.any())
    ):
        return evidence.model_copy(update={"shortcut": True, "shift": shift, "verdict": "invariant"})
    return None


def _pays(fits: Fits, edges: Edges) -> bool:
    """Each environment is left out in turn, and predicted from the others, with the shortcuts and without."""
    problem = fits.problem
    apart = Fits(
        replace(
            problem, data=problem.data.by_environment(), meter=problem.meter.unheard(), journal=Journal()
        ),
        fits.recipe or Recipe.built_in(problem.data.schema),
    )
    invariant, pooled = apart.of(edges), apart.of(problem.without())
    places = np.intersect1d(invariant.held, pooled.held)
    labels, sites = apart.pool.examples.labels_of(places).y.cpu().numpy(), apart.sites(places)
    guess, ours, theirs = (
        np.array([(logits[rows].argmax(axis=1) == labels[rows]).mean() for rows in sites.rows if len(rows)])
        for logits in (
            guessing_logits(labels, len(problem.data.schema.classes)),
            as_array(invariant.at(places)),
            as_array(pooled.at(places)),
        )
    )
    import os

    if os.environ.get("DEBUG"):
        print(
            "PAYS",
            edges,
            guess.round(3),
            ours.round(3),
            theirs.round(3),
            [
                [losses(as_array(f.at(places))[r], labels[r]).mean().round(3) for r in sites.rows]
                for f in (invariant, pooled)
            ],
        )
    return bool((ours - guess).mean() > LEAST_LEAD * (theirs - guess).mean())
