"""Methods that train a network by gradient descent, and differ in what they minimise."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, repeat

import numpy as np
import torch
from torch import Tensor

from asymmetry.engine.baselines.batches import Batches, Seen
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.memory import on_most
from asymmetry.engine.data.metrics import losses_and_slopes, metric
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.learner import Diverged, Learner, Report, Resumed
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.learners.networks.gradient_learner import GradientLearner
from asymmetry.engine.learners.networks.loop import CALIBRATION_EXAMPLES, Loop, Schedule
from asymmetry.engine.learners.networks.network import Network
from asymmetry.engine.learners.registry import new_network
from asymmetry.engine.spec.model import Snapshot
from asymmetry.engine.training.problem import Problem

WARM_UP = 0.4
FAR_WORSE = 100
STEPS_IN_AN_UPLOAD = 50


def hypothesis_for_methods(problem: Problem, network: str) -> Hypothesis:
    plain = problem.hypotheses.plain.changed(regresses=problem.data.schema.amount is not None)
    return plain if network == "auto" else problem.hypotheses.with_classifier(plain, network)


def schedule_for_methods(problem: Problem) -> Schedule:
    return problem.schedules.final(hypothesis_for_methods(problem, problem.experiment.environments.network))


def warm_up_of(problem: Problem) -> int:
    steps = problem.experiment.environments.warm_up
    return round(WARM_UP * schedule_for_methods(problem).steps) if steps is None else steps


def calibrated_network(hypothesis: Hypothesis, examples: Labelled, seed: int) -> Network:
    network = new_network(hypothesis, seed).to(examples.device)
    on_most(
        lambda count: network.calibrate(hypothesis.featurizer(examples.sample(count).inputs())),
        CALIBRATION_EXAMPLES,
    )
    return network


class Descent(Loop[Labelled]):
    def __init__(
        self, problem: Problem, examples: Labelled, weight: float | None, steps: int | None = None
    ) -> None:
        self.problem, self.examples, self.weight = problem, examples, weight
        self.settings, schedule = problem.experiment.environments, schedule_for_methods(problem)
        if steps is not None:
            schedule = replace(schedule, steps=steps)
        if self.settings.l2 is not None:
            schedule = replace(schedule, weight_decay=0.0, constant=True)
        self.batches = Batches(
            examples, len(problem.data.environments), schedule.batch_size, problem.experiment.seed
        )
        self.warm_up = warm_up_of(problem)
        hypothesis = hypothesis_for_methods(problem, self.settings.network)
        self.network = network = calibrated_network(hypothesis, examples, problem.experiment.seed)
        self.model, self._risks = InvariantModel(hypothesis, network), list[Tensor]()
        self.log_shares = self.batches.shares[: self.batches.compared].log()
        """For a method that reweighs the environments as it goes."""
        super().__init__(network, schedule, [self.log_shares])

    @classmethod
    def learner(cls, problem: Problem, weight: float | None) -> Learner:
        return GradientLearner(
            lambda examples: cls(problem, examples, weight), schedule_for_methods(problem).steps
        )

    def train(self, cancel: CancelToken, resume: Snapshot | None = None) -> Iterator[Report | Resumed]:
        yield from super().train(cancel, resume)
        if not all(each.isfinite().all() for each in self.network.state_dict().values()):
            raise Diverged

    @abstractmethod
    def objective(self, seen: Seen, step: int, decay: Tensor | float) -> Tensor:
        """`decay` is the penalty on the parameters' size, which counts as part of the risk."""

    def changes_at(self, step: int) -> bool:
        """Whether the objective becomes another one."""
        return False

    def pooled_risk(self, seen: Seen) -> Tensor:
        return self.batches.means(seen.losses) @ self.batches.shares

    def _batches(self, size: int) -> Iterator[Labelled]:
        if size < self.schedule.batch_size:
            compared, seed = len(self.problem.data.environments), self.problem.experiment.seed
            self.batches = Batches(self.examples, compared, size, seed, short_of_memory=True)
        shown = self.model.hypothesis.featurizer
        batches = (replace(each, x=self.network.encoded(shown(each.inputs()))) for each in self._drawn())
        return repeat(next(batches)) if self.batches.whole else batches

    def _drawn(self) -> Iterator[Labelled]:
        """An upload waits for the device, so the rows of many steps go together."""
        examples, draws = self.examples, iter(self.batches)
        while True:
            drawn = np.stack(list(islice(draws, 1 if self.batches.whole else STEPS_IN_AN_UPLOAD)))
            uploaded = torch.as_tensor(drawn, device=examples.device)
            beside_inputs = torch.as_tensor(drawn, device=examples.x.device)  # They may be streamed.
            for rows, input_rows in zip(uploaded, beside_inputs, strict=True):
                yield replace(examples.labels_of(rows), x=examples.x.index_select(0, input_rows))

    def _objective(self, batch: Labelled) -> Tensor:
        representations, outputs = self.network.represented(batch.x)
        seen, l2 = Seen(representations, *losses_and_slopes(outputs, batch)), self.settings.l2
        size = (
            torch.stack([each.square().sum() for each in self.network.parameters()]).sum() * l2 if l2 else 0.0
        )
        if self.changes_at(self.step) and not self.batches.whole:
            self._optimiser.forget()
        objective = self.objective(seen, self.step, size)
        self._risks.append(self.pooled_risk(seen).detach())
        self._last = objective.detach(), outputs.detach(), batch
        return objective

    def _report(self) -> Report:
        (objective, outputs, batch), schema = self._last, self.problem.data.schema
        risk, self._risks = float(torch.stack(self._risks).mean()), []
        hopeless = risk > FAR_WORSE * (1 if schema.amount else math.log(len(schema.classes)))
        if not math.isfinite(risk + float(objective)) or (self.step == self.schedule.steps and hopeless):
            raise Diverged
        return Report(self.step, [risk / 2 if schema.amount else risk], metric(outputs, batch, schema))


class Penalised(Descent):
    """The pooled risk plus a weighted penalty, which weighs at most 1 during the warm-up."""

    @staticmethod
    @abstractmethod
    def penalty(seen: Seen, batches: Batches) -> Tensor: ...

    def objective(self, seen: Seen, step: int, decay: Tensor | float) -> Tensor:
        assert self.weight is not None
        weight = self.weight if step > self.warm_up else min(1.0, self.weight)
        # Dividing by a large weight keeps the gradients of a size that Adam has seen.
        return (self.pooled_risk(seen) + decay + weight * self.penalty(seen, self.batches)) / max(1.0, weight)

    def changes_at(self, step: int) -> bool:
        return step == self.warm_up + 1 and (self.weight or 0) > 1
