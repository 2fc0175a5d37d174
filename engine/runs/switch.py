"""A finished run's model, fitted again so that it heeds or ignores one symmetry. Nothing is searched."""

import time
from dataclasses import replace
from functools import partial
from itertools import count

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.device import alone_on
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.memory import explaining_lack_of_memory
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.results.autosave import Autosave
from asymmetry.engine.results.result import Result
from asymmetry.engine.results.switching import switched_experiment, why_not_switchable
from asymmetry.engine.runs.assessing import assess
from asymmetry.engine.runs.pipeline import compare_model, keep
from asymmetry.engine.runs.preparation import Preparation
from asymmetry.engine.runs.race import chosen_learner, shortcuts_ignored
from asymmetry.engine.runs.run import outcome_of
from asymmetry.engine.runs.suspects import after_switch
from asymmetry.engine.search.delivery import Delivery, hedged_fits
from asymmetry.engine.search.fits import Fits
from asymmetry.engine.spec.events import (
    Compared,
    Event,
    Finished,
    FitStarted,
    HypothesisScored,
    Point,
    Raced,
    Started,
    Tell,
)
from asymmetry.engine.training.problem import Problem


def switched(
    earlier: Result,
    symmetry: str,
    *,
    heed: bool,
    dataset: Dataset | None = None,
    device: str = "auto",
    allow_code: bool = False,
    cancel: CancelToken | None = None,
    progress: Tell = lambda _: None,
) -> Result:
    """It keeps the search and the evidence of `earlier`. It is saved to the history once it is whole, so a
    switch that is cancelled leaves nothing behind."""
    if reason := why_not_switchable(earlier):
        raise InputError(reason)
    assert earlier.model and earlier.finished
    began, before = time.perf_counter(), earlier.finished
    result = replace(
        Result.planned(switched_experiment(earlier, symmetry, heed=heed)),
        events=_search_of(earlier),
        exhibits=earlier.exhibits,
        code=dict(earlier.code),
        rule=earlier.rule,
        title=earlier.title,
        note=earlier.note,
    )

    def tell(event: Event) -> None:
        if event.saved:
            result.events.insert(0 if isinstance(event, Started) else len(result.events), event)
        progress(event)

    preparation = Preparation(result, earlier, dataset, device, allow_code, cancel or CancelToken(), tell)
    with alone_on(device, cancel), explaining_lack_of_memory():
        problem = preparation.problem()
        problem.journal.numbers = count(1 + max((each.fit for each in earlier.all(FitStarted)), default=-1))
        names = problem.experiment.names
        kind = problem.experiment.symmetry[names.index(symmetry)]
        # A cheap learner may have won by the shortcut alone, and a network cannot ignore groups.
        may_gain = bool(problem.data.schema.modality.backbone) or kind.form == "groups"
        if may_gain and not earlier.backbone and symmetry in shortcuts_ignored(problem):
            result.events = [each for each in result.events if not isinstance(each, Raced)]
            fits = chosen_learner(problem, partial(preparation.fetch, problem))
            result.backbone = result.backbone if fits.costly else {}
        elif (fits := Fits(problem, _recipe_of(earlier, problem))).recipe and fits.costly:
            preparation.fetch(problem)
        edges = tuple(name for name in names if (heed if name == symmetry else name in earlier.model.edges))
        fitted = fits.final(edges)
        gated = tuple(name for name in earlier.model.hedged if name != symmetry)
        if gated and earlier.model.hedge:
            fallback = fits.final(tuple(name for name in edges if name not in gated))
            fitted = hedged_fits(fits, fitted, fallback, gated)(earlier.model.hedge.lean)
        keep(result, fitted.model)
        if problem.data.environments:
            compare_model(fits, fitted, has_pooled=True)
        kept = tuple(name for name in before.kept if name != symmetry)
        fields = assess(problem, result, Delivery(fitted, kept), fits.final(names))
        if earlier.suspects:
            is_drawn = kind.kind == "region" and not (heed or earlier.suspects.named(symmetry))
            heeding = fits.final(problem.experiment.names) if is_drawn else None
            result.suspects = after_switch(earlier.suspects, problem, fitted, heeding)
    seconds = before.seconds + time.perf_counter() - began
    tell(outcome_of(result, seconds, preparation.lacking or before.lacking, fields))
    Autosave(result.experiment.name, None).finish(result)
    return result


def _recipe_of(result: Result, problem: Problem) -> Recipe | None:
    if not (result.model and result.model.members):
        return None
    named = problem.experiment.training.learner.replace("auto", "")
    learner = next((each.learner for each in result.all(Raced) if each.chosen), named)
    return replace(Recipe.built_in(problem.data.schema, learner), side=result.model.side)


def _search_of(result: Result) -> list[Event]:
    """Its events, without those of the fits that were made only to be handed over."""
    scored = {each.fit for each in result.all(HypothesisScored)}
    replaced = {
        each.fit
        for each in result.all(FitStarted)
        if (each.is_test or each.role in ("final", "baseline", "refit", "gate"))
        and not (each.method or each.fit in scored)
    }
    return [
        event
        for event in result.events
        if not isinstance(event, Started | Finished)
        and not (isinstance(event, FitStarted | Point) and event.fit in replaced)
        and not (isinstance(event, Compared) and event.method == "search")
    ]
