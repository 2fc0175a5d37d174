"""Sets what a model does beside what the label does: fragile, blind or sound."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.audit.expectation import Expectation
from asymmetry.engine.audit.findings import AtAmount, Measures, Status
from asymmetry.engine.stats.accuracy import accuracy_interval
from asymmetry.engine.stats.arrays import Codes, Floats

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Answers:
    """A model's predicted classes, with a column for each example."""

    labels: Codes
    untouched: Codes
    at_random: Codes
    """A row for each trial."""
    at_amounts: dict[float, Codes] = field(default_factory=dict)
    """Without the amount that changes nothing, which is `neutral`."""
    neutral: float = 0
    flips: Floats | None = None
    """The smallest amount that changes each prediction, or NaN."""

    def distance(self, amounts: Floats) -> Floats:
        """From no change. Half is as far from a factor of 1 as double."""
        return np.abs(np.log(amounts) if self.neutral else amounts)


class Judging:
    def __init__(
        self, answers: Answers, expected: Expectation, classes: Sequence[str], tolerance: float
    ) -> None:
        self._answers, self._expected, self._tolerance = answers, expected, tolerance
        self._changed = (answers.at_random != answers.untouched).mean(axis=0)
        # A prediction that was wrong already, and is swapped as its class should be, shows no fragility.
        swapped = np.array([classes.index(expected.swaps.get(name, name)) for name in classes])
        self._consistent = np.stack([answers.untouched, swapped[answers.untouched]])[:, None]
        self._rows = {name: rows for at, name in enumerate(classes) if (rows := answers.labels == at).any()}
        self._needless = np.full(len(answers.labels), np.nan)
        """Each example's share of changed predictions where its label holds."""
        for name, rows in self._rows.items():
            if name in expected.holds:
                self._needless[rows] = self._changed_within(expected.holds[name])[rows]
        self.classes = {name: self._of_class(name, rows) for name, rows in self._rows.items()}

    def holds(self, amount: float | None) -> Mask:
        """For each example, whether its label holds at this amount or, for None, at any."""
        holds = np.zeros(len(self._changed), bool)
        for name, limits in self._expected.holds.items():
            if name in self._rows and (
                limits is None or (amount is not None and limits[0] <= amount <= limits[1])
            ):
                holds |= self._rows[name]
        return holds

    def overlooked(self) -> Mask:
        """The examples of the classes in which the model is blind or, if it is so only overall, all."""
        blind = [self._rows[name] for name, each in self.classes.items() if each.status == "blind"]
        return np.asarray(np.any(blind, axis=0)) if blind else np.ones(len(self._changed), bool)

    def overall(self) -> Measures:
        expected, everything = self._expected, np.ones(len(self._changed), bool)
        statuses, known = {each.status for each in self.classes.values()}, ~np.isnan(self._needless)
        status: Status = "unclear" if expected.unseen else "sound"
        if expected.verdict == "unclear":
            status = "unclear"
        elif "blind" in statuses or self._notices_nothing():
            status = "blind"
        elif "fragile" in statuses or (known.any() and self._needless[known].mean() > self._tolerance):
            status = "fragile"
        return self._measures(everything, status, expected.changed)

    def _notices_nothing(self) -> bool:
        """Where the label depends on it, but nobody knows in which classes."""
        expected = self._expected
        if expected.verdict != "depends" or expected.changes.keys() & self.classes.keys():
            return False
        least = self._tolerance if expected.changed is None else min(self._tolerance, expected.changed / 2)
        return self._changed.mean() <= least and all(
            each.interval[0] <= self._tolerance for each in self.classes.values()
        )

    def _of_class(self, name: str, rows: Mask) -> Measures:
        """Among many classes some look bad by chance, so a class's fault must hold beyond its interval."""
        expected, (changed, _, most) = (
            self._expected.changes.get(name),
            accuracy_interval(self._changed[rows]),
        )
        is_known = (expected is not None or name in self._expected.holds) and not self._expected.unseen
        status: Status = "sound" if is_known else "unclear"
        if expected is not None and changed < expected / 2 and most < expected:
            status = "blind"
        elif name in self._expected.holds and accuracy_interval(self._needless[rows])[1] > self._tolerance:
            status = "fragile"
        return self._measures(rows, status, expected)

    def _changed_within(self, limits: tuple[float, float] | None) -> Floats:
        answers = self._answers
        within = (
            np.array(
                [each for amount, each in answers.at_amounts.items() if limits[0] <= amount <= limits[1]]
            )
            if limits
            else answers.at_random
        )
        return np.asarray((within != self._consistent).all(axis=0).mean(axis=0))

    def _measures(self, rows: Mask, status: Status, expected: float | None) -> Measures:
        answers, (changed, low, high) = self._answers, accuracy_interval(self._changed[rows])
        needless = self._needless[rows & ~np.isnan(self._needless)]
        stops = answers.at_amounts and answers.at_amounts | {answers.neutral: answers.untouched}
        flips = np.zeros(0) if answers.flips is None else answers.flips[rows & ~np.isnan(answers.flips)]
        return Measures(
            status=status,
            examples=int(rows.sum()),
            changed=changed,
            interval=(low, high),
            accuracy=float((answers.at_random == answers.labels)[:, rows].mean()),
            fragility=float(needless.mean()) if len(needless) else None,
            expected=expected,
            curve=tuple(
                AtAmount(
                    amount=amount,
                    changed=float((stops[amount] != answers.untouched)[rows].mean()),
                    accuracy=float((stops[amount] == answers.labels)[rows].mean()),
                )
                for amount in sorted(stops)
            ),
            typical_flip=float(flips[answers.distance(flips).argsort()[len(flips) // 2]])
            if len(flips)
            else None,
        )
