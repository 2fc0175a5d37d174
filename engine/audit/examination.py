"""Puts a predictor through each symmetry and their joins, and says what it found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from asymmetry.engine.audit.amounts import Amounts, Stop
from asymmetry.engine.audit.expectation import Expectation
from asymmetry.engine.audit.findings import Finding, Worst
from asymmetry.engine.audit.judging import Answers, Judging
from asymmetry.engine.audit.trials import Trial, Trials
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.thumbnails import shrunk
from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.symmetries.symmetry import Transformations

RANDOM_TRIALS, HALVINGS, MOST_WORST, MOST_IN_PAIRS = 2, 3, 6, 5
Found = tuple[Finding, NDArray[Any]]
"""With its exhibits."""


def joins_of(expected: Mapping[str, Expectation]) -> list[list[str]]:
    """All that the label ignores, and each pair of them unless they are many."""
    names = [name for name, each in expected.items() if each.verdict == "invariant"]
    pairs = list(map(list, combinations(names, 2))) if 2 < len(names) <= MOST_IN_PAIRS else []
    return [*pairs, names] if len(names) > 1 else []


def passes_for(symmetry: Transformations) -> int:
    """Over all the examples, leaving out the search for the smallest flips."""
    amounts = Amounts.of(symmetry)
    return (len({each.element for each in amounts.stops}) - 1 if amounts else 0) + RANDOM_TRIALS * (
        not _is_listed(symmetry)
    )


def _is_listed(symmetry: Transformations) -> bool:
    """Whether its stops are the elements of a finite group, so that nothing need be drawn."""
    return bool(symmetry.generators and symmetry.dial)


class Examination:
    """`rows` says where each of the trials' examples stands in the data."""

    def __init__(self, trials: Trials, schema: Schema, labels: Codes, rows: Codes, tolerance: float) -> None:
        self._trials, self._schema, self._labels, self._rows, self._tolerance = (
            trials,
            schema,
            labels,
            rows,
            tolerance,
        )
        self.untouched = trials.at({})

    def of_symmetry(self, name: str, expected: Expectation) -> Found:
        symmetry = self._trials.symmetries[name]
        at_stops = self._at_stops(name, amounts) if (amounts := Amounts.of(symmetry)) else {}
        elements = {stop.element: each for stop, each in at_stops.items()}
        at_random = list(elements.values()) if _is_listed(symmetry) else self._at_random([name])
        if not (amounts and amounts.dial.is_amount):
            return self._found([name], expected, self._answers(at_random), at_random)
        flips = self._smallest_flips(name, amounts, at_stops)
        answers = self._answers(
            at_random,
            at_amounts={stop.amount: each.predicted.numpy() for stop, each in at_stops.items()},
            neutral=amounts.neutral.amount,
            flips=flips,
        )
        return self._found(
            [name],
            expected,
            answers,
            list(at_stops.values()),
            amount=amounts.dial.own_label,
            is_factor=amounts.dial.is_factor,
            smallest_flip=tuple(None if np.isnan(each) else each for each in flips.tolist()),
        )

    def of_join(self, names: list[str], *, unseen: bool) -> Found:
        at_random, expected = (
            self._at_random(names),
            Expectation("invariant", dict.fromkeys(self._schema.classes), unseen=unseen),
        )
        return self._found(names, expected, self._answers(at_random), at_random)

    def _at_stops(self, name: str, amounts: Amounts) -> dict[Stop, Trial]:
        u, tried = self._trials.drawn(name), dict[int, Trial]()
        stops = [each for each in amounts.stops if each != amounts.neutral]
        for stop in stops:
            if stop.element not in tried:
                tried[stop.element] = self._trials.at({name: amounts.pinned(u, torch.tensor(stop.draw))})
        return {
            each: replace(tried[each.element], amount=each.amount if amounts.dial.is_amount else None)
            for each in stops
        }

    def _at_random(self, names: list[str]) -> list[Trial]:
        return [self._trials.at_random(names) for _ in range(RANDOM_TRIALS)]

    def _answers(self, at_random: Sequence[Trial], **more: Any) -> Answers:
        predicted = np.stack([each.predicted.numpy() for each in at_random])
        return Answers(self._labels, self.untouched.predicted.numpy(), predicted, **more)

    def _smallest_flips(self, name: str, amounts: Amounts, at_stops: Mapping[Stop, Trial]) -> Floats:
        """The nearest stop that flips each prediction. Where amounts are continuous, the gap to the stop
        before it is then halved a few times."""
        before, is_factor = self.untouched.predicted, amounts.dial.is_factor

        def place(stop: Stop) -> torch.Tensor:
            """Its draw, and its amount on a scale where that is linear in the draw and 0 is no change."""
            return torch.tensor(
                [stop.draw, np.log(stop.amount) if is_factor else stop.amount], dtype=torch.float64
            )

        steps = [pair for side in amounts.sides for pair in zip([amounts.neutral, *side], side, strict=False)]
        holding, flipping = torch.full((2, len(before), 2), torch.nan, dtype=torch.float64)
        for inner, outer in sorted(steps, key=lambda pair: -abs(place(pair[1])[1])):
            flipped = at_stops[outer].predicted != before
            holding[flipped], flipping[flipped] = place(inner), place(outer)
        rows, u = flipping[:, 0].isfinite().nonzero()[:, 0], next(iter(at_stops.values())).draws[name]
        for _ in range(HALVINGS if amounts.is_continuous and len(rows) else 0):
            middle = (holding + flipping) / 2
            trial = self._trials.at({name: amounts.pinned(u, middle[:, :1].float())}, rows=rows)
            flipped = trial.predicted != before[rows]
            flipping[rows[flipped]], holding[rows[~flipped]] = middle[rows[flipped]], middle[rows[~flipped]]
        return np.asarray((flipping[:, 1].exp() if is_factor else flipping[:, 1]).numpy().round(4))

    def _found(
        self, names: list[str], expected: Expectation, answers: Answers, shown: list[Trial], **more: Any
    ) -> Found:
        judging = Judging(answers, expected, self._schema.classes, self._tolerance)
        overall, classes, before = judging.overall(), self._schema.classes, answers.untouched
        worst, exhibits = [], []
        for trial, row in self._worst(judging, shown, is_blind=overall.status == "blind"):
            confidence, after = trial.probabilities[row].max(dim=0)
            worst.append(
                Worst(
                    example=int(self._rows[row]),
                    label=classes[self._labels[row]],
                    before=classes[before[row]],
                    after=classes[after],
                    confidence=float(confidence),
                    amount=trial.amount,
                )
            )
            pair = (self._trials.moved(draws, torch.tensor([row]))[0].numpy() for draws in ({}, trial.draws))
            exhibits.append([shrunk(each, self._schema) for each in pair])
        finding = Finding(
            **dict(overall),
            name=" + ".join(names),
            members=tuple(names),
            verdict=expected.verdict,
            unseen=expected.unseen,
            classes=judging.classes,
            worst=tuple(worst),
            **more,
        )
        return finding, np.array(exhibits)

    def _worst(self, judging: Judging, trials: list[Trial], *, is_blind: bool) -> list[tuple[Trial, int]]:
        """Examples that the model had right, and is surest of afterwards: of the same class where it is
        blind, and otherwise of another, although the label holds. The classes take turns."""
        before = self.untouched.predicted.numpy()
        confidence, after = (
            each.numpy() for each in torch.stack([each.probabilities for each in trials]).max(dim=2)
        )
        holds = np.stack([judging.holds(each.amount) for each in trials])
        is_fault = (
            (after == before) & ~holds & judging.overlooked() if is_blind else (after != before) & holds
        )
        badness = confidence * is_fault * (before == self._labels)
        rows = np.argsort(-badness.max(axis=0), kind="stable")[: int(badness.any(axis=0).sum())]
        turns = np.zeros(len(rows))
        for label in np.unique(self._labels[rows]):
            own = self._labels[rows] == label
            turns[own] = np.arange(own.sum())
        chosen = rows[turns.argsort(kind="stable")[:MOST_WORST]].tolist()
        return [(trials[badness[:, row].argmax()], row) for row in chosen]
