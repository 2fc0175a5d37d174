"""How long the curves stand still during whole runs of each learner, as a Markdown table."""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import real_data
import real_tasks
import safety_tasks
from accuracy import print_row
from ledger import Ledger
from tasks import Measures

from asymmetry.engine.api import Run, load_experiment
from asymmetry.engine.core.allocator import keep_freed_memory
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.runs.sources import dataset_of
from asymmetry.engine.spec.events import Event, Point, Progress
from asymmetry.engine.spec.experiment import Experiment

GOAL = 2.0
Task = tuple[Experiment, Dataset]


def example(name: str, **settings: object) -> Task:
    experiment = Experiment.model_validate(dict(load_experiment(f"example:{name}")) | settings)
    return experiment, dataset_of(experiment)


def real(dataset: Callable[[int], Dataset], symmetries: real_data.Symmetries) -> Task:
    return Experiment.model_validate({"data": {"path": "real"}, "symmetry": symmetries}), dataset(0)


TASKS: dict[str, Callable[[], Task]] = {
    "pendulum": partial(example, "pendulum", search={"score": "published"}),
    "poker": partial(example, "poker"),
    "pulses": partial(example, "pulses"),
    "clinics": partial(example, "clinics"),
    "mnist34-colour": partial(example, "mnist34-colour"),
    "watch": partial(real, real_tasks.watch, real_data.FOR_THE_WATCH),
    "steel": partial(real, *real_data.PHOTOGRAPHS["steel, four symmetries"]),
    "spoken-digits": partial(real, safety_tasks.TASKS["digits-spoken"], [{"kind": "gain"}]),
}


def measured(task: Callable[[], Task]) -> Measures:
    """Each pause, from the start of the run to its end, with all that the run said it was doing."""
    (experiment, dataset), doing = task(), [[""]]

    def note(event: Event) -> None:
        if isinstance(event, Point):
            moments.append(time.perf_counter())
            doing.append(doing[-1][-1:])
        elif isinstance(event, Progress):
            doing[-1].append(event.text)

    with tempfile.TemporaryDirectory() as os.environ["ASYMMETRY_HOME"]:
        moments = [time.perf_counter()]
        Run(experiment, dataset=dataset, device="cpu", save=False).finish(note)
    pauses = [later - earlier for earlier, later in pairwise([*moments, time.perf_counter()])]
    return {"pauses": pauses, "doing": ["; ".join(filter(None, dict.fromkeys(each))) for each in doing]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", default=list(TASKS), choices=TASKS)
    Ledger.add_options(parser)
    options = parser.parse_args()
    keep_freed_memory()  # As the command and the window do.
    ledger = Ledger.of(options)
    headings = ["Task", "Seconds", "Points", f"Pauses over {GOAL:g} s", "Longest, s", "During"]
    print_row(headings, heading=True)
    for name in options.tasks:
        if entry := ledger.entry(f"live/{name}", partial(measured, TASKS[name])):
            pauses = entry["pauses"]
            longest, during = max(zip(pauses, entry["doing"], strict=True))
            counts = len(pauses) - 1, sum(each > GOAL for each in pauses)
            print_row([name, f"{sum(pauses):.0f}", *map(str, counts), f"{longest:.1f}", during])


if __name__ == "__main__":
    main()
