"""Chooses the learner. From the cheapest up, each must clearly beat the leader on held-out examples."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor

from asymmetry.engine.core.errors import InputError, suggestion
from asymmetry.engine.data.metrics import metric, mistakes_of
from asymmetry.engine.data.tensors import Labelled, as_array
from asymmetry.engine.learners.heads.recipe import Recipe, description_of
from asymmetry.engine.search.changes import has_copies
from asymmetry.engine.search.evidence import explained_by
from asymmetry.engine.search.fits import Fits
from asymmetry.engine.spec.backbones import backbone_for, backbone_name, requires_backbone
from asymmetry.engine.spec.events import Raced
from asymmetry.engine.spec.learners import races_network
from asymmetry.engine.symmetries.symmetry import Property
from asymmetry.engine.training.fitted import Fitted, added_loss, losses_of
from asymmetry.engine.training.problem import Problem

RACED_EXAMPLES, RACED_WHERE_COSTLY = 2000, 300
LITTLE_TO_GAIN = 0.02
"""A share of mistakes, or of a numeric label's variance, that is not worth a costlier learner."""


@dataclass(frozen=True, eq=False)
class Entry:
    fits: Fits
    fitted: Fitted

    @property
    def held_out(self) -> tuple[Tensor, Labelled]:
        return self.fitted.outputs, self.fits.pool.examples.labels_of(self.fitted.held)

    @property
    def mistakes(self) -> float:
        return float(mistakes_of(*self.held_out).mean())

    @property
    def may_be_beaten(self) -> bool:
        return self.mistakes > LITTLE_TO_GAIN

    def lead_over(self, other: "Entry") -> float:
        """In standard errors of the loss saved."""
        added, error = added_loss(self.fits.pool, self.fitted, other.fitted)
        return -added / max(error, 1e-9)

    def saving_over(self, other: "Entry") -> float:
        """The share of the other's loss that it saves; for a numeric label, of the squared error."""
        own, theirs = (float(losses_of(*each.held_out).mean()) for each in (self, other))
        return -math.expm1(2 * (own - theirs)) if self.fitted.spec.regresses else 1 - own / theirs


def chosen_learner(problem: Problem, fetch: Callable[[], bool]) -> Fits:
    """All that race ignore nothing but shortcuts, so one that is blind to what the label needs will lose.
    `fetch` gives the hypotheses their pretrained weights, or says that there are none to be had."""
    experiment, schema, examples = problem.experiment, problem.data.schema, len(problem.data.pool.rows)
    if experiment.asks_for_network:
        return Fits(problem, None)
    built_in, backbone = Fits(problem, _built_in(problem)), backbone_for(experiment, schema)
    refits = bool(problem.data.environments) or not all(
        map(has_copies, problem.hypotheses.symmetries.values())
    )
    tries_network = races_network(experiment, schema, examples, refits=refits) and not any(
        each.form == "groups" for each in experiment.symmetry
    )
    if not (backbone or tries_network):
        return built_in
    entries: dict[Fits, Entry] = {}
    heeded = tuple(name for name in experiment.names if name not in shortcuts_ignored(problem))

    def enter(fits: Fits, examples: int) -> Entry:
        entries[fits] = Entry(fits, fits.final(heeded, examples, folds=1))
        return entries[fits]

    leader = (
        None if requires_backbone(experiment) else enter(built_in, RACED_EXAMPLES if backbone else examples)
    )
    if backbone and (leader is None or leader.may_be_beaten) and fetch():
        assert problem.hypotheses.pretrained is not None
        # The more examples are still to pass through it, the more it must promise.
        least_gain = LITTLE_TO_GAIN * max(0, 1 - RACED_WHERE_COSTLY / examples)
        for side in problem.effort.sides[: None if problem.hypotheses.pretrained.resizes else 1]:
            recipe = Recipe("pretrained", schema.modality.learners["pretrained"], side)
            entry = enter(Fits(problem, recipe), RACED_WHERE_COSTLY)
            if leader is None:
                leader = entry
            else:
                rival = enter(leader.fits, RACED_WHERE_COSTLY)
                if entry.saving_over(rival) * leader.mistakes < least_gain:
                    break
                leader = entry if entry.lead_over(rival) > 1 else leader
            if not entry.may_be_beaten:
                break
    assert leader is not None
    if tries_network and not leader.fits.costly and leader.may_be_beaten:
        network = enter(Fits(problem, None), examples)
        if network.lead_over(leader) > 1 and _beats_guessing(network):
            leader = enter(leader.fits, examples)  # The network had all the examples.
            leader = network if network.lead_over(leader) > 1 else leader
    for each in entries.values():
        problem.meter.tell(_raced(each, is_chosen=each.fits is leader.fits))
    return leader.fits


def shortcuts_ignored(problem: Problem) -> list[str]:
    """The parts and the groups that the user has set to no."""
    symmetries = ((name, problem.hypotheses.symmetries[name]) for name in problem.setting("no"))
    return [name for name, each in symmetries if not (has_copies(each) or isinstance(each, Property))]


def _built_in(problem: Problem) -> Recipe:
    """The blend that needs no download."""
    schema, name = problem.data.schema, problem.experiment.training.learner
    if name not in ("auto", *schema.modality.learners):
        raise InputError(
            f'[training]: the learner "{name}" is not for {schema.modality.noun}. '
            f"{suggestion('', ['auto', 'network', *schema.modality.learners])}"
        )
    return Recipe.built_in(schema, "" if name in ("auto", "pretrained") else name)


def _beats_guessing(network: Entry) -> bool:
    """Its temperature is fitted on the examples that judge it, so even a useless one has a fair loss."""
    return explained_by(network.fits, as_array(network.fitted.outputs), network.fitted.held) > 0


def _raced(entry: Entry, *, is_chosen: bool) -> Raced:
    problem, recipe = entry.fits.problem, entry.fits.recipe
    return Raced(
        learner=recipe.learner if recipe else "network",
        description=description_of(entry.fitted.spec, backbone_name(problem.experiment, problem.data.schema)),
        examples=len(entry.fitted.held) if recipe else len(problem.data.train),
        metric=metric(*entry.held_out, problem.data.schema),
        chosen=is_chosen,
    )
