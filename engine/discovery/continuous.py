"""Finds a table's continuous symmetries one after another.

The gradients of a surface suggest one. It stays if a surface that has it by construction predicts as well.
That surface has one input fewer, and so is more precise, and suggests the next.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from asymmetry.engine.discovery.gradients import Slopes, candidates
from asymmetry.engine.discovery.likelihoods import Classes, Likelihood, Numbers
from asymmetry.engine.discovery.reduction import UNROUNDED, Group, Reduced, reduction
from asymmetry.engine.discovery.surface import Surface, fitted
from asymmetry.engine.stats.arrays import Floats

SLACK = 4.0
"""The nats, over all rows, by which a surface may be worse and still count as good."""
ROUGHNESS = 0.3
"""More nats for each weight that the data determines, since a freer surface fits by luck as well."""
MOST_FAILURES, STEP = 4, 1e-5
HINTED = 2
"""An unused column is tried again if the errors follow it by so many standard errors."""
IDLE = 1.0
"""A column is tried as unused if shuffling it moves the squared scores by less than this."""


@dataclass(frozen=True)
class Law:
    group: Group
    reduce: Callable[[Floats], Reduced]
    surface: Surface

    @property
    def loss(self) -> float:
        return self.surface.loss

    def scores(self, x: Floats, sign: int = 1) -> Floats:
        """For versions of its own rows, whose labels are multiplied by the sign."""
        data = self.reduce(x)
        return self.surface.scores(replace(data, offset=sign * data.offset, factor=sign * data.factor))

    def costs(self, changed: Floats, sign: int) -> Floats:
        """What each row loses by a change, beyond what the surface gains from having fitted it."""
        likelihood = self.surface.likelihood
        added = likelihood.losses(self.scores(changed, sign)) - self.surface.losses
        by_row = np.bincount(likelihood.rows, added, len(changed)).astype(float)
        return np.asarray(by_row - self.surface.freedom / len(changed))

    def hints(self, cells: Floats) -> Floats:
        """For columns of the same rows: how far the surface's errors follow each, in standard errors."""
        likelihood = self.surface.likelihood
        scores, by_output = self.surface.scores(self.surface.data), np.ones((1, 1))
        if isinstance(likelihood, Classes):
            by_output = likelihood.contrasts
        errors = likelihood.slopes(scores)[0][:, None] * by_output
        ranks = rankdata(np.nan_to_num(cells), axis=0)[likelihood.rows]
        shapes = (ranks, (ranks - ranks.mean(axis=0)) ** 2)
        centred = np.stack([each - each.mean(axis=0) for each in shapes])
        ratios = np.abs(errors.T @ centred) / np.sqrt(errors.T**2 @ centred**2).clip(min=1e-300)
        return np.asarray(ratios.max(axis=(0, 1)))


