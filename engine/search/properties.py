"""Whether a property itself tells about the label.

A hypothesis that heeds every property sees the whole example, so it can gain from what none of them holds.
"""

from collections.abc import Generator

from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.learners.features.cache import FeatureCache
from asymmetry.engine.learners.heads.recipe import Blends, Recipe
from asymmetry.engine.learners.space import HypothesisSpace
from asymmetry.engine.spec.events import Edges, Event
from asymmetry.engine.stats.contrast import Contrast
from asymmetry.engine.symmetries.symmetry import Property
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.problem import Problem


def adds_to_the_others(
    problem: Problem, blending: Blending, name: str, edges: Edges
) -> Generator[Event, None, bool]:
    """Between two blends that see nothing but the properties among these edges, with it and without."""
    # One more property, which is always ignored, stands for the rest of the example.
    symmetries = {**problem.hypotheses.symmetries, "": Property(lambda x: x.flatten(1)[:, :1])}
    space = HypothesisSpace(symmetries, problem.hypotheses.context, cancel=problem.cancel)
    blends = Blends(space, blending.pool.examples, FeatureCache(problem.cancel), problem.experiment.seed)
    sides = []
    for own in (edges, tuple(each for each in edges if each != name)):
        hypothesis = blends.hypothesis(Recipe.built_in(problem.data.schema), own)
        learner = blending.learner(hypothesis, blending.effort.searched_examples, rounds=1)
        yield from (
            each for each in learner.fit(blending.pool.examples, problem.cancel) if isinstance(each, Event)
        )
        sides.append(as_array(learner.solution.outputs))
    count = min(map(len, sides))
    evidence = blending.judge(count).evidence(name, Contrast(sides[0][:count], sides[1][:count]))
    return evidence.low > 0
