"""The fits of one learner under any hypothesis. Each is made once, and reported as it goes."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from torch import Tensor

from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.learners.features.featurizer import PropertyValues
from asymmetry.engine.learners.heads.members import MEMBERS
from asymmetry.engine.learners.heads.recipe import Recipe, description_of
from asymmetry.engine.learners.heads.solver import Heads
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.networks.loop import Schedule
from asymmetry.engine.search.held_out import HeldOut, judged_outputs
from asymmetry.engine.spec.backbones import backbone_name
from asymmetry.engine.spec.events import Edges, FitStarted, HypothesisScored, Point, Role, measured
from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.stats.costs import Z_95, mean_and_error, smoothed_log_probs
from asymmetry.engine.stats.shift import Shift, Sites
from asymmetry.engine.training.blends import FEWEST_TREES, fit_blend, trees_for
from asymmetry.engine.training.fitted import Fitted, losses_of
from asymmetry.engine.training.journal import Journal
from asymmetry.engine.training.networks import NetworkFits
from asymmetry.engine.training.previews import MOST_SOLVED, Preview, Previews
from asymmetry.engine.training.problem import Problem

WATCHED, WATCHED_WHERE_COSTLY = 128, 16
"""The test examples that a hypothesis is shown on."""
FEWEST_PREVIEWED, SLOW_TO_SOLVE = 150, 5_000_000
"""In examples, and in the values of all their features."""


class Fits:
    def __init__(self, problem: Problem, recipe: Recipe | None) -> None:
        """Without a recipe, the learner is the network."""
        self.problem, self.recipe, self.pool = problem, recipe, problem.data.pool
        self.searched = min(
            len(self.pool.rows), problem.effort.searched_examples * (1 + bool(problem.data.environments))
        )
        """The examples that a hypothesis learns from in the search, and that its terms are summed over."""
        self.costly = recipe.costly if recipe else problem.hypotheses.costly
        self.watched = HeldOut(problem, WATCHED_WHERE_COSTLY if self.costly else WATCHED)
        self.scores: dict[Edges, HypothesisScored] = {}
        """Those that were reported."""
        self._blends: dict[object, Fitted] = {}
        self._last: dict[int, dict[str, Any]] = {}
        """By its number, the terms that each blend ended on."""
        self._label_heads: dict[object, Heads] = {}
        self._for_new_environments: dict[Fitted, Fitted] = {}
        self._networks: dict[object, NetworkFits] = {}

    @cached_property
    def by_environment(self) -> "Fits":
        """Blends that hold out one environment after another, and are not reported. Of two environments, one
        would be all that they see, so these fits then serve as they are."""
        problem = self.problem
        if len(problem.data.environments) <= 2 or problem.data.is_by_environment:
            return self
        return Fits(
            replace(
                problem, data=problem.data.by_environment(), meter=problem.meter.unheard(), journal=Journal()
            ),
            self.recipe or Recipe.built_in(problem.data.schema),
        )

    def hypothesis(self, edges: Edges, *, only_properties: bool = False) -> Hypothesis:
        space = self.problem.hypotheses
        planned = space.of(edges)
        if only_properties and not isinstance(planned.featurizer, PropertyValues):
            planned = space.of_properties(edges)
        planned = planned.changed(regresses=self.problem.data.schema.amount is not None)
        return self.problem.blends.hypothesis(self.recipe, planned) if self.recipe else planned

    def final(self, edges: Edges, examples: int | None = None, folds: int | None = None) -> Fitted:
        """To hand over. A trial of the learner may limit a blend's examples, and a network's folds."""
        role: Role = "baseline" if edges == self.problem.experiment.names else "final"
        hypothesis = self.hypothesis(edges)
        if not self.recipe:
            return self._network(hypothesis, self.problem.schedules.final(hypothesis), role, folds)
        count = min(len(self.pool.rows), examples or len(self.pool.rows))
        fitted = self._blend(hypothesis, count, trees_for(self.problem, count), role)
        if self.by_environment is not self and fitted not in self._for_new_environments:
            # Its members are then weighed by how they predict an environment that they have not seen.
            on_all = partial(self.by_environment.final, edges, examples)
            self._for_new_environments[fitted] = replace(fitted, on_all=lambda: on_all().model)
        return self._for_new_environments.get(fitted, fitted)

    def plain(self) -> Fitted:
        """What the symmetries are tested with: the final plain model, unless the search has its own steps."""
        names = self.problem.experiment.names
        return self.of(names) if self.problem.experiment.search.steps else self.final(names)

    def of(self, edges: Edges, *, only_properties: bool = False) -> Fitted:
        """A quick fit, for the search to compare with others."""
        hypothesis = self.hypothesis(edges, only_properties=only_properties)
        if self.recipe:
            return self._blend(hypothesis, self.searched, FEWEST_TREES, "class")
        return self._network(hypothesis, self.problem.schedules.quick(hypothesis), "class")

    def report(self, fitted: Fitted) -> None:
        """As the score of its hypothesis, unless that has one. It is where the fit's curves end."""
        if fitted.spec.edges in self.scores:
            return
        problem, terms = self.problem, self._last.get(fitted.number) or self._terms(fitted)
        if not self.recipe:
            problem.meter.tell(Point(step=fitted.steps + 1, **terms))
        shift = self.searched * self.shift(fitted, fitted.held).nats if problem.data.environments else 0.0
        env = shift * problem.experiment.environments.extrapolation**2
        self.tell(HypothesisScored(shift=shift, env=env, **terms))

    def tell(self, scored: HypothesisScored) -> None:
        self.scores[scored.edges] = scored
        self.problem.meter.tell(scored)

    def terms(self, edges: Edges, train_loss: float, held_out: Tensor, places: Codes) -> dict[str, Any]:
        """`nll` is the training loss, `comp` what the held-out loss adds, and `r` the edges' tolerances.
        These two are not the paper's COMP and R, and are shown under other names."""
        loss, error = mean_and_error(self._losses(held_out, places), self.pool.units(places))
        nll, count = min(train_loss, loss), self.searched
        return {
            "edges": edges,
            "examples": count,
            "nll": count * nll,
            "comp": count * (loss - nll),
            "r": count * len(edges) * self.problem.experiment.search.tolerance,
            "uncertainty": count * Z_95 * error,
        }

    def held_out_loss(self, outputs: Tensor, places: Codes) -> float:
        return float(self._losses(outputs, places).mean())

    def _losses(self, outputs: Tensor, places: Codes) -> Floats:
        return losses_of(self.balanced(outputs, places), self.pool.examples.labels_of(places))

    def balanced(self, outputs: Tensor, places: Codes) -> Floats:
        """With each environment's own class balance, so that telling environments apart gains nothing."""
        return (
            self.sites(places).balanced(as_array(outputs))
            if self.problem.data.environments
            else as_array(outputs)
        )

    def sites(self, places: Codes) -> Sites:
        groups = None if self.pool.groups is None else self.pool.groups[places]
        return self.problem.data.sites_of(self.pool.examples.labels_of(places), groups)

    def shift(self, fitted: Fitted, places: Codes, *smaller: Fitted) -> Shift:
        """What knowing the environment would add. Each may also rescale the fits of `smaller` hypotheses."""
        logits = [as_array(each.at(places)) for each in (fitted, *smaller)]
        if not fitted.spec.regresses:
            predictions, *parts = map(smoothed_log_probs, logits)
            return self.sites(places).shift(predictions, parts)
        predictions, *parts = logits
        # Trees and kernels flatten out at the ends, most of all in the widest environment.
        return self.sites(places).shift(predictions, parts, [predictions**2, predictions**3])

    def judged(
        self, train_metric: float, logits_of: Callable[[Tensor], Tensor], outputs: Tensor, places: Codes
    ) -> dict[str, Any]:
        """How well a hypothesis predicts a few test examples or, without any, those that it held out."""
        if self.problem.data.test:
            return self.watched.judged(train_metric, logits_of)
        labelled = self.pool.examples.labels_of(places)
        return judged_outputs(
            self.problem.data.schema, train_metric, outputs, labelled, self.pool.rows[places]
        )

    def previews(self, started: FitStarted, at_once: int = 0) -> Previews:
        data, meter = self.problem.data, self.problem.meter

        def tell(preview: Preview) -> None:
            places = np.arange(len(preview.held_out))
            terms = self.terms(started.edges, preview.train_loss, preview.held_out, places)
            metrics = measured(data.schema, preview.train_metric, preview.unseen_metric)
            meter.point(started, len(places), terms | metrics)

        test = self.watched.examples if data.test else None
        return Previews(meter, data.schema, self.pool.examples, test, tell, at_once)

    def _terms(self, fitted: Fitted, on_test: Tensor | None = None) -> dict[str, Any]:
        model = fitted.model if self.recipe else fitted.twin

        def predict(x: Tensor) -> Tensor:
            return model.predict(x, self.problem.cancel) if on_test is None else on_test.to(model.device)

        return (
            self.judged(fitted.train_metric, predict, fitted.outputs, fitted.held)
            | self.terms(fitted.spec.edges, fitted.train_loss, fitted.outputs, fitted.held)
            | {"fit": fitted.number, "seconds": fitted.seconds}
        )

    def _blend(self, hypothesis: Hypothesis, count: int, trees: int, role: Role) -> Fitted:
        problem, spec = self.problem, hypothesis.spec
        trees *= any(MEMBERS[name].grows_trees for name in spec.members)
        if (key := (spec, count, trees)) not in self._blends:
            number, name = (
                next(problem.journal.numbers),
                backbone_name(problem.experiment, problem.data.schema),
            )
            started = FitStarted(
                fit=number,
                role=role,
                edges=spec.edges,
                steps=count,
                counts_examples=True,
                learner=description_of(spec, name),
            )
            problem.meter.begin(started)
            previews = self.previews(started, _previewed_at_once(hypothesis, count, role))
            examples = self.pool.examples.first(count)
            fitted = fit_blend(problem, hypothesis, examples, trees, number, self._label_heads, previews)
            self._last[number] = self._terms(fitted, previews.on_test())
            problem.meter.point(started, count, self._last[number])
            self._blends[key] = fitted
        return self._blends[key]

    def _network(
        self, hypothesis: Hypothesis, schedule: Schedule, role: Role, folds: int | None = None
    ) -> Fitted:
        fits = self._networks.setdefault(
            (hypothesis.spec, schedule), NetworkFits(self.problem, hypothesis, schedule, role, self.searched)
        )
        return fits.fitted(folds or fits.folds_needed)


def _previewed_at_once(hypothesis: Hypothesis, examples: int, role: Role) -> int:
    """A model that may be handed over gets a learning curve. The search's many fits must stay cheap."""
    if role == "class":
        return MOST_SOLVED // 10 * (examples * hypothesis.featurizer.shape[0] > SLOW_TO_SOLVE)
    return MOST_SOLVED * (examples >= FEWEST_PREVIEWED)