@dataclass(frozen=True)
class Search:
    x: Floats
    is_measure: NDArray[np.bool_]
    scalable: NDArray[np.bool_]
    """The columns whose zero is that of the data."""
    likelihood: Likelihood
    generator: np.random.Generator
    check: Callable[[], None]
    by_size: tuple[int, ...] = ()

    def law(self) -> Law:
        searches = [self, *([replace(self, by_size=factors)] if (factors := self._signed_factors()) else [])]
        search, first = min(
            ((each, each._fitted(Group())) for each in searches), key=lambda each: each[1].loss
        )
        return search._peeled(first)

    def _signed_factors(self) -> tuple[int, ...]:
        """The columns that change sign, and whose size a numeric label follows all the way to zero."""
        if not isinstance(self.likelihood, Numbers):
            return ()
        sizes, factors = np.abs(self.likelihood.values), []
        for at in np.flatnonzero(self.is_measure & (self.x < 0).any(axis=0) & (self.x > 0).any(axis=0)):
            least = np.abs(self.x[:, at]).argsort()[: len(sizes) // 3]
            ranks = rankdata(sizes[least]) - (len(least) + 1) / 2
            if abs(ranks @ np.arange(len(least))) > 3 * ranks @ ranks / np.sqrt(len(least)):
                factors.append(int(at))
        return tuple(factors)

    def _peeled(self, law: Law) -> Law:
        """Whatever was taken while the surface was still rough is tried again once it is precise."""
        tried = set[Group]()
        while True:
            while larger := self._extended(law, tried):
                law = larger
            # Its rivals go on from where it stands, and must not win by the longer training alone.
            if law.group != Group():
                law = min(law, self._fitted(law.group, law), key=lambda each: each.loss)
            if not (smaller := self._retracted(law)):
                return law
            law = smaller
            tried.add(law.group)

    def _fitted(self, group: Group, start: Law | None = None, enough: float = -np.inf) -> Law:
        reduce = reduction(group, self.x, self.is_measure, self.by_size)
        surface = fitted(
            reduce(self.x),
            self.likelihood,
            self.generator,
            self.check,
            start.surface if start else None,
            enough,
        )
        return Law(group, reduce, surface)

    def _extended(self, law: Law, tried: set[Group]) -> Law | None:
        """Flows of the same columns are rivals, as a shift and a turn are over a short arc. The best wins."""
        enough = law.loss + SLACK + ROUGHNESS * law.surface.freedom

        def having(addition: Group) -> Law:
            other = self._fitted(law.group | addition, law, enough)
            tried.add(other.group)
            return other

        for addition in self._idle(law):
            if law.group | addition not in tried and (other := having(addition)).loss < enough:
                return other
        untried = [each for each in self._flows(law) if law.group | each not in tried]
        flows = [
            *[each for each in untried if each.complexity < UNROUNDED][:MOST_FAILURES],
            *[each for each in untried if each.complexity == UNROUNDED][: MOST_FAILURES // 2],
        ]
        for at, flow in enumerate(flows):
            if (other := having(flow)).loss < enough:
                rivals = [
                    each for each in flows[at + 1 :] if each.moved == flow.moved and each.complexity == 1
                ]
                return min([other, *map(having, rivals[:1])], key=lambda each: each.loss)
        return None

    def _retracted(self, law: Law) -> Law | None:
        """The less simple a symmetry, the less it takes to refute it."""
        hints = law.hints(self.x)
        for group, lacking in law.group.subgroups():
            if group.is_consistent(self.x.shape[1]) and all(hints[at] > HINTED for at in lacking.unused):
                enough = law.loss - SLACK + 1.5 * math.log(lacking.complexity)
                other = self._fitted(group, law, enough)
                if other.loss < enough:
                    return other
        return None

    def _moved(self, law: Law, at: int, cells: Floats) -> Floats:
        changed = self.x.copy()
        changed[:, at] = cells
        return law.scores(changed)

    def _idle(self, law: Law) -> Iterator[Group]:
        """The columns that hardly move the surface: all together, and then fewer and fewer."""
        x, scores = self.x, law.scores(self.x)
        weights = law.surface.likelihood.slopes(scores)[1]
        effects = {
            at: np.mean(weights * (self._moved(law, at, np.roll(x[:, at], 1)) - scores) ** 2)
            for at in sorted(set(range(x.shape[1])) - law.group.unused - law.group.moved)
        }
        idle = sorted((at for at in effects if effects[at] < IDLE), key=lambda at: effects[at])
        while idle:
            yield Group(frozenset(idle))
            idle = idle[: len(idle) // 2]

    def _flows(self, law: Law) -> list[Group]:
        x, scores, likelihood = self.x, law.scores(self.x), law.surface.likelihood
        roots = np.sqrt(likelihood.slopes(scores)[1])
        slopes, label = np.zeros((len(scores), x.shape[1] + 1)), np.zeros(len(scores))
        is_free = np.append(self.is_measure & ~np.isin(range(x.shape[1]), list(law.group.unused)), False)
        for at in np.flatnonzero(is_free):
            step = STEP * np.minimum(x[:, at].std(), np.abs(x[:, at]) + 1e-3 * x[:, at].std())
            change = self._moved(law, int(at), x[:, at] + step) - self._moved(law, int(at), x[:, at] - step)
            slopes[:, at] = change / (2 * step[likelihood.rows])
        if isinstance(likelihood, Numbers):
            label, is_free[-1] = likelihood.predicted(scores), True
            slopes[:, -1] = -1 / np.hypot(likelihood.knee, label) / likelihood.noise
        if not is_free[:-1].any():
            return []
        values = np.column_stack([np.where(is_free[:-1], x, 0)[likelihood.rows], label])
        slopes *= roots[:, None]
        # A surface is steepest and least sure at the rim of the data.
        steepness = ((slopes * values.std(axis=0))[:, :-1] ** 2).sum(axis=1)
        usual = np.quantile(steepness, 0.9, weights=roots**2 + 1e-300, method="inverted_cdf") + 1e-300
        slopes /= np.sqrt(np.maximum(1, steepness / usual))[:, None]
        return candidates(Slopes(values, slopes, is_free), law.group, np.append(self.scalable, True))
