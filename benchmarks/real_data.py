"""Default runs on real data, beside what a user would write in five lines, as Markdown tables."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import peers
import real_tasks
import tasks
import torch
from accuracy import percents, print_row
from ledger import Ledger
from tasks import Measures

from asymmetry.engine.api import Run, load_model
from asymmetry.engine.audit.predictor import metric_of
from asymmetry.engine.core.allocator import keep_freed_memory
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.learners.features.dinov2 import Dinov2Features
from asymmetry.engine.results.spread import verdict_in_brief
from asymmetry.engine.runs.estimate import estimated_seconds
from asymmetry.engine.spec.events import Judged
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.symmetries.kind import Context, bind

Symmetries = Sequence[Mapping[str, Any]]
Entries = Callable[[str, Callable[[int], Measures]], list[Measures]]
REVERSAL = [{"kind": "time_reverse"}]
TURNS, LIGHT, MIRROR = {"kind": "rotate"}, {"kind": "brightness"}, {"kind": "flip"}
FOR_THE_WATCH = [
    {"kind": "time_shift"},
    {"kind": "gain"},
    {"kind": "rotate_axes", "channels": real_tasks.SENSORS},
]


def ours(dataset: Dataset, symmetries: Symmetries, seed: int, **more_tests: Examples) -> Measures:
    """A whole run, which finds no features in the cache."""
    experiment = Experiment.model_validate({"seed": seed, "data": {"path": "real"}, "symmetry": symmetries})
    with tempfile.TemporaryDirectory() as os.environ["ASYMMETRY_HOME"]:
        began, verdicts = time.perf_counter(), []
        result = Run(experiment, dataset=dataset, device="cpu", save=False).finish(
            lambda event: verdicts.append(time.perf_counter() - began) if isinstance(event, Judged) else None
        )
        seconds = time.perf_counter() - began
    finished = result.finished
    assert finished
    measures = {
        "test": finished.accuracy.test,
        "plain": finished.baseline_accuracy.test,
        "ignored": finished.ignored,
        "verdict": verdict_in_brief(result),
        "learner": finished.learner,
        "seconds": seconds,
        "first verdict": min(verdicts, default=seconds),
        "foretold": estimated_seconds(
            experiment,
            dataset,
            bind(experiment.symmetry, Context(dataset.schema)),
            pretrained=dataset.schema.modality.has_pixels,
        ),
    }
    for name, examples in more_tests.items():
        measures[name] = metric_of(load_model(result), Labelled.of(examples, "cpu"))
    return measures


def on_series(name: str, seed: int) -> Measures:
    dataset = real_tasks.series(name)
    peer = peers.minirocket(dataset, seed)
    return ours(dataset, REVERSAL, seed) | {"peer": peer["accuracies"][0], "peer seconds": peer["seconds"]}


def on_table(name: str, seed: int) -> Measures:
    dataset = real_tasks.table(name)
    return ours(dataset, [], seed) | peers.trees(dataset, seed)


def on_watch(seed: int) -> Measures:
    dataset = real_tasks.watch(seed)
    assert dataset.test
    moved = replace(dataset.test, x=real_tasks.remounted(dataset.test.x, seed))
    peer = dict(
        zip(("peer", "peer shifted"), peers.minirocket(dataset, seed, moved.x)["accuracies"], strict=True)
    )
    return ours(dataset, FOR_THE_WATCH, seed, shifted=moved) | peer


def on_photographs(dataset_for: Callable[[int], Dataset], symmetries: Symmetries, seed: int) -> Measures:
    dataset = dataset_for(seed)
    peer, passes, features_of = peers.linear_probe(dataset), [], Dinov2Features.__call__

    def timed(backbone: Dinov2Features, views: torch.Tensor) -> torch.Tensor:
        began, features = time.perf_counter(), features_of(backbone, views)
        passes.append(time.perf_counter() - began)
        return features

    with mock.patch.object(Dinov2Features, "__call__", timed):
        measures = ours(dataset, symmetries, seed)
    return measures | {"peer": peer["test"], "peer seconds": peer["seconds"], "backbone seconds": sum(passes)}


def _steel(seed: int) -> Dataset:
    return real_tasks.sampled(real_tasks.photographs("neu_steel.zip"), 300, 180, seed)


def _cifar(seed: int) -> Dataset:
    return real_tasks.sampled(real_tasks.photographs("cifar10/cifar10-subset.zip"), 600, 500, seed)


PHOTOGRAPHS: dict[str, tuple[Callable[[int], Dataset], Symmetries]] = {
    "steel, turned and dimmed, told to ignore both": (
        lambda seed: real_tasks.turned_and_dimmed(_steel(seed), seed),
        [each | {"depends": "no"} for each in (TURNS, LIGHT)],
    ),
    "steel, turned by any angle, told to ignore it": (
        lambda seed: real_tasks.turned_freely(_steel(seed), seed),
        [TURNS | {"steps": "any", "depends": "no"}],
    ),
    "steel, four symmetries": (_steel, [TURNS, MIRROR, LIGHT, {"kind": "contrast"}]),
    "CIFAR-10, 600 photographs, mirror": (_cifar, [MIRROR]),
}


def _mean(runs: Sequence[Measures], key: str) -> float:
    return float(statistics.mean(run[key] for run in runs))


def _times(runs: Sequence[Measures]) -> list[str]:
    return [f"{_mean(runs, 'seconds'):.1f}", f"{_mean(runs, 'seconds') / _mean(runs, 'peer seconds'):.1f}"]


def _with_mean(by_name: Mapping[str, list[Measures]], keys: Sequence[str]) -> dict[str, list[Measures]]:
    by_seed = zip(*by_name.values(), strict=True)
    return {**by_name, "mean": [{key: _mean(runs, key) for key in keys} for runs in by_seed]}


def report_series(entries: Entries) -> None:
    keys = ("test", "plain", "peer")
    by_name = {name: entries(name, partial(on_series, name)) for name in real_tasks.SERIES}
    print_row(["Series", "Ours", "Plain", "MiniRocket", "Seconds", "Times MiniRocket's"], heading=True)
    for name, runs in _with_mean(by_name, (*keys, "seconds", "peer seconds")).items():
        print_row([name, *(percents(runs, key) for key in keys), *_times(runs)])
    prices = [
        100 * (_mean(ignoring, "plain") - _mean(ignoring, "test"))
        for runs in by_name.values()
        if (ignoring := [run for run in runs if run["ignored"]])
    ]
    if prices:
        print(
            f"\nIgnoring reversal costs {statistics.mean(prices):.1f} points, and at most {max(prices):.1f}."
        )


def report_tables(entries: Entries) -> None:
    keys = ("test", "boosted", "extra")
    by_name = {name: entries(name, partial(on_table, name)) for name in real_tasks.TABLES}
    print_row(["Table", "Ours", "Boosted trees", "Extra trees", "Seconds"], heading=True)
    for name, runs in _with_mean(by_name, (*keys, "seconds")).items():
        print_row([name, *(percents(runs, key) for key in keys), f"{_mean(runs, 'seconds'):.1f}"])


def report_watch(entries: Entries) -> None:
    runs = entries("watch", on_watch)
    print_row(["Watch", "Ours", "Plain", "MiniRocket"], heading=True)
    print_row(["new people", *(percents(runs, key) for key in ("test", "plain", "peer"))])
    print_row(["and remounted", percents(runs, "shifted"), "–", percents(runs, "peer shifted")])


def report_photographs(entries: Entries) -> None:
    times = ["Seconds", "Times the probe's", "Times its own views'"]
    print_row(["Photographs", "Ours", "Plain", "DINOv2 probe", *times], heading=True)
    for name, (dataset_for, symmetries) in PHOTOGRAPHS.items():
        runs = entries(name, partial(on_photographs, dataset_for, symmetries))
        accuracies = (percents(runs, key) for key in ("test", "plain", "peer"))
        overhead = _mean(runs, "seconds") / _mean(runs, "backbone seconds")
        print_row([name, *accuracies, *_times(runs), f"{overhead:.2f}"])


def on_paper_task(name: str, photographs: int, seed: int) -> Measures:
    """With a third as many for the test, if there are so many."""
    dataset = real_tasks.sampled(tasks.dataset_for(name, seed), photographs, photographs // 3, seed)
    return ours(dataset, [each.model_dump() for each in tasks.experiment_of(name).symmetry], seed)


def report_paper_task(name: str, photographs: int, entries: Entries) -> None:
    runs = entries(f"{name}/{photographs}", partial(on_paper_task, name, photographs))
    said = ("; ".join(sorted({run[key] for run in runs})) for key in ("verdict", "learner"))
    print_row(["Task", "Ours", "Plain", "Verdicts", "Learner", "Seconds"], heading=True)
    print_row([name, percents(runs, "test"), percents(runs, "plain"), *said, f"{_mean(runs, 'seconds'):.0f}"])


PARTS = {
    "series": report_series,
    "tables": report_tables,
    "watch": report_watch,
    "photographs": report_photographs,
}
PAPER_TASKS = ("cifar10-none", "cifar10-hue")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", default=[*PARTS, *PAPER_TASKS], choices=[*PARTS, *PAPER_TASKS])
    parser.add_argument("--photographs", type=int, default=1500, help="to train on, in the paper's tasks")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(3))
    parser.add_argument("--ledger", type=Path, help="a file that keeps each measurement, to resume from")
    options = parser.parse_args()
    keep_freed_memory()  # As the command and the window do.
    ledger = Ledger(options.ledger)

    def entries(name: str, measure: Callable[[int], Measures]) -> list[Measures]:
        return [ledger.entry(f"real/{name}/{seed}", partial(measure, seed)) for seed in options.seeds]

    # As for the peers, what loads on first use is not timed.
    ours(real_tasks.series("GunPoint"), REVERSAL, 0)
    print(f"On {torch.get_num_threads()} threads.\n")
    for part in options.parts:
        PARTS.get(part, partial(report_paper_task, part, options.photographs))(entries)
        print()


if __name__ == "__main__":
    main()
