"""A few hundred photographs, with the small network and with pretrained features, as a Markdown table."""

import argparse
import statistics
import time
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import tasks
from accuracy import percents, print_row
from ledger import Ledger

from asymmetry.engine.api import Run, load_model
from asymmetry.engine.audit.predictor import metric_of
from asymmetry.engine.core.device import choose_device
from asymmetry.engine.data.split import split
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.results.spread import verdict_in_brief

EXAMPLES, TESTED = {tasks.ARROWS: 300, "cifar10-none": 500}, 600


def measured(task: str, seed: int, pretrained: str | None, device: str) -> tasks.Measures:
    """The photographs that are left over are the test of the arrows, with no sign on both sides."""
    experiment, whole = tasks.experiment_of(task, seed), tasks.dataset_for(task, seed)
    rest, few = split(whole.train, EXAMPLES[task] / len(whole.train), seed)
    chance, test = np.random.default_rng(seed), whole.test or whole.train.take(rest)
    dataset = replace(
        whole, train=whole.train.take(few), test=test.take(chance.permutation(len(test))[:TESTED])
    )
    training = experiment.training.model_copy(update={"pretrained": pretrained})
    began, experiment = time.perf_counter(), experiment.model_copy(update={"training": training})
    result = Run(experiment, dataset=dataset, device=device, save=False).finish()
    assert result.finished is not None
    seconds, unshifted = time.perf_counter() - began, whole.train.take(chance.permutation(rest)[:TESTED])
    plain = load_model(result, device=device, plain=True)
    return {
        "examples": len(few),
        "verdict": verdict_in_brief(result),
        "test": result.finished.accuracy.test,
        "plain": result.finished.baseline_accuracy.test,
        "unshifted": metric_of(plain, Labelled.of(unshifted, device)),
        "seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pretrained", default="resnet18.a1_in1k")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(3))
    parser.add_argument("--device", type=choose_device, default="auto")
    parser.add_argument("--ledger", type=Path, help="a file that keeps each measurement, to resume from")
    options = parser.parse_args()
    ledger = Ledger(options.ledger)
    headings = ["Task", "Examples", "Features", "Verdicts", "Test, %", "Plain, %", "Plain, unshifted, %"]
    print_row([*headings, "Seconds"], heading=True)
    for task in (each for each in EXAMPLES if each in tasks.task_names()):
        for name in (options.pretrained, None):
            measure = partial(measured, task, pretrained=name, device=options.device)
            runs = [
                ledger.entry(f"pretrained/{task}/{seed}/{name}", partial(measure, seed))
                for seed in options.seeds
            ]
            tally = Counter(run["verdict"] for run in runs)
            verdicts = ", ".join(f"({verdict}) × {times}" for verdict, times in tally.items())
            shares = (percents(runs, key) for key in ("test", "plain", "unshifted"))
            seconds = statistics.median(run["seconds"] for run in runs)
            print_row([task, str(runs[0]["examples"]), name or "learnt", verdicts, *shares, f"{seconds:.0f}"])


if __name__ == "__main__":
    main()
