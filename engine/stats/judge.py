"""Puts together the evidence on one symmetry, from predictions with and without its edge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asymmetry.engine.stats import costs, held_out_cost
from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.stats.evidence import Affected, Evidence
from asymmetry.engine.stats.shift import Sites

MOST_AFFECTED = 6
NOTICEABLE = 0.02
MISSED_EXAMPLES, FAR_WORSE = 10, 3


@dataclass(frozen=True)
class Contrast:
    """Each held-out example's log probabilities, with and without one symmetry's edge."""

    heeding: Floats
    ignoring: Floats
    deviations: Floats
    """How the log probabilities differ from their mean over the orbit."""
    offsets: Floats
    """How the example differs from the mean of its orbit. Empty for examples of many values."""
    occurrence: float
    """The loss of picking the observed view from its orbit, as a share of a guess's."""


@dataclass(frozen=True)
class Judge:
    """For one set of held-out examples."""

    labels: Codes
    groups: Codes
    """The examples of one group count as one observation."""
    examples: Codes
    """Where each stands in the dataset."""
    classes: Sequence[str]
    tolerance: float
    sites: Sites | None = None

    def balanced(self, logits: Floats) -> Floats:
        """With each environment's own class balance."""
        return self.sites.balanced(logits) if self.sites else logits

    def within_one_model(self, name: str, contrast: Contrast) -> Evidence:
        heeding, ignoring = self.balanced(contrast.heeding), self.balanced(contrast.ignoring)
        changes = [contrast.deviations]
        if contrast.offsets.any():
            changes.append(costs.linear_change(ignoring, contrast.offsets, self.labels, self.groups))
        tried = [costs.score_test(ignoring, each, self.labels, self.groups) for each in changes]
        interval = max(tried, key=lambda each: (each.low, each.high))
        loss = float(costs.losses(ignoring, self.labels).mean())
        high = interval.high + contrast.occurrence * held_out_cost.hidden_cost(loss, len(self.labels))
        interval = costs.Interval(interval.cost, interval.low, max(interval.cost, min(high, loss)))
        return self._judged(name, heeding, ignoring, interval, contrast.occurrence)

    def between_hypotheses(
        self, name: str, heeding: Floats, ignoring: Floats, occurrence: float | None
    ) -> Evidence:
        added = costs.losses(ignoring, self.labels) - costs.losses(heeding, self.labels)
        return self._judged(name, heeding, ignoring, costs.paired(added, self.groups), occurrence)

    def beats_guessing(self, logits: Floats) -> bool:
        """A network that has learnt nothing loses nothing by ignoring anything."""
        shares = np.bincount(self.labels, minlength=logits.shape[1]).clip(min=1e-9) / len(self.labels)
        guessing = costs.losses(self.balanced(np.tile(np.log(shares), (len(logits), 1))), self.labels)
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
    ) -> Evidence:
        setting, loss = self.tolerance, costs.losses(heeding, self.labels).mean()
        affected = self._affected(heeding, ignoring, occurrence)
        return held_out_cost.judged_again(
            Evidence(
                symmetry=name,
                verdict="unclear",
                cost=interval.cost,
                low=interval.low,
                high=interval.high,
                tolerance=held_out_cost.tolerance_for(setting, occurrence, loss),
                occurrence=occurrence,
                learnt=self.beats_guessing(heeding) or self.beats_guessing(ignoring),
                affected=tuple(affected[:MOST_AFFECTED]),
                affected_classes=len(affected),
            )
        )

    def _affected(self, heeding: Floats, ignoring: Floats, occurrence: float | None) -> list[Affected]:
        """The classes that clearly suffer, with the strongest case for an edge first."""
        names, labels, groups = self.classes, self.labels, self.groups
        setting, loss = self.tolerance, costs.losses(heeding, labels)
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
                    tolerance=held_out_cost.tolerance_for(
                        setting, occurrence, loss[own].mean(), one_class=True
                    ),
                    example=int(self.examples[telling]),
                )
            )
        return sorted(affected, key=lambda each: -each.low / each.tolerance)
