"""Puts together the evidence on one symmetry, from predictions with and without its edge."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asymmetry.engine.events import Affected, Judged
from asymmetry.engine.search import costs, verdicts
from asymmetry.engine.search.charge import Charge
from asymmetry.engine.search.costs import Codes, Floats
from asymmetry.engine.search.orbit.model import Contrast
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import as_array

MOST_AFFECTED = 6
NOTICEABLE = 0.02
MISSED_EXAMPLES, FAR_WORSE = 10, 3


@dataclass(frozen=True)
class Judge:
    problem: Problem
    rows: Codes
    """Of the held-out examples, among those for training."""

    @property
    def labels(self) -> Codes:
        return self.problem.train.y.cpu().numpy()[self.rows]

    @property
    def groups(self) -> Codes:
        return self.rows if self.problem.groups is None else self.problem.groups[self.rows]

    @cached_property
    def charge(self) -> Charge:
        return Charge(self.problem, self.rows)

    def within_one_model(self, name: str, contrast: Contrast) -> Judged:
        heeding, ignoring = (
            self.charge.balanced(as_array(each)) for each in (contrast.heeding, contrast.ignoring)
        )
        changes = [as_array(contrast.deviations)]
        if (offsets := as_array(contrast.offsets)).any():
            changes.append(costs.linear_change(ignoring, offsets, self.labels, self.groups))
        tried = [costs.blended(ignoring, each, self.labels, self.groups) for each in changes]
        interval = max(tried, key=lambda each: (each.low, each.high))
        loss = float(costs.losses(ignoring, self.labels).mean())
        high = interval.high + contrast.occurrence * verdicts.hidden_cost(loss, len(self.rows))
        interval = costs.Interval(interval.cost, interval.low, max(interval.cost, min(high, loss)))
        return self._judged(name, heeding, ignoring, interval, contrast.occurrence)

    def between_classes(
        self, name: str, heeding: Floats, ignoring: Floats, occurrence: float | None
    ) -> Judged:
        added = costs.losses(ignoring, self.labels) - costs.losses(heeding, self.labels)
        return self._judged(name, heeding, ignoring, costs.paired(added, self.groups), occurrence)

    def beats_guessing(self, logits: Floats) -> bool:
        """A network that has learnt nothing loses nothing by ignoring anything."""
        shares = np.bincount(self.labels, minlength=logits.shape[1]).clip(min=1e-9) / len(self.rows)
        guessing = costs.losses(self.charge.balanced(np.tile(np.log(shares), (len(logits), 1))), self.labels)
        return costs.paired(guessing - costs.losses(logits, self.labels), self.groups).low > 0

    def misses_a_class(self, logits: Floats) -> bool:
        """Whether a class with enough examples to show a dependence is predicted far worse than the rest."""
        sizes, losses = np.bincount(self.labels), costs.losses(logits, self.labels)
        means = np.bincount(self.labels, weights=losses) / sizes.clip(min=1)
        return bool(
            ((sizes >= MISSED_EXAMPLES) & (means > max(math.log(2), FAR_WORSE * losses.mean()))).any()
        )

    def _judged(
        self,
        name: str,
        heeding: Floats,
        ignoring: Floats,
        interval: costs.Interval,
        occurrence: float | None,
    ) -> Judged:
        setting, loss = self.problem.experiment.search.tolerance, costs.losses(heeding, self.labels).mean()
        affected = self._affected(heeding, ignoring, occurrence)
        return verdicts.judged_again(
            Judged(
                symmetry=name,
                verdict="unclear",
                cost=interval.cost,
                low=interval.low,
                high=interval.high,
                tolerance=verdicts.tolerance_for(setting, occurrence, loss),
                occurrence=occurrence,
                learnt=self.beats_guessing(heeding) or self.beats_guessing(ignoring),
                affected=tuple(affected[:MOST_AFFECTED]),
                affected_classes=len(affected),
            )
        )

    def _affected(self, heeding: Floats, ignoring: Floats, occurrence: float | None) -> list[Affected]:
        """The classes that clearly suffer, with the strongest case for an edge first."""
        names, labels, groups = self.problem.context.schema.classes, self.labels, self.groups
        setting, loss = self.problem.experiment.search.tolerance, costs.losses(heeding, labels)
        added, gained = costs.losses(ignoring, labels) - loss, np.exp(ignoring) - np.exp(heeding)
        affected = []
        for label in np.unique(labels):
            own = np.flatnonzero(labels == label)
            low = costs.classwise_bound(added[own], groups[own], len(names))
            if low <= 0 or added[own].mean() < NOTICEABLE:
                continue
            other = int(np.where(np.arange(len(names)) == label, -np.inf, gained[own].mean(axis=0)).argmax())
            telling = own[(gained[own, other] * np.exp(heeding[own, label])).argmax()]
            affected.append(
                Affected(
                    label=names[label],
                    confused_with=names[other],
                    cost=added[own].mean(),
                    low=low,
                    tolerance=verdicts.tolerance_for(setting, occurrence, loss[own].mean(), one_class=True),
                    example=int(self.problem.rows[self.rows[telling]]),
                )
            )
        return sorted(affected, key=lambda each: -each.low / each.tolerance)
