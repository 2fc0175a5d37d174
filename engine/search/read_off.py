"""The score of the hypothesis that ignores one symmetry, from its trial and with no fit of its own."""

import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from asymmetry.engine.data.metrics import metric
from asymmetry.engine.data.tensors import as_float
from asymmetry.engine.learners.features.featurizer import views_at_once
from asymmetry.engine.learners.heads.members import MemberFeatures
from asymmetry.engine.learners.model import in_usual_pose
from asymmetry.engine.search.changes import Changes, seeded
from asymmetry.engine.search.fits import Fits
from asymmetry.engine.search.trial import Trial, gate_hypothesis
from asymmetry.engine.spec.events import FitStarted, HypothesisScored
from asymmetry.engine.training.blends import answers_of, featurized, solver_for, solving_device
from asymmetry.engine.training.fitted import losses_of
from asymmetry.engine.training.previews import Answers

SEEN_EXAMPLES, SEEN_WHERE_COSTLY = 64, 16


def trial_as_fit(fits: Fits, name: str, examples: int) -> FitStarted:
    edges = tuple(each for each in fits.problem.experiment.names if each != name)
    number = next(fits.problem.journal.numbers)
    return FitStarted(
        fit=number, role="check", edges=edges, steps=examples, trying=name, counts_examples=True
    )


def trial_previews(fits: Fits, started: FitStarted, changes: Changes) -> Callable[[Tensor], None]:
    """What to show the features of a blend's trial, as they come."""
    problem, plain, pool = fits.problem, fits.plain(), fits.pool.examples
    hypothesis, generator = gate_hypothesis(fits, problem.experiment.names), seeded(problem)
    assert pool.folds is not None
    solver, folds = solver_for(problem, hypothesis), pool.folds[: started.steps].to(solving_device(problem))
    label = answers_of([each.classifier for each in (*plain.by_fold, plain.model)])

    def solve(known: Tensor) -> Answers:
        gate, _ = solver.pose_heads(known, folds[: known.shape[1]])

        def answers(views: Tensor, fold: int) -> Tensor:
            logits = torch.stack([label(each[None], fold) for each in views]).to(views.device)
            realness = gate.without(fold)(torch.split(views.flatten(0, 1), [*solver.members.values()], dim=1))
            return in_usual_pose(logits, realness.reshape(views.shape[:2]))

        return answers

    def views_of(x: Tensor) -> Tensor:
        return changes.beside(x, generator, pool).flatten(0, 1)

    featurize = partial(featurized, problem, hypothesis.featurizer, views_of, 1 + changes.copies)
    return fits.previews(started).follow(folds, solve, featurize).look


def read_off(
    fits: Fits, started: FitStarted, trial: Trial, views_of: Callable[[Tensor], Tensor]
) -> HypothesisScored:
    """It predicts as the plain model does for each view, weighted by how real the gate finds that view."""
    problem, plain, began = fits.problem, fits.plain(), time.perf_counter()
    featurizer = gate_hypothesis(fits, problem.experiment.names).featurizer
    assert isinstance(featurizer, MemberFeatures)

    def logits_of(x: Tensor) -> Tensor:
        parts = []
        for batch in torch.split(
            x, max(1, views_at_once(featurizer, x, plain.twin.device) // len(trial.shares))
        ):
            problem.cancel.check()
            views = views_of(as_float(batch.to(plain.twin.device))).flatten(0, 1)
            with torch.no_grad():
                features = featurizer(views)
            logits = (
                plain.twin.classifier(features) if fits.recipe else plain.twin.predict(views, problem.cancel)
            )
            realness = trial.gate(torch.split(features.to(solving_device(problem)), featurizer.sizes, dim=1))
            shape = len(trial.shares), len(batch), -1
            parts.append(
                in_usual_pose(logits.reshape(shape), realness.to(logits.device).reshape(shape)[..., 0])
            )
        return torch.cat(parts)

    seen = problem.data.train.sample(SEEN_WHERE_COSTLY if fits.costly else SEEN_EXAMPLES)
    fitted, pooled = (
        logits_of(seen.x),
        torch.as_tensor(trial.pooled, device=seen.device.type.replace("mps", "cpu")),
    )
    on_train = metric(fitted, seen, problem.data.schema)
    scored = HypothesisScored(
        fit=started.fit,
        seconds=time.perf_counter() - began,
        **fits.terms(started.edges, float(losses_of(fitted, seen).mean()), pooled, trial.places),
        **fits.judged(on_train, logits_of, pooled.float().to(seen.device), trial.places),
    )
    problem.meter.point(started, len(trial.places), dict(scored))
    return scored
