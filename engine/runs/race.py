"""Chooses the learner. From the cheapest up, each must clearly beat the leader on held-out examples."""

import math
from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np

from asymmetry.engine.core.errors import InputError, suggestion
from asymmetry.engine.data.metrics import metric, mistakes_of
from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.learners.heads.recipe import Recipe, description_of
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.runs.final import NetworkFit
from asymmetry.engine.spec.backbones import backbone_for, backbone_name, requires_backbone
from asymmetry.engine.spec.events import Event, Raced
from asymmetry.engine.spec.learners import races_network
from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.stats.costs import losses, mean_and_error
from asymmetry.engine.training.assessment import Outputs
from asymmetry.engine.training.blending import Blending
from asymmetry.engine.training.problem import Problem

RACED_EXAMPLES, RACED_WHERE_COSTLY = 2000, 300
LITTLE_TO_GAIN = 0.02
"""With no larger share of mistakes, or of a numeric label's variance, no costlier learner is tried."""


@dataclass(frozen=True, eq=False)
class Entry:
    recipe: Recipe | None
    """None for the network."""
    raced: Raced
    rows: Codes
    """Where its held-out examples stand in the dataset."""
    losses: Floats
    mistakes: float


class Race:
    """All ignore nothing, so a learner that is blind to what the label needs will lose."""

    def __init__(
        self, problem: Problem, blending: Blending, fetch: Callable[[], Generator[Event, None, bool]]
    ) -> None:
        """`fetch` gives the hypotheses their pretrained weights, or says that there are none to be had."""
        self._problem, self._blending, self._fetch = problem, blending, fetch
        self._schema, self._settings = problem.data.schema, problem.experiment.training
        self.network: NetworkFit | None = None
        """The plain one, if it was trained."""
        self._entries: list[Entry] = []

    @property
    def built_in(self) -> Recipe:
        """The blend that needs no download."""
        learners, name = self._schema.modality.learners, self._settings.learner
        if name not in ("auto", *learners):
            raise InputError(
                f'[training]: the learner "{name}" is not for {self._schema.modality.noun}. '
                f"{suggestion('', ['auto', 'network', *learners])}"
            )
        return Recipe.built_in(self._schema, "" if name in ("auto", "pretrained") else name)

    @property
    def is_contested(self) -> bool:
        return self._tries_network or backbone_for(self._problem.experiment, self._schema) is not None

    def run(self) -> Generator[Event, None, Recipe | None]:
        """None stands for the network."""
        if not self.is_contested:
            return self.built_in
        leader = (
            None
            if requires_backbone(self._problem.experiment)
            else (yield from self._blend(self.built_in, RACED_EXAMPLES))
        )
        may_gain = leader is None or leader.mistakes > LITTLE_TO_GAIN
        if may_gain and backbone_for(self._problem.experiment, self._schema) and (yield from self._fetch()):
            leader = yield from self._backbones(leader)
        assert leader is not None and leader.recipe is not None
        if self._tries_network and not leader.recipe.costly and leader.mistakes > 0:
            challenger, examples = (yield from self._network()), len(self._blending.pool.rows)
            contends = self._network_beats_guessing()
            # The network had all the examples.
            if contends and self._lead(challenger, leader) > 1 and len(leader.rows) < examples:
                self._entries.remove(leader)
                leader = yield from self._blend(leader.recipe, examples)
            leader = challenger if contends and self._lead(challenger, leader) > 1 else leader
        yield from (each.raced.model_copy(update={"chosen": each is leader}) for each in self._entries)
        return leader.recipe

    @property
    def _tries_network(self) -> bool:
        return races_network(self._problem.experiment, self._schema, len(self._blending.pool.rows))

    def _backbones(self, leader: Entry | None) -> Generator[Event, None, Entry | None]:
        pretrained, sides = self._problem.hypotheses.pretrained, self._blending.effort.sides
        assert pretrained is not None
        for side in sides if pretrained.resizes else sides[:1]:
            recipe = Recipe("pretrained", self._schema.modality.learners["pretrained"], side)
            entry = yield from self._blend(recipe, RACED_WHERE_COSTLY)
            lead = self._lead(entry, leader) if leader else math.inf
            leader = entry if lead > 1 else leader
            if lead < 0 or entry.mistakes <= LITTLE_TO_GAIN:
                break
        return leader

    def _blend(self, recipe: Recipe, examples: int) -> Generator[Event, None, Entry]:
        problem, blending = self._problem, self._blending
        hypothesis = blending.blends.hypothesis(recipe, problem.experiment.names).changed(
            regresses=self._schema.amount is not None
        )
        learner = blending.learner(hypothesis, examples, rounds=1)
        yield from (
            each for each in learner.fit(blending.pool.examples, problem.cancel) if isinstance(each, Event)
        )
        return self._entered(
            recipe,
            hypothesis,
            blending.out_of_fold(learner),
            blending.pool.rows[: learner.steps],
            learner.steps,
        )

    def _network(self) -> Generator[Event, None, Entry]:
        data = self._problem.data
        self.network = NetworkFit(self._problem, self._problem.experiment.names)
        yield from self.network.run("baseline")
        assessed = self.network.assessed
        assert assessed.validation is not None
        return self._entered(
            None, assessed.model.hypothesis, assessed.validation, data.validation_rows, len(data.train)
        )

    def _network_beats_guessing(self) -> bool:
        """Its temperature is fitted on the examples that judge it, so even a useless one has a fair loss."""
        assert self.network and self.network.assessed.validation
        data, (outputs, examples) = self._problem.data, self.network.assessed.validation
        judge = data.judge_of(examples, data.validation_groups, data.validation_rows, 0)
        return bool(self._schema.amount) or judge.beats_guessing(judge.balanced(as_array(outputs)))

    def _entered(
        self, recipe: Recipe | None, hypothesis: Hypothesis, held_out: Outputs, rows: Codes, examples: int
    ) -> Entry:
        raced = Raced(
            learner=recipe.learner if recipe else "network",
            description=description_of(
                hypothesis.spec, backbone_name(self._problem.experiment, self._schema)
            ),
            examples=examples,
            metric=metric(*held_out, self._schema),
        )
        outputs, labelled = held_out
        mistakes = as_array(mistakes_of(*held_out))
        own = mistakes if self._schema.amount else losses(as_array(outputs), labelled.y.cpu().numpy())
        self._entries.append(entry := Entry(recipe, raced, rows, own, float(mistakes.mean())))
        return entry

    def _lead(self, challenger: Entry, leader: Entry) -> float:
        """In standard errors of the loss saved, on the examples that both held out."""
        rows, ours, theirs = np.intersect1d(challenger.rows, leader.rows, return_indices=True)
        pool = self._blending.pool
        groups = rows if pool.groups is None else pool.groups[np.argsort(pool.rows)][rows]
        mean, error = mean_and_error(leader.losses[theirs] - challenger.losses[ours], groups)
        return mean / max(error, 1e-9)
