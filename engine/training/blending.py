"""The blends of one run, and how many examples and views each can afford."""

from torch import Tensor

from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.learners.features.cache import FeatureCache
from asymmetry.engine.learners.features.featurizer import Featurizer
from asymmetry.engine.learners.heads.learner import MOST_ROUNDS, BlendLearner, first
from asymmetry.engine.learners.heads.recipe import Blends, Recipe
from asymmetry.engine.learners.heads.solver import Solver
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.spec.events import Edges
from asymmetry.engine.spec.learners import EFFORTS
from asymmetry.engine.stats.judge import Judge
from asymmetry.engine.training.problem import Problem

FEWEST_ORBITS, FEWEST_TREES, ROWS_FOR_ALL_TREES = 100, 50, 20_000


class Blending:
    def __init__(self, problem: Problem, cache: FeatureCache) -> None:
        self.pool, seed = problem.data.pool, problem.experiment.seed
        self.effort = EFFORTS[problem.experiment.training.effort]
        self.solver = Solver(self.pool.folds, seed, problem.cancel)
        self.blends = Blends(problem.hypotheses, self.pool.examples, cache, seed)
        self._problem = problem

    def affordable(self, featurizer: Featurizer, views: int, costly_views: int | None = None) -> int:
        """The examples that can have so many views each. `costly_views` counts those of other fits too."""
        most = self.effort.feature_values // (views * featurizer.shape[0])
        if featurizer.costly:
            most = min(most, self.effort.costly_views // (costly_views or views))
        return min(len(self.pool.examples), max(FEWEST_ORBITS, most))

    def learner(self, hypothesis: Hypothesis, examples: int, rounds: int = MOST_ROUNDS) -> BlendLearner:
        orbits = self.affordable(hypothesis.featurizer, hypothesis.spec.join.views)
        return BlendLearner(
            hypothesis, self.solver, min(examples, len(self.pool.examples)), orbits, rounds=rounds
        )

    def final_learner(self, recipe: Recipe, edges: Edges) -> BlendLearner:
        """On all the examples, and for a numeric label on its values."""
        regresses, examples = self._problem.data.schema.amount is not None, len(self.pool.examples)
        hypothesis = self.blends.hypothesis(recipe, edges).changed(regresses=regresses)
        trees = max(FEWEST_TREES, self.effort.trees * ROWS_FOR_ALL_TREES // max(examples, ROWS_FOR_ALL_TREES))
        orbits = min(
            self.effort.final_orbits, self.affordable(hypothesis.featurizer, hypothesis.spec.join.views)
        )
        return BlendLearner(hypothesis, self.solver, examples, orbits, trees)

    def out_of_fold(self, learner: BlendLearner) -> tuple[Tensor, Labelled]:
        outputs = learner.solution.outputs
        return outputs.to(self.pool.examples.device), first(self.pool.examples, len(outputs))

    def judge(self, count: int) -> Judge:
        """Of the first so many examples."""
        pool, data = self.pool, self._problem.data
        examples, groups = first(pool.examples, count), None if pool.groups is None else pool.groups[:count]
        return data.judge_of(examples, groups, pool.rows[:count], self._problem.experiment.search.tolerance)
