"""The fits of the hypothesis that was chosen, and of the plain one."""

from collections.abc import Generator
from typing import Literal

from asymmetry.engine.baselines.comparison import Comparison
from asymmetry.engine.baselines.measurement import measured_in_full
from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.runs import final
from asymmetry.engine.runs.final import Final, NetworkFit
from asymmetry.engine.runs.keeper import Keeper
from asymmetry.engine.runs.pace import Outcome, Pace
from asymmetry.engine.spec.events import Compared, Edges, Event, FitStarted
from asymmetry.engine.training.assessment import Assessment
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.problem import Problem


class FinalBlends:
    def __init__(
        self, problem: Problem, pace: Pace, keeper: Keeper, blending: Blending, recipe: Recipe
    ) -> None:
        self._problem, self._pace, self._keeper = problem, pace, keeper
        self._blending, self._recipe = blending, recipe

    def views(self, edges: Edges) -> int:
        """About how many are featurized, from here to the end of the run."""
        each = self._blending.blends.join(self._recipe, edges).views
        fitted = self._blending.final_learner(self._recipe, edges).views + len(self._blending.pool.rows)
        return fitted + (1 + each) * len(self._problem.data.test or ())

    def run(self, chosen: Edges) -> Generator[Event, None, tuple[Final, Final]]:
        problem, pace, blending = self._problem, self._pace, self._blending
        yield pace.expect("Fitting the final model", self.views(chosen))
        fits: list[Final] = []
        for edges in dict.fromkeys([chosen, problem.experiment.names]):
            role: Literal["final", "baseline"] = "baseline" if fits else "final"
            started = FitStarted(
                fit=next(problem.journal.numbers),
                role=role,
                edges=edges,
                steps=len(blending.pool.rows),
                counts_examples=True,
            )
            fits.append((yield from pace.counting(final.blend_fit(problem, blending, self._recipe, started))))
            self._keeper.keep(fits[0].model)
            if problem.data.environments and role == "final":
                yield Compared(
                    method="search", fit=started.fit, **measured_in_full(Assessment(problem, fits[0].twin))
                )
        return fits[0], fits[-1]


class FinalNetworks:
    def __init__(self, problem: Problem, pace: Pace, keeper: Keeper, comparison: Comparison | None) -> None:
        """A comparison follows, and trains a plain network of its own."""
        self._problem, self._pace, self._keeper, self._comparison = problem, pace, keeper, comparison
        self._steps = problem.schedules.final(problem.hypotheses.plain).steps
        self._later = comparison.steps_left() if comparison else 0
        self._refits = problem.experiment.search.score == "evidence"

    @property
    def steps(self) -> int:
        """About how many are taken, from here to the end of the run."""
        return (2 + self._refits) * self._steps + self._later

    def run(
        self, chosen: Edges, raced: NetworkFit | None = None
    ) -> Generator[Event, None, tuple[Final, Final | None]]:
        problem, steps, refits = self._problem, self._steps, self._refits
        names = problem.experiment.names
        has_plain = chosen != names and not self._comparison
        # The plain network is refitted only where a test set compares it with the refitted model.
        refits_plain = has_plain and refits and bool(problem.data.test)
        fits_left = refits + (has_plain and not raced) + refits_plain

        def paced(events: Generator[Event, None, Outcome]) -> Generator[Event, None, Outcome]:
            nonlocal fits_left
            outcome = yield from self._pace.through(events, steps, lambda: self._later + steps * fits_left)
            fits_left -= 1
            return outcome

        fit = NetworkFit(problem, chosen)
        yield from paced(fit.run("final"))
        self._keeper.keep(fit.assessed.model)
        if problem.data.environments:
            yield Compared(method="search", fit=fit.number, **measured_in_full(fit.assessed))
        ours = (yield from paced(fit.refitted())) if refits else Final.of(fit.assessed)
        self._keeper.keep(ours.model)
        if not has_plain:
            return ours, None if self._comparison else ours
        if (plain := raced) is None:
            yield from paced((plain := NetworkFit(problem, names)).run("baseline"))
        return ours, (yield from paced(plain.refitted())) if refits_plain else Final.of(plain.assessed)
