"""Whole runs as multiples of a peer's time in the same process, each beside its goal."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

import peers
import real_data
import real_tasks
import speed_tasks
from accuracy import print_row
from ledger import Ledger
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from tasks import Measures

from asymmetry.engine.api import load_experiment
from asymmetry.engine.runs.sources import dataset_of

THREE_FOR_SERIES = [{"kind": kind} for kind in ("time_reverse", "negate", "gain")]
EXAMPLES = ("pendulum", "pendulum-damped", "rod", "pulses", "signs", "balance-scale", "tic-tac-toe", "poker")
Entry = Callable[[str, Callable[[], Measures]], Measures]
Row = tuple[str, str, list[Measures], str, str]
"""A title, the goal, the runs, and the keys of their seconds and of the peer's."""


def generated(kind: str, symmetries: int) -> Measures:
    task = speed_tasks.task(kind, symmetries, 1000)
    return real_data.ours(task.dataset, [each.model_dump() for each in task.experiment.symmetry], 0)


def on_table() -> Measures:
    train, began = speed_tasks.task("table", 3, 1000).dataset.train, time.perf_counter()
    for model in (ExtraTreesClassifier(300), HistGradientBoostingClassifier()):
        model.fit(train.x, train.y)
    return {"peer seconds": time.perf_counter() - began} | generated("table", 3)


def on_series(name: str, symmetries: int) -> Measures:
    dataset = real_tasks.series(name)
    peer = peers.minirocket(dataset, 0)["seconds"]
    return {"peer seconds": peer} | real_data.ours(dataset, THREE_FOR_SERIES[:symmetries], 0)


def twelve_over_three(kind: str) -> Measures:
    return generated(kind, 12) | {"peer seconds": generated(kind, 3)["seconds"]}


def on_example(name: str) -> Measures:
    experiment = load_experiment(f"example:{name}")
    return real_data.ours(dataset_of(experiment), [each.model_dump() for each in experiment.symmetry], 0)


def rows(entry: Entry) -> Iterator[Row]:
    yield (
        "A table, three symmetries, over the trees",
        "2",
        [entry("table", on_table)],
        "seconds",
        "peer seconds",
    )
    for count, goal in ((1, "3"), (3, "5")):
        runs = [entry(f"{name}/{count}", partial(on_series, name, count)) for name in real_tasks.SERIES]
        yield f"Series, {count} of the symmetries, over MiniRocket", goal, runs, "seconds", "peer seconds"
    steel = [
        entry("steel", partial(real_data.on_photographs, *real_data.PHOTOGRAPHS["steel, four symmetries"], 0))
    ]
    yield "Photographs, the first verdict, in passes", "2.5", steel, "first verdict", "peer seconds"
    yield "Photographs, the whole run, in passes", "7", steel, "seconds", "peer seconds"
    for kind in ("table", "series", "images"):
        runs = [entry(f"twelve/{kind}", partial(twelve_over_three, kind))]
        yield f"Twelve symmetries over three: {kind}", "3", runs, "seconds", "peer seconds"
    for name in EXAMPLES:
        yield f"`{name}`", "10 s", [entry(name, partial(on_example, name))], "seconds", ""


def report(ledger: Ledger, options: argparse.Namespace) -> None:
    if not options.report:  # As for the peers, what loads on first use is not timed.
        real_data.ours(real_tasks.series("GunPoint"), real_data.REVERSAL, 0)
    print_row(["Task", "Seconds", "Times", "Goal", "Seconds over those foretold"], heading=True)
    for title, goal, runs, own, peer in rows(lambda key, measure: ledger.entry(f"goals/{key}", measure)):
        if all(runs):
            seconds = statistics.mean(run[own] for run in runs)
            times = f"{seconds / statistics.mean(run[peer] for run in runs):.1f}" if peer else "–"
            misses = sorted(run["seconds"] / run["foretold"] for run in runs)
            foretold = " to ".join(dict.fromkeys(f"{each:.1f}" for each in (misses[0], misses[-1])))
            print_row([title, f"{seconds:.1f}", times, goal, foretold])
