"""The final model, the plain network beside it, and the figures that they are judged by."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal

import torch

from asymmetry.engine.environments.measure import Watch
from asymmetry.engine.events import Accuracy, Edges, Event, FitStarted, Point, Simulated, measured
from asymmetry.engine.models.invariance import invariance_error
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.symmetries.lumpability import not_lumpable
from asymmetry.engine.symmetries.symmetry import transformations_in
from asymmetry.engine.training.assessment import Assessment
from asymmetry.engine.training.evaluate import batches_of, best_scale, figure_of, logits_of
from asymmetry.engine.training.fit import Fit
from asymmetry.engine.training.loop import Report
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import as_float

SIMULATED_EXAMPLES = 1000
INVARIANCE_EXAMPLES = 64
TEMPERATURE_EXAMPLES = 1000
LUMPABILITY_EXAMPLES = 4


class FinalFit:
    """One class, fitted to all the training examples."""

    model: InvariantModel

    def __init__(self, problem: Problem, edges: Edges, role: Literal["final", "baseline"]) -> None:
        self._problem, self._edges, self._role = problem, edges, role
        self.begun = False
        self.number = next(problem.fit_numbers)

    def run(self) -> Iterator[Event]:
        self.begun, problem, schema = True, self._problem, self._problem.context.schema
        model_class = problem.model_class(self._edges).changed(regresses=schema.amount is not None)
        schedule, number = problem.final_schedule(model_class), self.number
        yield FitStarted(fit=number, role=self._role, edges=self._edges, steps=schedule.steps)
        fit = Fit(model_class, problem.train, schedule, problem.experiment.seed)
        self.model = fit.models[0]
        watch = Watch(problem, self.model)

        def point_of(report: Report) -> Point:
            return Point(
                fit=number,
                step=report.step,
                nll=report.losses[0] * len(problem.train),
                **measured(schema, report.figure, problem.live_figure(self.model)),
                **watch.look(),
            )

        yield from problem.journal.points(number, fit, point_of, problem.cancel)
        # A temperature changes no predicted label, so accuracy on the validation data stays honest.
        if problem.validation and not schema.amount:
            held_out = problem.validation.sample(TEMPERATURE_EXAMPLES)
            logits = logits_of(self.model, held_out.x, problem.cancel)
            self.model.network.scale_outputs(best_scale(logits, held_out.y, cautious=True))


def report(ours: Assessment, plain: Assessment | None) -> dict[str, Any]:
    """The fields of the Finished event that judge the model. A plain network that diverged is None."""
    problem, model = ours.problem, ours.model
    measure = "error" if problem.context.schema.amount else "accuracy"
    return {
        measure: ours.figures,
        f"baseline_{measure}": plain.figures if plain else Accuracy(),
        "shrunk_batch": problem.journal.shrunk_batch,
        "simulated": simulated_shifts(problem, model, plain.model) if plain else (),
        "invariance_error": invariance_errors(problem, model),
        "not_lumpable": pairs_not_lumpable(problem, model),
    }


def simulated_shifts(
    problem: Problem, model: InvariantModel, baseline: InvariantModel
) -> tuple[Simulated, ...]:
    """Stands in for a shifted test set where there is none."""
    if problem.test or not problem.validation:
        return ()
    held_out = problem.validation.sample(SIMULATED_EXAMPLES)
    shifts = []
    for name, symmetry in transformations_in(problem.symmetries).items():
        generator = torch.Generator(model.device).manual_seed(problem.experiment.seed)
        parts = (as_float(each.to(model.device)) for each in batches_of(held_out.x))
        moved = replace(held_out, x=torch.cat([symmetry.sample(each, generator).cpu() for each in parts]))
        ours, plain = (figure_of(each, moved, problem.cancel) for each in (model, baseline))
        shifts.append(Simulated(symmetry=name, model=ours, baseline=plain))
    return tuple(shifts)


def pairs_not_lumpable(problem: Problem, model: InvariantModel) -> tuple[tuple[str, str], ...]:
    symmetries = transformations_in(problem.symmetries)
    examples = problem.train.sample(LUMPABILITY_EXAMPLES).inputs()
    return tuple(not_lumpable(model.model_class.join, symmetries, examples, problem.context, problem.cancel))


def invariance_errors(problem: Problem, model: InvariantModel) -> dict[str, float | None]:
    x = (problem.validation or problem.train).sample(INVARIANCE_EXAMPLES).x
    ignored = [name for name in problem.symmetries if name not in model.model_class.spec.edges]
    return {name: invariance_error(model, x, [name], trials=2, cancel=problem.cancel) for name in ignored}
