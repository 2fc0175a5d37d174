"""How much of a change each class's label survives."""

from collections.abc import Generator
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.learners.heads.learner import SEARCH_TREES, featurized, first, targets_of
from asymmetry.engine.learners.heads.members import MemberFeatures
from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.learners.heads.solver import Solution
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.search.orbit.views import Views, with_views
from asymmetry.engine.spec.events import Event
from asymmetry.engine.stats.arrays import Floats
from asymmetry.engine.stats.evidence import Evidence
from asymmetry.engine.stats.passing import holds, passing
from asymmetry.engine.symmetries.magnitudes import Magnitudes
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.problem import Problem

MOST_EXAMPLES = 600


class SafeRanges:
    def __init__(self, problem: Problem, blending: Blending, recipe: Recipe) -> None:
        self._problem, self._blending, self._recipe = problem, blending, recipe
        self._symmetries = with_views(problem.hypotheses.symmetries)

    def added_to(self, evidence: Evidence) -> Generator[Event, None, Evidence]:
        """Only a dependence is measured. An invariance holds for any amount, and an unclear one for none."""
        symmetry = self._symmetries.get(evidence.symmetry)
        if symmetry is None or (dial := symmetry.dial) is None or not dial.is_amount or evidence.shortcut:
            return evidence
        classes, sides = self._problem.data.schema.classes, dial.outwards()
        if evidence.verdict != "depends":
            reached = np.array([len(side) for side in sides]) * (evidence.verdict == "invariant")
            overall, by_class = reached, [reached] * len(classes)
        else:
            overall, *by_class = yield from self._steps_survived(evidence.symmetry, dial)
        return evidence.model_copy(
            update={
                "amount": dial.own_label,
                "safe": dial.range_of(*overall),
                "safe_by_class": {
                    name: dial.range_of(*own) for name, own in zip(classes, by_class, strict=True)
                },
            }
        )

    def _steps_survived(self, name: str, dial: Magnitudes) -> Generator[Event, None, list[list[int]]]:
        """Downwards and upwards: for all examples, and then for each class."""
        sides, blending = dial.outwards(), self._blending
        count = min(MOST_EXAMPLES, blending.affordable(self._plain.featurizer, 1 + sum(map(len, sides))))
        judge, real = blending.judge(count), (yield from self._features(name, None, count))
        examples = first(blending.pool.examples, count)
        assert examples.folds is not None
        folds = examples.folds.cpu()
        labels = self._solved(real, targets_of(examples, self._plain.schema), folds)
        scopes = [judge.labels >= 0, *(judge.labels == each for each in range(len(judge.classes)))]
        survived, has_broken = np.zeros((len(scopes), 2), int), False
        for side, stops in enumerate(sides):
            holding = np.array([rows.any() for rows in scopes])
            for stop in stops:
                changed = yield from self._features(name, stop, count)
                chances = self._passing(real, changed, labels, examples.y.cpu(), folds)
                holding &= [rows.any() and holds(chances[rows], judge.groups[rows]) for rows in scopes]
                survived[:, side] += holding
                has_broken |= not all(holding[at] for at, rows in enumerate(scopes) if rows.any())
                if not holding.any():
                    break
        survived[0] = survived[[rows.any() for rows in scopes]].min(axis=0)
        # If no single amount shows the dependence, none is known to be free of it.
        return [list(each) for each in survived * has_broken]

    def _passing(self, real: Tensor, changed: Tensor, labels: Solution, y: Tensor, folds: Tensor) -> Floats:
        logits = torch.empty_like(labels.outputs)
        for fold in set(folds.tolist()):
            logits[folds == fold] = labels.blends[fold](changed[folds == fold])
        right = torch.stack([labels.outputs, logits]).softmax(dim=2)[:, torch.arange(len(y)), y]
        # In pairs, so that any first rows have both kinds.
        both = torch.stack([real, changed], dim=1).flatten(0, 1)
        is_real = self._solved(both, torch.eye(2).repeat(len(y), 1), folds.repeat_interleave(2)).outputs
        return passing(as_array(1 - right), as_array(is_real.softmax(dim=1)[:, 0].reshape(-1, 2).T))

    def _features(self, name: str, stop: int | None, count: int) -> Generator[Event, None, Tensor]:
        context = self._problem.hypotheses.context
        views = Views({name: self._symmetries[name]}, context)
        generator = torch.Generator(context.device).manual_seed(self._problem.experiment.seed)
        examples = first(self._blending.pool.examples, count)
        features = yield from featurized(
            self._plain.featurizer, lambda x: views.at_stop(x, name, stop, generator), 1, examples
        )
        return features[0]

    def _solved(self, x: Tensor, y: Tensor, folds: Tensor) -> Solution:
        featurizer = self._plain.featurizer
        assert isinstance(featurizer, MemberFeatures)
        members = dict(zip(self._plain.spec.members, featurizer.sizes, strict=True))
        return self._blending.solver.solve(members, x, x[None], y, folds, SEARCH_TREES)

    @cached_property
    def _plain(self) -> Hypothesis:
        return self._blending.blends.hypothesis(self._recipe, self._problem.experiment.names)
