"""Runs an experiment in child processes that save all the time, and kills fifty of them at random moments."""

import json
import os
import random
import signal
import sqlite3
import sys
import time
from contextlib import closing

import torch

from asymmetry.engine.api import Run, load_experiment, read_result
from asymmetry.engine.results import autosave
from asymmetry.engine.results.history import past_runs
from asymmetry.engine.training import meter

torch.set_num_threads(1)
meter.SECONDS_BETWEEN_REPORTS = 1e9  # A slower run would draw more points.
experiment, chance = load_experiment(sys.argv[1]), random.Random(0)
Run(experiment, device="cpu").finish()
report, folder = {"kills": 0, "strays": 0, "resumed": 0, "in_the_cache": 0}, autosave.runs_folder()
cache, journal = folder.with_name("features.sqlite"), folder.with_name("features.sqlite-journal")
has_cache = cache.exists()


def cut_short():
    runs = [read_result(each.path) for each in past_runs()]  # Every file must open after every kill.
    return next((each for each in runs if each.resumable), None)


def saves():
    return {each: each.stat().st_mtime_ns for each in folder.glob("*.h5")}


def wait_until(condition):
    patience = time.monotonic() + 20
    while not condition() and time.monotonic() < patience:
        time.sleep(0.0005)


def wait_for_a_save():
    before = saves()
    wait_until(lambda: saves() != before)


while report["kills"] < 50:
    earlier, aims_at_cache = cut_short(), has_cache and report["kills"] % 5 == 1
    if has_cache:
        with closing(sqlite3.connect(cache)) as database, database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            if aims_at_cache:
                database.execute("DELETE FROM features")
    if (child := os.fork()) == 0:
        autosave.SECONDS_BETWEEN_CHECKPOINTS, autosave.MOST_OF_THE_TIME = 0, 0.8
        while True:
            Run(experiment, resume=earlier, device="cpu").finish()
            earlier = None
    if aims_at_cache:  # It dies within a transaction.
        wait_until(journal.exists)
    else:  # Counted in saves, since on a slow machine the clock would kill each child before it began.
        for _ in range(chance.choice((0, 0, 1, 3, 6))):
            wait_for_a_save()
        time.sleep(chance.uniform(0, 0.05))
    if report["kills"] % 5 == 0:  # Some kills wait for the moment at which a file is half written.
        wait_until(lambda: any(folder.glob(".*.tmp")))
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    report["kills"] += 1
    report["in_the_cache"] += journal.exists()
    report["strays"] += len(list(folder.glob(".*.tmp")))
    report["resumed"] += earlier is not None
while earlier := cut_short():
    Run(experiment, resume=earlier, device="cpu").finish()
print(json.dumps(report))
