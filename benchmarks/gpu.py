"""Whole runs on digits and photographs on a GPU: their time, memory and verdicts. It downloads nothing."""

import argparse
import os
import shutil
import tempfile
import threading
import time
from pathlib import Path
from unittest.mock import patch

import psutil
import torch

from asymmetry.engine.api import CancelToken, Run, load_experiment
from asymmetry.engine.core.allocator import keep_freed_memory
from asymmetry.engine.core.device import choose_device
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.examples import cifar, mnist
from asymmetry.engine.examples.copies import local_copies
from asymmetry.engine.runs.sources import dataset_of
from asymmetry.engine.spec.backbones import DEFAULT_BACKBONE, Backbone
from asymmetry.engine.spec.experiment import Experiment

TASKS = {"mnist34-colour": (5, 60), "cifar10-hue": (60, 180)}
"""In seconds: the aim on an H100, and when a run is stopped."""
HEADINGS = (
    "Task",
    "Device",
    "Seconds",
    "Aim",
    "Device, MB",
    "Process, MB",
    "Depends",
    "Truth",
    "Test",
    "Learner",
)


def has_data(name: str) -> bool:
    if name.startswith("cifar"):
        return any(local_copies("cifar10", (cifar.ARCHIVE, cifar.SUBSET)))
    return all(any(local_copies("mnist", (each, f"{each}.gz"))) for each in mnist.MD5)


def write_random_weights(path: Path) -> None:
    """Of DINOv2-small's sizes."""
    from safetensors.torch import save_file
    from transformers import Dinov2Config, Dinov2Model

    torch.manual_seed(0)
    save_file(
        Dinov2Model(Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)).state_dict(), path
    )


def measured(experiment: Experiment, dataset: Dataset, device: str, limit: float | None) -> dict[str, str]:
    cancel, process = CancelToken(), psutil.Process()
    (timer := threading.Timer(limit or threading.TIMEOUT_MAX, cancel.cancel)).daemon = True
    if device == "cuda":
        torch.cuda.reset_peak_memory_stats()
    run = Run(experiment, dataset=dataset, device=device, cancel=cancel, save=False)
    began, own, shared = time.perf_counter(), 0, 0
    timer.start()
    for _ in run:
        own = max(own, process.memory_info().rss)
        shared = max(shared, torch.mps.driver_allocated_memory() if device == "mps" else 0)
    seconds, end = time.perf_counter() - began, run.result.finished
    timer.cancel()
    assert end is not None
    held = torch.cuda.max_memory_allocated() if device == "cuda" else shared
    row = {
        "Device": device,
        "Seconds": f"{'stopped at ' * end.stopped}{seconds:.1f}",
        "Device, MB": f"{held / 2**20:,.0f}" if held else "–",
        "Process, MB": f"{own / 2**20:,.0f}",
    }
    if end.stopped:
        return row
    return row | {
        "Depends": ", ".join([*end.depends, *(f"{name} (unclear)" for name in end.unclear)]) or "none",
        "Test": f"{100 * end.accuracy.test:.1f}" if end.accuracy.test is not None else "–",
        "Learner": end.learner,
    }


def report(name: str, devices: list[str], weights: Path, limit: float | None) -> None:
    experiment = load_experiment(f"example:{name}")
    dataset, (aim, own_limit) = dataset_of(experiment), TASKS[name]
    known = {"Task": name, "Aim": str(aim), "Truth": ", ".join(experiment.data.truth or ())}
    for place, device in enumerate(devices):
        # A home of its own, so that no features are cached.
        with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, ASYMMETRY_HOME=home):
            (own_file := Backbone.named(DEFAULT_BACKBONE).own_file).parent.mkdir(parents=True)
            shutil.copy(weights, own_file)
            row = known | measured(experiment, dataset, device, None if place else limit or own_limit)
        print("|", " | ".join(row.get(each, "–") for each in HEADINGS), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", default=list(TASKS), choices=TASKS)
    parser.add_argument("--device", type=choose_device, default="auto")
    parser.add_argument("--limit", type=float, metavar="SECONDS", help="when each run is stopped")
    parser.add_argument(
        "--against-cpu", action="store_true", help="run on the CPU too, however long it takes"
    )
    options = parser.parse_args()
    keep_freed_memory()  # As the command and the window do.
    with tempfile.TemporaryDirectory() as folder:
        if (weights := Backbone.named(DEFAULT_BACKBONE).local_file()) is None:
            print(f"{DEFAULT_BACKBONE} is not here. With random weights, only times and memory count.\n")
            write_random_weights(weights := Path(folder) / "random.safetensors")
        print("|", " | ".join(HEADINGS), "|\n" + "|---" * len(HEADINGS) + "|")
        for name in options.tasks:
            if has_data(name):
                report(name, [options.device, *["cpu"] * options.against_cpu], weights, options.limit)
            else:
                print(f"| {name} | Its data is not in ASYMMETRY_DATA. |")


if __name__ == "__main__":
    main()
