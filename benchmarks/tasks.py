"""The benchmark's tasks, and the three things that are measured on each: a search, a fit, augmentation."""

import os
import time
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from asymmetry.engine.api import CancelToken, Context, Run, load_experiment
from asymmetry.engine.audit.predictor import metric_of
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.examples.catalogue import example_names
from asymmetry.engine.examples.generators import WITH_ENVIRONMENTS
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.learners.networks.fit import Fit
from asymmetry.engine.results.result import Result
from asymmetry.engine.runs.sources import dataset_of
from asymmetry.engine.runs.verdicts import verdicts_of
from asymmetry.engine.spec.candidates import with_candidates
from asymmetry.engine.spec.events import Edges
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.symmetries.join import JoinPlan
from asymmetry.engine.symmetries.symmetry import transformations_in
from asymmetry.engine.training.problem import Problem

ARROWS = "traffic-arrows"
TRUTH_BY_RULE: dict[str, Edges] = {
    "balance-scale": ("sides",),
    "tic-tac-toe": ("players",),
    "poker": ("ranks",),
    "signs": ("mirror",),
    ARROWS: ("mirror",),
}
NEVER_SHOWN = {"tic-tac-toe": "players"}
"""A true dependence that the data cannot show. Saying just that counts as right."""
Measures = dict[str, Any]


def task_names() -> list[str]:
    """Examples with environments have a benchmark of their own."""
    names = [name for name in example_names() if experiment_of(name).data.generator not in WITH_ENVIRONMENTS]
    return [*names, *([ARROWS] if _arrows_file().is_file() else [])]


def experiment_of(task: str, seed: int = 0) -> Experiment:
    if task != ARROWS:
        return load_experiment(f"example:{task}").model_copy(update={"seed": seed})
    return Experiment.model_validate(
        {
            "seed": seed,
            "data": {"path": _arrows_file(), "group": r"(\d+)_\d+"},
            "symmetry": [{"name": "mirror", "kind": "flip"}, {"kind": "brightness"}],
        }
    )


def truth_of(task: str) -> Edges:
    experiment = experiment_of(task)
    return TRUTH_BY_RULE.get(task) or tuple(
        name for name in experiment.names if name in experiment.data.truth
    )


def searched(experiment: Experiment, dataset: Dataset, score: str, device: str, *, whole: bool) -> Measures:
    """An ordinary run or, unless `whole`, its verdicts alone."""
    search = experiment.search.model_copy(update={"score": score})
    experiment, began = experiment.model_copy(update={"search": search}), time.perf_counter()
    if whole:
        result = Run(experiment, dataset=dataset, save=False, device=device).finish()
    else:
        result = verdicts_of(with_candidates(experiment, dataset), dataset, device=device)
    assert result.finished is not None
    evidence = result.evidence
    return (_metrics(result) if whole else {}) | {
        "edges": result.finished.depends,
        "unclear": [each.symmetry for each in evidence if each.verdict == "unclear"],
        "evidence": [each.model_dump(mode="json") for each in evidence],
        "seconds": time.perf_counter() - began,
    }


def fitted(task: str, seed: int, edges: Edges, device: str) -> Measures:
    """A run that is told what the label depends on."""
    experiment = experiment_of(task, seed)
    told = [
        each.model_copy(update={"depends": "yes" if each.name in edges else "no"})
        for each in experiment.symmetry
    ]
    experiment = experiment.model_copy(update={"symmetry": tuple(told)})
    return searched(experiment, dataset_for(task, seed), experiment.search.score, device, whole=True)


def _metrics(result: Result) -> Measures:
    assert result.finished is not None
    ours, plain = result.finished.metrics
    return {
        "test": ours.validation if ours.test is None else ours.test,
        "unshifted": ours.validation,
        "plain": plain.validation if plain.test is None else plain.test,
        "plain unshifted": plain.validation,
        "learner": result.finished.learner,
        "hedged": result.finished.hedged,
    }


def augmented(task: str, seed: int, device: str) -> Measures:
    """The plain network, trained on examples under a random transformation of every candidate."""
    problem, began = _problem(task, seed, device), time.perf_counter()
    plain = problem.hypotheses.plain
    candidates = {
        name: replace(each, focus=None) for name, each in transformations_in(plain.symmetries).items()
    }
    if not candidates:
        return {}
    spec = plain.spec.model_copy(update={"join": JoinPlan(sampled=tuple(candidates))})
    shown = Hypothesis(spec, {**plain.symmetries, **candidates}, plain.schema, plain.featurizer)
    fit = Fit(shown, problem.data.train, problem.schedules.final(plain), seed)
    for _ in fit.train(problem.cancel):
        pass
    return _measured(problem, InvariantModel(plain, fit.model.classifier), began)


@lru_cache(maxsize=1)
def dataset_for(task: str, seed: int) -> Dataset:
    return dataset_of(experiment_of(task, seed))


def _problem(task: str, seed: int, device: str) -> Problem:
    dataset = dataset_for(task, seed)
    return Problem.of(experiment_of(task, seed), dataset, Context(dataset.schema, device), CancelToken())


def _measured(problem: Problem, model: InvariantModel, began: float) -> Measures:
    seconds = time.perf_counter() - began
    assert problem.data.validation is not None
    unshifted = metric_of(model, problem.data.validation)
    shifted = metric_of(model, problem.data.test) if problem.data.test else unshifted
    return {"test": shifted, "unshifted": unshifted, "seconds": seconds}


def _arrows_file() -> Path:
    return Path(os.environ.get("ASYMMETRY_DATA", "")) / "gtsrb_arrows.zip"
