"""Each symmetry is weighed with all the others heeded, and then the verdicts are checked together."""

from collections.abc import Generator, Iterator

import numpy as np

from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.search import relations
from asymmetry.engine.search.blend.contrast import OrbitTrial
from asymmetry.engine.search.blend.fits import BlendFits
from asymmetry.engine.search.lattice import Lattice
from asymmetry.engine.search.score import Score
from asymmetry.engine.spec.events import Edges, Event, HypothesisScored, Judged, Moved
from asymmetry.engine.stats.costs import losses, paired
from asymmetry.engine.stats.evidence import Evidence
from asymmetry.engine.stats.held_out_cost import is_mostly_there
from asymmetry.engine.symmetries.symmetry import Property
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.problem import Problem

PREVIEWED_EXAMPLES = 60
FEW_VIEWS = 32
"""With more, the hypothesis without edges is scored only if the verdicts lead to it."""
TRIALS_FIRST = 4
"""Verdicts rest on the trials, which get so many times the costly views that the hypotheses' fits get."""


class BlendScore(Score):
    """That takes a number of fits in proportion to the symmetries. Shortcuts and properties can hide behind
    each other, so where there may be any, the greedy search first finds the hypothesis to weigh against."""

    def __init__(self, problem: Problem, blending: Blending, recipe: Recipe) -> None:
        super().__init__(problem, from_both_ends=True)
        self._blending, self._recipe, self._lattice = blending, recipe, Lattice(problem)
        lattice, names = self._lattice, problem.experiment.names
        refused = tuple(each.name for each in problem.experiment.symmetry if each.depends == "no")
        self._top = top = lattice.with_edges(names, drop=refused)
        self._first = {top: "", **{lattice.with_edges(top, drop=(name,)): name for name in lattice.free}}
        self.barest = lattice.with_edges(top, drop=lattice.free)
        if (most_views := blending.blends.join(recipe, self.barest).views) <= FEW_VIEWS:
            self._first.setdefault(self.barest, "")
        heeding = blending.blends.hypothesis(recipe, top)
        views = [blending.blends.join(recipe, each).views for each in self._first]
        most = blending.effort.searched_examples
        self._fits = BlendFits(
            problem,
            blending,
            recipe,
            min(
                most,
                blending.affordable(heeding.featurizer, max(most_views, *views), TRIALS_FIRST * sum(views)),
            ),
        )
        self._trials = {name: OrbitTrial(problem, blending, heeding, name) for name in lattice.varied}
        tried = [each.views for each in self._trials.values()] or [1]
        self._tried_examples = min(
            most, blending.affordable(heeding.featurizer, max(tried), sum(tried) * views[0])
        )
        self.views = sum(views) * self._fits.examples + sum(tried) * self._tried_examples
        """About how many it will featurize."""
        self._evidence: dict[str, Evidence] = {}
        self._restored: list[str] = []

    def preview(self) -> Iterator[Event]:
        """Provisional scores from a few examples, at once."""
        examples = min(PREVIEWED_EXAMPLES, len(self._blending.pool.examples))
        return BlendFits(self.problem, self._blending, self._recipe, examples, is_preview=True).together(
            self._first
        )

    def choose(self) -> Iterator[Event]:
        lattice, found = self._lattice, self._top
        yield from self._fits.together(self._first)
        for edges in self._first:
            yield from self.search.score(edges)
        has_properties = any(
            isinstance(self.problem.hypotheses.symmetries[name], Property) for name in lattice.free
        )
        if self._fits.penalty or has_properties or self.problem.experiment.search.every_class:
            searched = yield from self.search.run()
            found = searched if self._fits.penalty or has_properties else found
        else:
            yield Moved(phase="start", edges=found, score=self.search.scores[found])
        for name in lattice.free:
            self._evidence[name] = yield from self._weighed(name, found, self._trials.get(name))
        yield from self._restore_stand_ins(found)
        self.chosen = chosen = self._of_verdicts()
        yield Moved(phase="verdicts", edges=chosen, score=(yield from self.search.score(chosen)))
        related = yield from relations.related(
            self.problem, lattice, self._loss_of, self._evidence, chosen, chosen, self._restored
        )
        for name, evidence in related.items():
            if evidence.affected and (trial := self._trials.get(name)):
                labels = self.problem.data.schema.classes
                self.exhibits[name] = np.array(
                    [
                        trial.exhibit(each.example, labels.index(each.confused_with))
                        for each in evidence.affected
                    ]
                )
            yield Judged.model_validate(dict(evidence))

    def steps_per_fit(self) -> int:
        return 0

    def model_of(self, edges: Edges) -> InvariantModel:
        return self._fits.learners[edges].model

    def _score(self, edges: Edges, trying: str) -> Generator[Event, None, HypothesisScored]:
        yield from self._fits.together({edges: trying})
        return self._fits.scored[edges]

    def _loss_of(self, edges: Edges) -> Generator[Event, None, float]:
        yield from self.search.score(edges)
        return self._fits.loss(edges)

    def _weighed(
        self, name: str, found: Edges, trial: OrbitTrial | None, examples: int | None = None
    ) -> Generator[Event, None, Evidence]:
        fits, lattice = self._fits, self._lattice
        heeding, ignoring = lattice.with_edges(found, add=(name,)), lattice.with_edges(found, drop=(name,))
        if fits.penalty or trial is None:
            for edges in (heeding, ignoring):
                yield from self.search.score(edges, name)
        if trial:
            yield from trial.run(examples := examples or self._tried_examples)
            evidence = self._blending.judge(examples).within_one_model(name, trial.contrast)
        else:
            evidence = fits.judge.between_hypotheses(
                name, fits.balanced(heeding), fits.balanced(ignoring), lattice.occurrences.get(name)
            )
        if fits.penalty is None:
            return evidence
        shift = fits.shift(heeding, [ignoring]) - fits.shift(ignoring)
        return fits.penalty.judged(
            evidence, fits.balanced(heeding), fits.balanced(ignoring), shift, has_edge=name in found
        )

    def _restore_stand_ins(self, found: Edges) -> Generator[Event, None, None]:
        """Of two symmetries that tell the same, each can be spared, but not both."""
        fits = self._fits
        for name in found:
            chosen = self._of_verdicts()
            dropped = set(found) - set(chosen)
            if len(dropped) < 2:
                return
            yield from self.search.score(chosen)
            added = losses(fits.balanced(chosen), fits.judge.labels) - losses(
                fits.balanced(found), fits.judge.labels
            )
            if paired(added, fits.judge.groups).low < fits.judge.tolerance:
                return
            if name not in dropped:
                continue
            trial, examples = None, None
            if name in self._trials:
                heeding = self._blending.blends.hypothesis(
                    self._recipe, self._lattice.with_edges(chosen, add=(name,))
                )
                trial = OrbitTrial(self.problem, self._blending, heeding, name)
                views = trial.views * heeding.spec.join.views * len(dropped)
                examples = min(
                    self._tried_examples, self._blending.affordable(heeding.featurizer, trial.views, views)
                )
            evidence = yield from self._weighed(name, chosen, trial, examples)
            # Finding the observed view gets harder as more is ignored, which is no sign of a dependence.
            if evidence.verdict == "depends" and (trial is None or is_mostly_there(evidence)):
                self._evidence[name] = evidence
                self._trials |= {name: trial} if trial else {}
                self._restored.append(name)

    def _of_verdicts(self) -> Edges:
        return self._lattice.of_verdicts(self._evidence)
