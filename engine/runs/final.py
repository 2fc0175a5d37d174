"""The final model, the plain network beside it, and the metrics that they are judged by."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import torch

from asymmetry.engine.audit.invariance import measured_invariance
from asymmetry.engine.audit.predictor import metric_of
from asymmetry.engine.data.tensors import as_array, as_float, batches_of
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.learners.networks.gradient_learner import network_learner
from asymmetry.engine.learners.networks.network import Network
from asymmetry.engine.spec.events import Accuracy, Edges, Event, FitStarted, Simulated
from asymmetry.engine.stats.temperature import best_scale
from asymmetry.engine.symmetries.lumpability import not_lumpable
from asymmetry.engine.symmetries.symmetry import transformations_in
from asymmetry.engine.training.assessment import Assessment
from asymmetry.engine.training.monitor import monitored
from asymmetry.engine.training.problem import Problem

SIMULATED_EXAMPLES = 1000
INVARIANCE_EXAMPLES = 64
TEMPERATURE_EXAMPLES = 1000
LUMPABILITY_EXAMPLES = 4


class FinalFit:
    """One hypothesis, fitted to all the training examples."""

    model: InvariantModel

    def __init__(self, problem: Problem, edges: Edges, role: Literal["final", "baseline"]) -> None:
        self._problem, self._edges, self._role = problem, edges, role
        self.begun = False
        self.number = next(problem.journal.numbers)

    def run(self) -> Iterator[Event]:
        self.begun, problem, schema = True, self._problem, self._problem.data.schema
        hypothesis = problem.hypotheses.of(self._edges).changed(regresses=schema.amount is not None)
        learner = network_learner(hypothesis, problem.schedules.final(hypothesis), problem.experiment.seed)
        yield FitStarted(fit=self.number, role=self._role, edges=self._edges, steps=learner.steps)
        yield from monitored(problem, self.number, learner, problem.data.train)
        self.model, network = learner.model, learner.model.classifier
        # A temperature changes no predicted label, so accuracy on the validation data stays honest.
        if problem.data.validation and not schema.amount and isinstance(network, Network):
            held_out = problem.data.validation.sample(TEMPERATURE_EXAMPLES)
            logits = self.model.predict(held_out.x, problem.cancel)
            network.scale_outputs(best_scale(as_array(logits), held_out.y.cpu().numpy(), smoothed=True))


def report(ours: Assessment, plain: Assessment | None) -> dict[str, Any]:
    """The fields of the Finished event that judge the model. A plain network that diverged is None."""
    problem, model = ours.problem, ours.model
    measure = "error" if problem.data.schema.amount else "accuracy"
    return {
        measure: ours.metrics,
        f"baseline_{measure}": plain.metrics if plain else Accuracy(),
        "shrunk_batch": problem.journal.shrunk_batch,
        "simulated": simulated_shifts(problem, model, plain.model) if plain else (),
        "invariance_error": invariance_errors(problem, model),
        "not_lumpable": pairs_not_lumpable(problem, model),
    }


def simulated_shifts(
    problem: Problem, model: InvariantModel, baseline: InvariantModel
) -> tuple[Simulated, ...]:
    """Stands in for a shifted test set where there is none."""
    if problem.data.test or not problem.data.validation:
        return ()
    held_out = problem.data.validation.sample(SIMULATED_EXAMPLES)
    shifts = []
    for name, symmetry in transformations_in(problem.hypotheses.symmetries).items():
        generator = torch.Generator(model.device).manual_seed(problem.experiment.seed)
        parts = (as_float(each.to(model.device)) for each in batches_of(held_out.x))
        moved = replace(held_out, x=torch.cat([symmetry.sample(each, generator).cpu() for each in parts]))
        ours, plain = (metric_of(each, moved, problem.cancel) for each in (model, baseline))
        shifts.append(Simulated(symmetry=name, model=ours, baseline=plain))
    return tuple(shifts)


def pairs_not_lumpable(problem: Problem, model: InvariantModel) -> tuple[tuple[str, str], ...]:
    symmetries = transformations_in(problem.hypotheses.symmetries)
    examples = problem.data.train.sample(LUMPABILITY_EXAMPLES).inputs()
    return tuple(
        not_lumpable(model.hypothesis.join, symmetries, examples, problem.hypotheses.context, problem.cancel)
    )


def invariance_errors(problem: Problem, model: InvariantModel) -> dict[str, float | None]:
    x = (problem.data.validation or problem.data.train).sample(INVARIANCE_EXAMPLES).x
    ignored = [name for name in problem.hypotheses.symmetries if name not in model.hypothesis.spec.edges]
    return {
        name: measured_invariance(
            model, x, [name], problem.hypotheses.symmetries, trials=2, cancel=problem.cancel
        )
        for name in ignored
    }
