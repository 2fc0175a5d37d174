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
from asymmetry.engine.training.fit import CALIBRATION_EXAMPLES, Schedule, is_time_to_report
from asymmetry.engine.training.optimiser import Optimiser
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import Labelled, as_float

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


class Descent(Method):
    def __init__(self, problem: Problem, examples: Labelled, weight: float | None) -> None:
        super().__init__(problem, examples, weight)
        self.settings, self._schedule = problem.experiment.environments, schedule_for_methods(problem)
        self.batches = Batches(
            examples, len(problem.environments), self._schedule.batch_size, problem.experiment.seed
        )
        warm_up = self.settings.warm_up
        self.warm_up = round(WARM_UP * self.steps()) if warm_up is None else warm_up

    @abstractmethod
    def objective(self, seen: Seen, step: int, decay: Tensor | float) -> Tensor:
        """`decay` is the charge on the parameters' size, which counts as part of the risk."""

    def changes_at(self, step: int) -> bool:
        """Whether the objective becomes another one."""
        return False

    def pooled_risk(self, seen: Seen) -> Tensor:
        return self.batches.means(seen.losses) @ self.batches.shares

    def steps(self) -> int:
        return self._schedule.steps

    def fit(self, started: FitStarted) -> Generator[Event, None, InvariantModel]:
        problem, schedule, l2 = self.problem, self._schedule, self.settings.l2
        model_class = class_for_methods(problem, self.settings.network)
        network = model_class.new_network(problem.experiment.seed).to(self.examples.x.device)
        network.calibrate(as_float(self.examples.sample(CALIBRATION_EXAMPLES).x))
        model, parameters = InvariantModel(model_class, network), list[Tensor](network.parameters())
        decay = schedule.weight_decay if l2 is None else 0.0
        optimiser = Optimiser(
            parameters, schedule.learning_rate, schedule.steps, decay, constant=l2 is not None
        )
        watch, risks = Watch(problem, model), []
        for step, batch in zip(range(1, schedule.steps + 1), self._examples_by_step(), strict=False):
            problem.cancel.check()
            representations, outputs = network.represented(batch.x)
            seen = Seen(representations, *losses_and_slopes(outputs, batch))
            size = torch.stack([each.square().sum() for each in parameters]).sum() * l2 if l2 else 0.0
            if self.changes_at(step) and not self.batches.whole:
                optimiser.forget()
            optimiser.step(objective := self.objective(seen, step, size))
            risks.append(self.pooled_risk(seen).detach())
            if is_time_to_report(step, schedule.steps):
                risk, risks = float(torch.stack(risks).mean()), []
                if not math.isfinite(risk + float(objective.detach())) or (
                    step == schedule.steps and self._is_hopeless(risk)
                ):
                    raise Diverged
                schema = problem.context.schema
                yield Point(
                    fit=started.fit,
                    step=step,
                    nll=risk * len(self.examples) / (2 if schema.amount else 1),
                    **measured(schema, figure(outputs.detach(), batch, schema), problem.live_figure(model)),
                    **watch.look(),
                )
        if not all(each.isfinite().all() for each in network.state_dict().values()):
            raise Diverged
        return model

    def _is_hopeless(self, risk: float) -> bool:
        schema = self.problem.context.schema
        return risk > FAR_WORSE * (1 if schema.amount else math.log(len(schema.classes)))

    def _examples_by_step(self) -> Iterator[Labelled]:
        taken = (self.examples.take(rows) for rows in self.batches)
        batches = (replace(each, x=as_float(each.x)) for each in taken)
        return repeat(next(batches)) if self.batches.whole else batches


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
