"""The search beside the straightforward way and beside one plain training, as Markdown tables."""

import argparse
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

import psutil
import responsiveness
import speed_goals
import speed_tasks
import straightforward
import torch
from accuracy import print_row
from ledger import Ledger
from speed_tasks import Task
from tasks import Measures

from asymmetry.engine.api import CancelToken, Context, Run
from asymmetry.engine.core.allocator import keep_freed_memory
from asymmetry.engine.core.device import choose_device
from asymmetry.engine.training.problem import Problem

PARTS = ("goals", "search", "size", "window")
WAYS = ("floor", "straightforward", "published", "evidence")
KINDS, COUNTS = ("table", "series", "images"), (2, 3, 4, 8, 12)
FLOOR_SEEDS = range(3)


def ours(task: Task, score: str, device: str) -> Measures:
    """A whole run. Its memory is the most that the card, or else the process, held."""
    if device == "cuda":
        torch.cuda.reset_peak_memory_stats()
    began, process, memory = time.perf_counter(), psutil.Process(), 0
    run = Run(task.changed("search", score=score).experiment, dataset=task.dataset, device=device, save=False)
    for _ in run:
        memory = max(memory, process.memory_info().rss)
    finished = run.result.finished
    assert finished
    return {
        "seconds": time.perf_counter() - began,
        "right": finished.depends == task.truth and not finished.unclear,
        "learner": finished.learner,
        "memory": torch.cuda.max_memory_allocated() if device == "cuda" else memory,
    }


def in_turn(task: Task, device: str) -> Measures:
    began = time.perf_counter()
    edges, fits = straightforward.searched(_problem(task, device))
    return {"seconds": time.perf_counter() - began, "fits": fits, "right": edges == task.truth}


def floor(task: Task, device: str) -> Measures:
    """The medians over a few seeds, since the best epoch is much a matter of luck."""
    tasks = (
        replace(task, experiment=task.experiment.model_copy(update={"seed": each})) for each in FLOOR_SEEDS
    )
    best, whole = zip(*(straightforward.floor(_problem(each, device)) for each in tasks), strict=True)
    return {"seconds": statistics.median(best), "whole": statistics.median(whole)}


def _problem(task: Task, device: str) -> Problem:
    return Problem.of(task.experiment, task.dataset, Context(task.dataset.schema, device), CancelToken())


def _seconds(measures: Measures) -> str:
    return f"{measures['seconds']:.1f}{'' if measures.get('right', True) else ' †'}" if measures else "–"


def _ratio(one: Measures, other: Measures, of_other: str = "seconds") -> str:
    return f"{one['seconds'] / other[of_other]:.1f}" if one and other else "–"


def report_search(ledger: Ledger, options: argparse.Namespace) -> None:
    """† marks a verdict that is not the truth."""
    ways: dict[str, Callable[[Task], Measures]] = {
        "floor": partial(floor, device=options.device),
        "straightforward": partial(in_turn, device=options.device),
        **{score: partial(ours, score=score, device=options.device) for score in ("published", "evidence")},
    }

    def entry(kind: str, count: int, way: str) -> Measures:
        key = f"speed/{kind}/{'' if way == 'floor' else count}/{way}/{options.examples}"
        return (
            ledger.entry(key, lambda: ways[way](speed_tasks.task(kind, count, options.examples)))
            if way in options.ways
            else {}
        )

    headings = ["Task", "Symmetries", "Straightforward, s", "Its fits", "`published`, s", "Times faster"]
    print_row(
        [*headings, "`evidence`, s", "Times faster", "Floor, s", "Floors", "Whole trainings"], heading=True
    )
    for kind, count in [("pendulum", 2), *product(options.kinds, options.symmetries)]:
        plain, slow, published, evidence = (entry(kind, count, way) for way in WAYS)
        cells = [kind, str(count), _seconds(slow), str(slow.get("fits", "–"))]
        for each in (published, evidence):
            cells += [_seconds(each), _ratio(slow, each)]
        print_row([*cells, _seconds(plain), _ratio(evidence, plain), _ratio(evidence, plain, "whole")])


def report_size(ledger: Ledger, options: argparse.Namespace) -> None:
    def measure(kind: str, examples: int) -> Measures:
        return ours(speed_tasks.task(kind, 3, examples), "evidence", options.device)

    print_row(["Task", "Examples", "`evidence`, s", "Times the first", "Most memory, MB"], heading=True)
    for kind in options.kinds:
        first = None
        for examples in options.sizes:
            key = f"speed/{kind}/3/evidence/{examples}"
            if measures := ledger.entry(key, partial(measure, kind, examples)):
                first = first or measures["seconds"]
                memory = f"{measures['memory'] / 2**20:,.0f}"
                print_row(
                    [kind, f"{examples:,}", _seconds(measures), f"{measures['seconds'] / first:.1f}", memory]
                )


def report_window(ledger: Ledger, options: argparse.Namespace) -> None:
    print_row(["Measure", "Median"], heading=True)
    for name, value in ledger.entry("speed/window", lambda: responsiveness.measured(options.device)).items():
        print_row([name, f"{value:.3g}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--ways", nargs="+", default=WAYS, choices=WAYS)
    parser.add_argument("--kinds", nargs="*", default=KINDS, choices=KINDS)
    parser.add_argument("--symmetries", nargs="+", type=int, default=COUNTS, choices=range(1, 13))
    parser.add_argument("--examples", type=int, default=10_000, help="for the search")
    parser.add_argument("--sizes", nargs="+", type=int, default=(1000, 10_000, 100_000))
    parser.add_argument("--device", type=choose_device, default="auto")
    Ledger.add_options(parser)
    options = parser.parse_args()
    ledger = Ledger.of(options)
    keep_freed_memory()  # As the command and the window do.
    if not options.report:  # Neither side should pay for what torch loads on first use.
        warm_up = speed_tasks.task("table", 1, 200).changed("search", steps=5).changed("training", steps=5)
        in_turn(warm_up, options.device)
        ours(warm_up, "evidence", options.device)
    reports = (speed_goals.report, report_search, report_size, report_window)
    for part in options.parts:
        reports[PARTS.index(part)](ledger, options)
        print()


if __name__ == "__main__":
    main()
