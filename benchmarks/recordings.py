"""Recordings and sound: new people beside a peer, the verdicts on speakers, and loading at full size.

Each person in turn is the test set of a whole run on the others, so no choice has seen them.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ledger import Ledger

Measures = dict[str, Any]
Entry = Callable[[str, Callable[[], Measures]], Measures]
Symmetries = Sequence[Mapping[str, Any]]

DIGITS = {"path": "spoken_digits.zip", "label": r"^(\d)_", "group": "_([a-z]+)_"}
SPEAKERS = {"path": "spoken_digits.zip", "label": "_([a-z]+)_"}
WATCH = {"path": "timeseries/watch_exercises.zip", "group": "subject", "window": 100}
GAIN, PITCH = {"kind": "gain"}, {"kind": "pitch"}
SIZES = {"long table": 10_000_000, "clips": 10_000}
STEPS, TINY = 500, {"long table": 10_000, "clips": 20}


def _run(data: Mapping[str, Any], symmetries: Symmetries, person: int | None = None) -> Any:
    """The result, and the data that it had."""
    import numpy as np

    from asymmetry.engine.api import Run
    from asymmetry.engine.runs.sources import dataset_of
    from asymmetry.engine.spec.experiment import Experiment

    located = {**data, "path": Path(os.environ["ASYMMETRY_DATA"], data["path"])}
    experiment = Experiment.model_validate({"data": located, "symmetry": symmetries})
    dataset = dataset_of(experiment)
    if person is not None:
        is_new = dataset.train.groups == person
        train, test = (dataset.train.take(np.flatnonzero(each)) for each in (~is_new, is_new))
        dataset = replace(dataset, train=train, test=replace(test, groups=None))
    return Run(experiment, dataset=dataset, device="cpu", save=False).finish(), dataset


def on_person(data: Mapping[str, Any], symmetries: Symmetries, person: int) -> Measures:
    import peers

    from asymmetry.engine.results.spread import verdict_in_brief

    result, dataset = _run(data, symmetries, person)
    finished = result.finished
    return {
        "test": finished.accuracy.test,
        "plain": finished.baseline_accuracy.test,
        "peer": peers.minirocket(dataset, 0)["accuracies"][0] if data is WATCH else None,
        "verdict": verdict_in_brief(result),
        "seconds": finished.seconds,
    }


def _print_people(title: str, runs: Sequence[Measures]) -> None:
    def mean(key: str) -> str:
        values = [100 * run[key] for run in runs if run[key] is not None]
        return f"{sum(values) / len(values):.1f} ({min(values):.1f} to {max(values):.1f})" if values else "–"

    verdicts = [run["verdict"] for run in runs]
    print(
        f"{title}: ours {mean('test')}, plain {mean('plain')}, MiniRocket {mean('peer')}; "
        f"{sum(run['seconds'] for run in runs) / len(runs):.0f} s a run",
        *(f"  {verdicts.count(each)} of {len(runs)}: {each}" for each in dict.fromkeys(verdicts)),
        sep="\n",
        flush=True,
    )


def report_digits(entry: Entry) -> None:
    _print_people(
        "Digits", [entry(f"Digits/{at}", partial(on_person, DIGITS, [GAIN], at)) for at in range(6)]
    )


def report_watch(entry: Entry) -> None:
    _print_people("Watch", [entry(f"Watch/{at}", partial(on_person, WATCH, [GAIN], at)) for at in range(10)])


def report_speakers(entry: Entry) -> None:
    def measure() -> Measures:
        from asymmetry.engine.results.summary import details, verdict

        result, _ = _run(SPEAKERS, [PITCH, GAIN])
        return {"summary": "\n".join([verdict(result), *details(result)])}

    print(entry("Speakers", measure)["summary"])


def write_long_table(path: Path, rows: int) -> None:
    """Three channels at 50 Hz, with a recording, a subject, a time and a label."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv

    rng, recording = np.random.default_rng(0), np.arange(rows) // STEPS
    columns = {"recording": recording, "subject": recording % 7, "time": np.arange(rows) % STEPS / 50}
    columns |= {axis: rng.normal(size=rows).round(3) for axis in ("ax", "ay", "az")}
    csv.write_csv(pa.table(columns | {"activity": pa.array(["sit", "walk"]).take(recording % 2)}), path)


def write_clips(path: Path, count: int) -> None:
    """Of about a second, at two rates."""
    import numpy as np
    import soundfile

    rng = np.random.default_rng(0)
    path.mkdir()
    for at in range(count):
        rate = (16_000, 16_000, 22_050)[at % 3]
        samples = 0.1 * rng.normal(size=round(rate * rng.uniform(0.7, 1)))
        soundfile.write(path / f"{at % 2}_{at}.wav", samples, rate)


def _in_fresh_process(*arguments: object) -> str:
    command = [sys.executable, __file__, "--step", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def on_loading(form: str) -> Measures:
    with tempfile.TemporaryDirectory() as folder:
        sizes = (TINY[form], SIZES[form] // 10, SIZES[form])
        tiny, *paths = (Path(folder, f"{size}{'.csv' * (form == 'long table')}") for size in sizes)
        for path, size in zip((tiny, *paths), sizes, strict=True):
            _in_fresh_process("write", path, size)
        tenth, full = (json.loads(_in_fresh_process("load", tiny, path)) for path in paths)
    return dict(full | {"growth": full["cpu"] / tenth["cpu"]})


def report_loading(entry: Entry) -> None:
    for form, size in SIZES.items():
        run = entry(f"Loading/{form}", partial(on_loading, form))
        print(
            f"{form}, {size:,}: {run['cpu']:.1f} s of CPU, {run['growth']:.1f} times that of a tenth; "
            f"{run['memory'] / run['arrays']:.1f} times the arrays' {run['arrays'] / 1e6:.0f} MB; "
            f"Cancel waits at most {run['cancel']:.2f} s",
            flush=True,
        )


# Loading is first, while this process is small: on Linux, a child's peak memory starts at its parent's.
PARTS = {
    "loading": report_loading,
    "watch": report_watch,
    "digits": report_digits,
    "speakers": report_speakers,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=PARTS)
    parser.add_argument("--ledger", type=Path, help="a file that keeps each measurement, to resume from")
    parser.add_argument("--step", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step is None:
        for part in (each for each in PARTS if each in options.parts):
            PARTS[part](Ledger(options.ledger).entry)
    elif options.step[0] == "load":
        from loading import measure

        print(json.dumps(measure(*map(Path, options.step[1:]))))
    else:
        _, path, size = options.step
        (write_long_table if path.endswith(".csv") else write_clips)(Path(path), int(size))


if __name__ == "__main__":
    main()
