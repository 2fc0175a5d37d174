"""Methods that train a network by gradient descent, and differ in what they minimise."""

import math
from abc import abstractmethod
from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import repeat

import torch
from torch import Tensor

from asymmetry.engine.environments.measure import Watch, losses_and_slopes
from asymmetry.engine.environments.methods.batches import Batches, Seen
from asymmetry.engine.environments.methods.method import Diverged, Method
from asymmetry.engine.events import Event, FitStarted, Point, measured
from asymmetry.engine.models.invariant import InvariantModel, ModelClass
from asymmetry.engine.models.registry import NETWORKS
from asymmetry.engine.training.evaluate import figure
from asymmetry.engine.training.loop import CALIBRATION_EXAMPLES, Loop, Report, Schedule
from asymmetry.engine.training.memory import on_most
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import Labelled

WARM_UP = 0.4
FAR_WORSE = 100


def class_for_methods(problem: Problem, network: str) -> ModelClass:
    plain = problem.plain_class.changed(regresses=problem.context.schema.amount is not None)
    if network == "auto":
        return plain
    width = problem.experiment.training.width or NETWORKS[network].width_for(plain.schema, len(problem.train))
    return plain.changed(network=network, width=width)


def schedule_for_methods(problem: Problem) -> Schedule:
    return problem.final_schedule(class_for_methods(problem, problem.experiment.environments.network))


class Descent(Method, Loop[Labelled]):
    def __init__(self, problem: Problem, examples: Labelled, weight: float | None) -> None:
        Method.__init__(self, problem, examples, weight)
        self.settings, schedule = problem.experiment.environments, schedule_for_methods(problem)
        if self.settings.l2 is not None:
            schedule = replace(schedule, weight_decay=0.0, constant=True)
        self.batches = Batches(
            examples, len(problem.environments), schedule.batch_size, problem.experiment.seed
        )
        self.warm_up = (
            round(WARM_UP * schedule.steps) if self.settings.warm_up is None else self.settings.warm_up
        )
        model_class = class_for_methods(problem, self.settings.network)
        self._network = network = model_class.new_network(problem.experiment.seed).to(examples.device)
        on_most(
            lambda count: network.calibrate(model_class.shown(examples.sample(count).inputs())),
            CALIBRATION_EXAMPLES,
        )
        self._model, self._risks = InvariantModel(model_class, network), list[Tensor]()
        self.log_shares = self.batches.shares[: self.batches.compared].log()
        """For a method that reweighs the environments as it goes."""
        Loop.__init__(self, network, schedule, [self.log_shares])

    @abstractmethod
    def objective(self, seen: Seen, step: int, decay: Tensor | float) -> Tensor:
        """`decay` is the charge on the parameters' size, which counts as part of the risk."""

    def changes_at(self, step: int) -> bool:
        """Whether the objective becomes another one."""
        return False

    def pooled_risk(self, seen: Seen) -> Tensor:
        return self.batches.means(seen.losses) @ self.batches.shares

    def steps(self) -> int:
        return self.schedule.steps

    def fit(self, started: FitStarted) -> Generator[Event, None, InvariantModel]:
        problem, schema, watch = self.problem, self.problem.context.schema, Watch(self.problem, self._model)

        def point_of(report: Report) -> Point:
            return Point(
                fit=started.fit,
                step=report.step,
                nll=report.losses[0] * len(self.examples) / (2 if schema.amount else 1),
                **measured(schema, report.figure, problem.live_figure(self._model)),
                **watch.look(),
            )

        yield from problem.journal.points(started.fit, self, point_of, problem.cancel)
        if not all(each.isfinite().all() for each in self._network.state_dict().values()):
            raise Diverged
        return self._model

    def _batches(self, size: int) -> Iterator[Labelled]:
        if size < self.schedule.batch_size:
            compared, seed = len(self.problem.environments), self.problem.experiment.seed
            self.batches = Batches(self.examples, compared, size, seed, short_of_memory=True)
        shown = self._model.model_class.shown
        batches = (
            replace(self.examples.labels_of(rows), x=self._network.encoded(shown(self.examples.inputs(rows))))
            for rows in self.batches
        )
        return repeat(next(batches)) if self.batches.whole else batches

    def _objective(self, batch: Labelled) -> Tensor:
        representations, outputs = self._network.represented(batch.x)
        seen, l2 = Seen(representations, *losses_and_slopes(outputs, batch)), self.settings.l2
        size = (
            torch.stack([each.square().sum() for each in self._network.parameters()]).sum() * l2
            if l2
            else 0.0
        )
        if self.changes_at(self.step) and not self.batches.whole:
            self._optimiser.forget()
        objective = self.objective(seen, self.step, size)
        self._risks.append(self.pooled_risk(seen).detach())
        self._last = objective.detach(), outputs.detach(), batch
        return objective

    def _report(self) -> Report:
        (objective, outputs, batch), schema = self._last, self.problem.context.schema
        risk, self._risks = float(torch.stack(self._risks).mean()), []
        hopeless = risk > FAR_WORSE * (1 if schema.amount else math.log(len(schema.classes)))
        if not math.isfinite(risk + float(objective)) or (self.step == self.steps() and hopeless):
            raise Diverged
        return Report(self.step, [risk], figure(outputs, batch, schema))


class Penalised(Descent):
    """The pooled risk plus a weighted penalty, which weighs at most 1 during the warm-up."""

    @abstractmethod
    def penalty(self, seen: Seen) -> Tensor: ...

    def objective(self, seen: Seen, step: int, decay: Tensor | float) -> Tensor:
        assert self.weight is not None
        weight = self.weight if step > self.warm_up else min(1.0, self.weight)
        # Dividing by a large weight keeps the gradients of a size that Adam has seen.
        return (self.pooled_risk(seen) + decay + weight * self.penalty(seen)) / max(1.0, weight)

    def changes_at(self, step: int) -> bool:
        return step == self.warm_up + 1 and (self.weight or 0) > 1
