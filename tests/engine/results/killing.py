"""Runs an experiment in child processes that save all the time, and kills fifty of them at random moments."""

import json
import os
import random
import signal
import sys
import time

import torch

from asymmetry.engine.api import Run, load_experiment, read_result
from asymmetry.engine.results import autosave
from asymmetry.engine.results.history import past_runs

torch.set_num_threads(1)
experiment, chance = load_experiment(sys.argv[1]), random.Random(0)
Run(experiment, device="cpu").finish()
report, folder = {"kills": 0, "strays": 0, "resumed": 0}, autosave.runs_folder()


def cut_short():
    runs = [read_result(each.path) for each in past_runs()]
    return next((each for each in runs if each.resumable), None)


while report["kills"] < 50:
    earlier = cut_short()
    if (child := os.fork()) == 0:
        autosave.SECONDS_BETWEEN_CHECKPOINTS, autosave.MOST_OF_THE_TIME = 0, 0.8
        while True:
            Run(experiment, resume=earlier, device="cpu").finish()
            earlier = None
    time.sleep(chance.uniform(0, 0.2))
    patience = time.monotonic() + 20
    while report["kills"] % 5 == 0 and not any(folder.glob(".*.tmp")) and time.monotonic() < patience:
        time.sleep(0.0001)  # Some kills wait for the moment at which a file is half written.
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    report["kills"] += 1
    report["strays"] += len(list(folder.glob(".*.tmp")))
    report["resumed"] += earlier is not None
while earlier := cut_short():
    Run(experiment, resume=earlier, device="cpu").finish()
print(json.dumps(report))
