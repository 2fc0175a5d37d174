"""What the search is measured against: ordinary PyTorch loops over the same networks, views and schedules."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.data import DataLoader, TensorDataset

from asymmetry.engine.data.tensors import as_float
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.learners.networks.loop import CALIBRATION_EXAMPLES, Schedule
from asymmetry.engine.learners.registry import new_network
from asymmetry.engine.search.greedy import Search
from asymmetry.engine.search.published import best_nll
from asymmetry.engine.spec.events import Edges
from asymmetry.engine.stats.complexity import estimate_complexity, more_invariant_hypotheses
from asymmetry.engine.training.problem import Problem


def searched(problem: Problem) -> tuple[Edges, int]:
    """The paper's search and a final fit. Gives the hypothesis that it chose, and how many fits that took."""
    settings, schema = problem.experiment.search, problem.data.schema
    examples, hypotheses = problem.data.train.sample(settings.examples), len(schema.classes)
    x, y = examples.x.cpu(), examples.y.cpu()
    label_sets = [
        y,
        *torch.randint(hypotheses, (settings.draws or schema.modality.random_label_draws, len(y))),
    ]

    def score(edges: Edges, _: str) -> float:
        hypothesis, nlls = problem.hypotheses.of(edges), []
        for labels in label_sets:
            model = _fitted(problem, hypothesis, x, labels, problem.schedules.search(hypothesis))
            nlls.append(best_nll(model.predict(x).cpu(), labels))
        return (
            nlls[0]
            + estimate_complexity(nlls[1:], len(y), hypotheses)
            + more_invariant_hypotheses(len(edges))
        )

    search = Search(dict.fromkeys(problem.experiment.names, "auto"), score, lambda _: None)
    search.run(every_class=settings.every_class)
    chosen = problem.hypotheses.of(search.current)
    _fitted(
        problem,
        chosen,
        problem.data.train.x.cpu(),
        problem.data.train.y.cpu(),
        problem.schedules.final(chosen),
    )
    return search.current, len(search.scores) * len(label_sets) + 1


def floor(problem: Problem) -> tuple[float, float]:
    """The seconds in which a plain network reaches its best validation loss, looked at after each epoch, and
    those of its whole training.

    Its batches are sliced from a tensor and its optimiser is fused, which is as fast as such a loop gets.
    """
    assert problem.data.validation is not None
    began, train, schedule = (
        time.perf_counter(),
        problem.data.train,
        problem.schedules.final(problem.hypotheses.plain),
    )
    model = _new_model(problem, problem.hypotheses.plain, train.x)
    x, y = train.x.to(model.device), train.y.to(model.device)
    epoch = len(train) // schedule.batch_size
    orders = (torch.randperm(len(train)).split(schedule.batch_size)[:epoch] for _ in repeat(None))
    batches = ((as_float(x[rows]), y[rows]) for rows in chain.from_iterable(orders))
    seconds_by_loss: dict[float, float] = {}
    for step in _steps(model, batches, schedule, fused=True):
        if step % epoch == 0 or step == schedule.steps:
            loss = float(cross_entropy(model.predict(problem.data.validation.x), problem.data.validation.y))
            seconds_by_loss.setdefault(loss, time.perf_counter() - began)
    return seconds_by_loss[min(seconds_by_loss)], time.perf_counter() - began


def _fitted(
    problem: Problem, hypothesis: Hypothesis, x: Tensor, y: Tensor, schedule: Schedule
) -> InvariantModel:
    model, device = _new_model(problem, hypothesis, x), problem.hypotheses.context.device
    generator, chooser = torch.Generator(device), np.random.default_rng(0)
    if fixed := hypothesis.spec.join.views == 1:  # Nobody would work these out again in each epoch.
        x = next(hypothesis.inputs(as_float(x.to(device)))).cpu()
    loader = DataLoader(TensorDataset(x, y), min(schedule.batch_size, len(x)), shuffle=True, drop_last=True)

    def shown(batch: Tensor) -> Tensor:
        return batch if fixed else hypothesis.random_input(as_float(batch), generator, chooser)

    epochs = chain.from_iterable(repeat(loader))
    list(_steps(model, ((shown(batch.to(device)), labels.to(device)) for batch, labels in epochs), schedule))
    return model


def _new_model(problem: Problem, hypothesis: Hypothesis, x: Tensor) -> InvariantModel:
    device = problem.hypotheses.context.device
    network = new_network(hypothesis, problem.experiment.seed).to(device)
    typical = as_float(x[:CALIBRATION_EXAMPLES].to(device))
    network.calibrate(hypothesis.random_input(typical, torch.Generator(device), np.random.default_rng(0)))
    return InvariantModel(hypothesis, network)


def _steps(
    model: InvariantModel,
    batches: Iterable[tuple[Tensor, Tensor]],
    schedule: Schedule,
    fused: bool | None = None,
) -> Iterator[int]:
    optimiser = torch.optim.AdamW(
        model.parameters(),
        schedule.learning_rate,
        (0.9, 0.99),
        weight_decay=schedule.weight_decay,
        fused=fused,
    )
    pace = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(10 * (step + 1) / schedule.steps, (1 - step / schedule.steps) / 0.9, 1)
    )
    for step, (x, y) in enumerate(islice(batches, schedule.steps), 1):
        optimiser.zero_grad()
        cross_entropy(model.classifier(x), y, label_smoothing=schedule.smoothing).backward()
        optimiser.step()
        pace.step()
        yield step
