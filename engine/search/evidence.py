"""The evidence on one symmetry: from its trial or, where it has no copies, from two fits."""

from collections.abc import Mapping

import numpy as np
import torch

from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.search.fits import Fits
from asymmetry.engine.search.trial import Trial
from asymmetry.engine.spec.events import Judged
from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.stats.contradiction import (
    Finding,
    explained_share,
    finding,
    findings_by_class,
    occurrence_of,
)
from asymmetry.engine.stats.costs import guessing_logits, losses, paired_share
from asymmetry.engine.stats.evidence import (
    LEAST_EXPLAINED,
    SLIGHT,
    Affected,
    Share,
    judged_at,
    real_share,
    tolerated,
)
from asymmetry.engine.symmetries.symmetry import Transformations
from asymmetry.engine.training.fitted import Fitted


def evidence_of_trial(fits: Fits, name: str, trial: Trial, order: float) -> Judged:
    """`order` is the size of the symmetry's group, whose identity no copy was made by."""
    labels, groups, heeding = trial.labels, trial.groups, as_array(fits.plain().at(trial.places))
    costs = 2 * (1 - 1 / order) * trial.costs.mean(axis=0)
    occurrence, by_class = (
        occurrence_of(trial.realness, trial.moved),
        findings_by_class(costs, labels, groups),
    )
    evidence = _weighed(fits, name, trial.places, costs, (heeding, trial.pooled), occurrence, by_class)
    affected = _affected(fits, trial, by_class, evidence) if evidence.verdict == "depends" else ()
    kept = (trial.shares[1:].argmax(axis=2) == labels).mean(axis=0)
    fields = {
        "affected": affected,
        "affected_classes": len(affected),
        "too_small": tuple(
            each for at, each in enumerate(fits.problem.data.schema.classes) if at not in by_class
        ),
        "exposure": _share(_hits(heeding, labels) - kept, groups),
        "inert": not trial.moved.any(),
        "blind": bool(2 * trial.seen.sum() < trial.moved.sum()),
    }
    return judged_at(evidence.model_copy(update=fields), evidence.tolerance)


def evidence_of_fits(fits: Fits, name: str, heeding: Fitted, ignoring: Fitted) -> Judged:
    """Two fits can trade one class for another by luck alone, so no class is tested by itself."""
    places = np.intersect1d(heeding.held, ignoring.held)
    labels = fits.pool.examples.labels_of(places).y.cpu().numpy()
    sides = fits.balanced(heeding.at(places), places), fits.balanced(ignoring.at(places), places)
    costs, symmetry = (
        losses(sides[1], labels) - losses(sides[0], labels),
        fits.problem.hypotheses.symmetries[name],
    )
    occurs = isinstance(symmetry, Transformations) and symmetry.always_occurs
    return _weighed(fits, name, places, costs, sides, 1.0 if occurs else None, {})


def explained_by(fits: Fits, logits: Floats, places: Codes) -> float:
    labels = fits.pool.examples.labels_of(places).y.cpu().numpy()
    own, guessing = (
        losses(fits.balanced(torch.as_tensor(each), places), labels)
        for each in (logits, guessing_logits(labels, logits.shape[1]))
    )
    return explained_share(own, guessing, fits.pool.units(places))


def _weighed(
    fits: Fits,
    name: str,
    places: Codes,
    costs: Floats,
    sides: tuple[Floats, Floats],
    occurrence: float | None,
    by_class: Mapping[int, Finding],
) -> Judged:
    """`sides` are the logits of a model that heeds the symmetry, and of one that ignores it."""
    labels, groups = fits.pool.examples.labels_of(places).y.cpu().numpy(), fits.pool.units(places)
    overall, explained = finding(costs, groups), explained_by(fits, sides[0], places)
    # Where the pose is hard to find, a model's own mistakes pass for contradictions.
    excused = (
        0.0 if occurrence is None else SLIGHT * (1 - occurrence) * float(losses(sides[0], labels).mean())
    )
    # A class counts as if all were of one size, so that a rare one can object.
    weights = len(labels) / np.bincount(labels).clip(min=1) / len(np.unique(labels))
    found = [(overall, 1.0), *((each, float(weights[label])) for label, each in by_class.items())]
    real = max((weight * each.interval.cost for each, weight in found if each.is_real), default=0.0)
    heeding, ignoring = (_hits(each, labels) for each in sides)
    evidence = Judged(
        symmetry=name,
        verdict="unclear",
        cost=overall.interval.cost,
        low=overall.interval.low,
        high=overall.interval.high,
        tolerance=fits.problem.experiment.search.tolerance,
        occurrence=occurrence,
        explained=explained,
        learnt=explained >= LEAST_EXPLAINED,
        excused=excused,
        contradiction=max(0.0, real - excused) / real_share(occurrence),
        accuracy=float(heeding.mean()),
        price=_share(heeding - ignoring, groups),
        gains=tuple(
            float(costs[rows].mean()) if len(rows) else None
            for rows in (fits.sites(places).rows if fits.problem.data.environments else ())
        ),
    )
    return judged_at(evidence, evidence.tolerance)


def _affected(
    fits: Fits, trial: Trial, by_class: Mapping[int, Finding], evidence: Judged
) -> tuple[Affected, ...]:
    """The classes with a real cost of their own, the dearest first. Also those that turn into each other,
    which few groups may not suffice to show class by class."""
    names, costs = fits.problem.data.schema.classes, trial.costs
    members = np.eye(len(names))[trial.labels]
    taken_for = np.eye(len(names))[trial.shares[1:].argmax(axis=2)].mean(axis=0)
    turns = members.T @ taken_for / members.sum(axis=0).clip(min=1)[:, None]
    affected = []
    for label, own in sorted(by_class.items(), key=lambda each: -each[1].interval.cost):
        rows, others = np.flatnonzero(trial.labels == label), np.arange(len(names)) != label
        gained = (costs[:, rows, None].clip(min=0) * trial.shares[1:, rows]).sum(axis=(0, 1))
        other, share = int(np.where(others, gained, -1).argmax()), len(rows) / len(trial.labels)
        # A model that is merely fragile sends copies to a few classes, and does not send those classes back.
        swaps = min(turns[label, other], turns[other, label]) > 1 / 2
        if swaps or (own.is_real and own.interval.cost / share > tolerated(evidence)):
            telling = rows[(costs[:, rows] * trial.shares[1:, rows, other]).max(axis=0).argmax()]
            affected.append(
                Affected(
                    label=names[label],
                    confused_with=names[other],
                    cost=own.interval.cost / share,
                    low=own.interval.low / share,
                    tolerance=evidence.tolerance,
                    example=int(fits.pool.rows[trial.places[telling]]),
                    swapped=float(turns[label, other]) * swaps,
                )
            )
    return tuple(affected)


def _hits(logits: Floats, labels: Codes) -> Floats:
    return np.asarray(logits.argmax(axis=1) == labels, float)


def _share(differences: Floats, groups: Codes) -> Share:
    interval = paired_share(differences, groups)
    return Share(share=interval.cost, low=interval.low, high=interval.high)
