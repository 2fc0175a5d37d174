"""The suspects of a run's model and of the user's own, and what became of one that was ignored."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import torch

from asymmetry.engine.audit.predictor import Predictor
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.environments import compared_environments
from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.learners.features.featurizer import PropertyValues
from asymmetry.engine.learners.heads.members import BACKBONE
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.suspects.cue import Cue, Sample
from asymmetry.engine.suspects.pixels import fixed_mark
from asymmetry.engine.suspects.ranking import (
    LEANT_ON,
    Outputs,
    Setting,
    ranked,
    suspect_of,
    with_symmetries,
    worst_group,
)
from asymmetry.engine.suspects.record import Suspect, Suspects
from asymmetry.engine.suspects.removal import leans_by_removal
from asymmetry.engine.suspects.search import Found, cues_in, outputs_of, setting_of
from asymmetry.engine.suspects.ties import lean_on, tie_of_groups
from asymmetry.engine.symmetries.kind import Kind, bind
from asymmetry.engine.symmetries.kinds.groups import Groups
from asymmetry.engine.symmetries.kinds.parts import Region
from asymmetry.engine.symmetries.symmetry import Move, transformations_in
from asymmetry.engine.training.fitted import Fitted
from asymmetry.engine.training.problem import Problem

AUDITED_EXAMPLES, PERMUTED_VIEWS = 400, 1000


def suspects_of(problem: Problem, fitted: Fitted) -> Suspects:
    began = time.perf_counter()
    problem.meter.say("Looking for what the model leans on")
    ignored = [name for name in problem.experiment.names if name not in fitted.spec.edges]
    setting, found = _searched(problem, fitted, ignored)
    pairs = with_symmetries(found.cues, setting.rows, problem.experiment.symmetry)
    leans = dict.fromkeys(ignored, 0.0)
    if problem.data.schema.modality.has_columns:  # Rows are cheap to predict.
        folds = problem.data.pool.examples.folds
        assert folds is not None
        unseen = np.flatnonzero(folds.cpu().numpy() == 0)
        views = fitted.twin.most_invariant.spec.join.views
        leans = leans_by_removal(fitted.twin, pairs, setting.sample, unseen, PERMUTED_VIEWS // views) | leans
    return _listed(ranked(pairs, setting, _outputs(setting, fitted), leans), found, began)


def after_switch(suspects: Suspects, problem: Problem, fitted: Fitted, before: Fitted | None) -> Suspects:
    """The same list, with the worst group of those that the model now ignores, and no alarm for their
    traces. `before` is the earlier model, which is needed only for a region that the user drew."""
    ignored = {each.name: each for each in problem.experiment.symmetry if each.name not in fitted.spec.edges}
    drawn = [each for each in ignored.values() if before and isinstance(each, Region)]
    drawn = [each for each in drawn if not suspects.named(each.name)]
    listed = {each.name for each in suspects.found} | {each.name for each in drawn}
    cues: dict[str, Cue | None] = {}
    if listed & set(ignored):
        setting, found = _searched(problem, fitted, set(ignored) - listed)
        pairs = with_symmetries(found.cues, setting.rows, problem.experiment.symmetry)
        cues, now = {kind.name: cue for cue, kind in pairs}, _outputs(setting, fitted)
        for kind in ignored.values():
            if isinstance(kind, Groups):  # They may have come from another learner's features.
                groups = kind.build(problem.hypotheses.context).groups[setting.rows].astype(np.int64)
                cues.setdefault(kind.name, Cue("", "", "", tie_of_groups(groups, setting.sample.y)))
            if isinstance(kind, Region) and kind.name in listed and kind.name not in cues:
                cues[kind.name] = cue = fixed_mark(setting.sample, region=kind)
                if cue and before and kind in drawn:
                    cue = replace(cue, subject="What lies in the region that you drew")
                    own = suspect_of(cue, kind, setting, _outputs(setting, before))
                    suspects = suspects.model_copy(update={"found": (own, *suspects.found)})
    changed = []
    for each in suspects.found:
        cue, alarm, after, is_calmed = cues.get(each.name), each.alarm or each.calmed, None, False
        if cue and each.name in ignored:
            after = worst_group(cue.tie, setting, now)
        elif cue and alarm != "meaningless":
            is_calmed = lean_on(cue.tie, now.logits, now.places, is_seen=cue.is_seen) < LEANT_ON <= each.lean
        alarms = {"alarm": "", "calmed": alarm} if is_calmed else {"alarm": alarm, "calmed": ""}
        changed.append(each.model_copy(update={"after": after, **alarms}))
    return suspects.model_copy(update={"found": tuple(changed)})


def _searched(problem: Problem, fitted: Fitted, ignored: Collection[str]) -> tuple[Setting, Found]:
    dataset, pool, spec = problem.dataset, problem.data.pool, fitted.spec
    kinds = [each for each in problem.experiment.symmetry if each.name in ignored]
    sample_of = partial(
        Sample, dataset.schema, pool.examples.x, cancel=problem.cancel, seen=_without(kinds, problem)
    )
    setting = _with_environments(
        setting_of(dataset, sample_of, pool.rows, pool.units(np.arange(len(pool.rows)))), dataset
    )
    features_of = patches_of = None
    if (pretrained := problem.hypotheses.pretrained) and BACKBONE in spec.members:
        features_of = _on_device(problem.hypotheses.backbone_at(spec.side), problem)
        if pretrained.resizes:
            patches_of = _on_device(pretrained.patches_at(dataset.schema, spec.side), problem)
    elif spec.members and not isinstance(problem.hypotheses.source_for(spec), PropertyValues):
        features_of = _on_device(fitted.twin.hypothesis.featurizer, problem)
    return setting, cues_in(dataset, setting, features_of, patches_of)


def _with_environments(setting: Setting, dataset: Dataset) -> Setting:
    names, places = compared_environments(dataset)
    environments = None if places is None else places[setting.rows]
    return replace(setting, environments=environments, environment_names=names)


def _without(kinds: Sequence[Kind], problem: Problem) -> Move:
    """Takes out the parts that these symmetries set free. It works on the CPU."""
    built = transformations_in(problem.hypotheses.symmetries)
    parts = [each for each in kinds if each.name in built and built[each.name].always_occurs]
    symmetries = transformations_in(bind(parts, replace(problem.hypotheses.context, device="cpu")))
    forms = [each.canonical for each in symmetries.values() if each.canonical]
    return lambda x: reduce(lambda shown, form: form(shown), forms, x)


def _on_device(featurizer: Move, problem: Problem) -> Move:
    return lambda x: featurizer(x.to(problem.data.train.device)).cpu()


def _outputs(setting: Setting, fitted: Fitted) -> Outputs:
    return outputs_of(as_array(fitted.outputs), fitted.held, setting.sample.y)


def _listed(found: tuple[Suspect, ...], searched: Found, began: float) -> Suspects:
    seconds = round(time.perf_counter() - began, 2)
    return Suspects(found=found, checked=searched.checked, unchecked=searched.unchecked, seconds=seconds)


def suspects_of_audited(
    model: Predictor, dataset: Dataset, experiment: Experiment, cancel: CancelToken
) -> Suspects:
    """The user's model may have learnt these examples by heart, so what can be taken out of them is."""
    began, train = time.perf_counter(), dataset.train
    rows = np.random.default_rng(experiment.seed).permutation(len(train))
    sample_of = partial(Sample, dataset.schema, torch.as_tensor(train.x[rows]), cancel=cancel)
    units = rows if train.groups is None else train.groups[rows]
    setting = _with_environments(setting_of(dataset, sample_of, rows, units), dataset)
    found = cues_in(dataset, setting)
    if not (pairs := with_symmetries(found.cues, rows, experiment.symmetry)):
        return _listed((), found, began)
    x = setting.sample.x[:AUDITED_EXAMPLES]
    outputs = Outputs(as_array(model.predict(x, cancel)), np.arange(len(x)))
    leans = leans_by_removal(model, pairs, setting.sample, outputs.places)
    return _listed(ranked(pairs, setting, outputs, leans), found, began)
