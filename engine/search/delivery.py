"""Fits the model to hand over: exactly invariant where that is free, and hedged where it is not."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from asymmetry.engine.data.metrics import metric
from asymmetry.engine.data.tensors import Labelled, as_float, batches_of
from asymmetry.engine.learners.features.featurizer import views_at_once
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.model import HedgedModel, hedged
from asymmetry.engine.search.changes import Changes, disguised, has_copies, seeded
from asymmetry.engine.search.evidence import evidence_of_fits
from asymmetry.engine.search.fits import Fits
from asymmetry.engine.search.trial import gate_hypothesis
from asymmetry.engine.search.verdicts import Verdicts
from asymmetry.engine.spec.events import Edges, FitStarted, Judged
from asymmetry.engine.stats.evidence import is_unopposed
from asymmetry.engine.symmetries.symmetry import any_moves_label, focused, per_example, transformations_in
from asymmetry.engine.training.blends import FEWEST_TREES, affordable, fit_blend
from asymmetry.engine.training.fitted import Fitted, added_loss, losses_of
from asymmetry.engine.training.monitor import live_examples
from asymmetry.engine.training.previews import Preview, Previews
from asymmetry.engine.training.problem import Problem

GATE_PAIRS = 300
"""Fewer examples than this each give the gate several copies."""
LEANS = (0.0, 1.0, 2.0, 4.0)
"""An unsure gate costs too much. It then leans towards the usual model, by the first of these that fits."""


@dataclass(frozen=True)
class Delivery:
    fitted: Fitted
    kept: Edges = ()
    """What it heeds although the label does not depend on it, since ignoring it would break the budget."""
    exact: Fitted | None = None
    """The model that ignores all that the verdicts allow, if that was too dear."""


def within_budget(fits: Fits, verdicts: Verdicts) -> Delivery:
    """All that is ignored may together add the tolerance to the held-out loss. What the user has set to no,
    and the shortcuts, are ignored whatever they cost."""
    problem, symmetries = fits.problem, fits.problem.hypotheses.symmetries
    budget = problem.experiment.search.tolerance
    cleared = [each for each in verdicts.evidence.values() if each.verdict != "depends" and not each.shortcut]
    parts = [
        each for each in cleared if problem.data.environments and not has_copies(symmetries[each.symmetry])
    ]
    unneeded = [each for each in parts if each.verdict == "invariant"]
    withheld = (
        [each for each in parts if each not in unneeded]
        if _are_spare(fits, unneeded, verdicts.shortcuts)
        else parts
    )
    ranked = sorted(
        (each for each in cleared if each not in withheld), key=lambda each: (_is_doubtful(each), each.cost)
    )
    spare, sure = tuple(each.symmetry for each in ranked), sum(not _is_doubtful(each) for each in ranked)

    def ignoring(names: Edges) -> Fitted:
        return fits.final(problem.without(*verdicts.shortcuts, *names))

    def is_free(names: Edges) -> bool:
        """It must be shown to be, so the standard error counts against it."""
        return not names or sum(added_loss(fits.pool, ignoring(names), ignoring(()))) <= budget

    def may_be_free(fitted: Fitted) -> bool:
        added, error = added_loss(fits.pool, fitted, ignoring(()))
        return added - error <= budget

    def delivered(fitted: Fitted, exact: Fitted | None = None) -> Delivery:
        heeded = set(fitted.spec.edges) - set(fitted.spec.hedged)
        kept = {each.symmetry for each in cleared if each.symmetry in heeded and each.verdict == "invariant"}
        return Delivery(fitted, tuple(name for name in problem.experiment.names if name in kept), exact)

    fits.report(ignoring(spare))
    if is_free(spare):
        return delivered(ignoring(spare))
    # First the doubtful ones are given back, and then the dearer half of the rest, again and again.
    exact = spare[: sure if sure < len(spare) else sure // 2]
    while not is_free(exact):
        exact = exact[: len(exact) // 2]
    fitted = ignoring(exact)
    if gated := tuple(name for name in transformations_in(symmetries) if name in spare[len(exact) :]):
        hedges = map(hedged_fits(fits, fitted, ignoring(exact + gated), gated), LEANS)
        fitted = next(filter(may_be_free, hedges), fitted)
    return delivered(fitted, ignoring(spare))


def _are_spare(fits: Fits, parts: Sequence[Judged], shortcuts: Edges) -> bool:
    """A column that is of no use in these environments may be in the next. So columns and properties are
    tested again, together, on each environment as it is left out."""
    if not parts:
        return True
    apart, without = fits.by_environment, partial(fits.problem.without, *shortcuts)
    heeding, ignoring = apart.of(without()), apart.of(without(*(each.symmetry for each in parts)))
    return evidence_of_fits(apart, parts[0].symmetry, heeding, ignoring).verdict == "invariant"


def _is_doubtful(evidence: Judged) -> bool:
    return evidence.verdict == "unclear" or is_unopposed(evidence)


def hedged_fits(fits: Fits, usual: Fitted, fallback: Fitted, gated: Edges) -> Callable[[float], Fitted]:
    """By how far the gate leans. `fallback` ignores the gated symmetries too."""
    problem, began, pool = fits.problem, time.perf_counter(), fits.pool.examples
    changes = [Changes(problem.hypotheses.symmetries[name], problem.hypotheses.context) for name in gated]
    hypothesis = gate_hypothesis(fits, usual.spec.edges).changed(gates=gated)
    count = min(fits.searched, affordable(problem, hypothesis.featurizer, 2 * hypothesis.spec.join.views))
    paired = np.arange(count if fits.costly else max(count, GATE_PAIRS)) % count
    gate = _fitted_gate(problem, hypothesis, _recorded_and_changed(problem, pool.take(paired), changes))

    places = np.intersect1d(usual.held, fallback.held)[
        : max(count, problem.effort.final_orbits * (not fits.costly))
    ]
    held = pool.take(places)
    assert held.folds is not None
    realness = torch.empty(len(places), 2, device=held.device)
    for fold in set(held.folds.tolist()):
        for rows in torch.split(
            (held.folds == fold).nonzero()[:, 0], views_at_once(hypothesis.featurizer, held.x)
        ):
            shown = focused(held.inputs(rows.cpu().numpy()), [each.symmetry for each in changes])
            realness[rows] = gate.by_fold[fold].predict(shown, problem.cancel)
    outright = any_moves_label(each.symmetry for each in changes)
    seen = problem.data.train.sample(live_examples(fallback.twin.hypothesis))

    def leaning(lean: float) -> Fitted:
        by_fold = list(map(partial(HedgedModel, lean=lean), usual.by_fold, gate.by_fold, fallback.by_fold))
        on_train = by_fold[0].predict(seen.x, problem.cancel), seen
        return Fitted(
            usual.number,
            by_fold,
            lambda: HedgedModel(usual.model, gate.model, fallback.model, lean),
            places,
            hedged(usual.at(places), realness, fallback.at(places), lean, outright),
            float(losses_of(*on_train).mean()),
            metric(*on_train, problem.data.schema),
            time.perf_counter() - began,
        )

    return leaning


def _fitted_gate(problem: Problem, hypothesis: Hypothesis, pairs: Labelled) -> Fitted:
    number, count = next(problem.journal.numbers), len(pairs)
    started = FitStarted(
        fit=number, role="gate", edges=hypothesis.spec.edges, steps=count, counts_examples=True
    )

    def tell(preview: Preview) -> None:
        step = len(preview.held_out)
        loss = float(losses_of(preview.held_out, pairs.first(step)).mean())
        nll = min(preview.train_loss, loss)
        accuracies = {"train_accuracy": preview.train_metric, "held_out_accuracy": preview.unseen_metric}
        problem.meter.point(started, step, {"nll": count * nll, "comp": count * (loss - nll)} | accuracies)

    problem.meter.begin(started)
    schema = hypothesis.classifier_schema
    previews = Previews(problem.meter, schema, pairs, None, tell)
    gate = fit_blend(problem, hypothesis, pairs, FEWEST_TREES, number, {}, previews)
    unseen = metric(gate.outputs, pairs.first(len(gate.outputs)), schema)
    tell(Preview(gate.outputs, gate.train_loss, gate.train_metric, unseen))
    return gate


def _recorded_and_changed(problem: Problem, examples: Labelled, changes: Sequence[Changes]) -> Labelled:
    """Each example as class 0, and after it a copy as class 1. A copy has one of the changes for certain, and
    each of the others by the toss of a coin."""
    generator, symmetries, parts = seeded(problem), [each.symmetry for each in changes], []
    for batch in batches_of(examples.x):
        problem.cancel.check()
        copies = x = as_float(batch.to(examples.device))
        resampled = torch.zeros(len(x), dtype=torch.bool, device=x.device)
        applies = torch.rand(len(changes), len(x), generator=generator, device=x.device)
        applies = (applies > 1 / 2) | (applies == applies.amax(dim=0))
        for each, chosen in zip(changes, applies, strict=True):
            copies = each.of(copies, generator)[0].where(per_example(chosen, x), copies)
            resampled |= chosen & each.symmetry.resamples
        pairs = disguised(x, copies[None], symmetries, problem.data.schema, generator, resampled)
        parts.append(pairs.transpose(0, 1).flatten(0, 1).to(examples.x.device))
    assert examples.folds is not None
    classes = torch.arange(2, device=examples.device).repeat(len(examples))
    return Labelled(torch.cat(parts), classes, folds=examples.folds.repeat_interleave(2))
