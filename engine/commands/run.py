"""`asymmetry run`"""

import json
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Never

from tqdm import tqdm

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.cli import INTERRUPTED
from asymmetry.engine.errors import InputError
from asymmetry.engine.events import ClassScored, Progress, Started
from asymmetry.engine.examples.catalogue import load_experiment
from asymmetry.engine.experiment import Experiment
from asymmetry.engine.experiment_file import validated
from asymmetry.engine.results.phrases import figure_text, listed, time_left
from asymmetry.engine.results.result import Result
from asymmetry.engine.results.standings import as_rows
from asymmetry.engine.results.summary import as_json, details, verdict

OPTIONS = {
    "search": ("score", "every_class", "cross_check", "tolerance"),
    "environments": ("methods", "selection"),
}


def main(options: Namespace) -> int:
    experiment = _with_options(load_experiment(options.experiment), options)
    from asymmetry.engine.run import Run  # After the file is checked, so that a slip is reported at once.

    with _stopped_by_interrupt() as cancel, _bar() as bar:
        run = Run(
            experiment, out=options.out, device=options.device, allow_code=options.allow_code, cancel=cancel
        )
        try:
            for event in run:
                if isinstance(event, Progress):
                    _show(bar, event)
                elif isinstance(event, Started):
                    for note in event.notes:
                        bar.write(f"Note: {note}", file=sys.stderr)
        except InputError as error:
            raise InputError(f"{options.experiment}: {error}") from error
    print(json.dumps(as_json(run.result)) if options.json else _report(run.result))
    return INTERRUPTED if run.result.status == "stopped" else 0


def _with_options(experiment: Experiment, options: Namespace) -> Experiment:
    changes: dict[str, object] = {"seed": experiment.seed if options.seed is None else options.seed}
    for table, keys in OPTIONS.items():
        given = {key: value for key in keys if (value := getattr(options, key)) is not None}
        settings = getattr(experiment, table)
        changes[table] = validated(type(settings), settings.model_dump(exclude_unset=True) | given)
    return validated(Experiment, dict(experiment) | changes)


@contextmanager
def _stopped_by_interrupt() -> Iterator[CancelToken]:
    """The first Ctrl+C stops the run and keeps what is finished. A second one ends the program."""
    cancel = CancelToken()

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, previous)
        cancel.cancel()

    previous = signal.signal(signal.SIGINT, stop)
    try:
        yield cancel
    finally:
        signal.signal(signal.SIGINT, previous)


def _bar() -> "tqdm[Never]":
    layout = "{percentage:3.0f}% |{bar:20}| {desc}"
    return tqdm(total=1, bar_format=layout, leave=False, file=sys.stderr, disable=not sys.stderr.isatty())


def _show(bar: "tqdm[Never]", progress: Progress) -> None:
    """A bar in a terminal; in a log, a line for each activity."""
    if not bar.disable:
        bar.n = progress.fraction
        bar.set_description_str(", ".join(filter(None, (progress.text, time_left(progress.seconds_left)))))
    elif progress.fraction and progress.text != getattr(bar, "desc", ""):
        bar.desc = progress.text
        print(f"{progress.fraction:4.0%} {progress.text}", file=sys.stderr)


def _report(result: Result) -> str:
    tables = [_aligned(rows) for rows in (_class_rows(result), as_rows(result)) if len(rows) > 1]
    saved = [f"Saved to {result.path}"] if result.path else []
    return "\n".join([*tables, verdict(result), *details(result), *saved])


def _class_rows(result: Result) -> list[list[str]]:
    held_out = "test" if result.started and result.started.test_examples else "held out"
    terms = {"NLL": "nll", "COMP": "comp", "R": "r", "ENV": "env", "S": "score"}
    if not (result.started and result.started.environments):
        del terms["ENV"]
    rows = [
        ["Label depends on", *terms, *(f"{part}{' error' * result.numeric}" for part in ("train", held_out))]
    ]
    for each in sorted(result.all(ClassScored), key=lambda each: each.score):
        figures = (
            "" if value is None else figure_text(value, result.numeric)
            for value in (each.train, each.held_out)
        )
        rows.append(
            [
                listed(each.edges) or "nothing",
                *(f"{getattr(each, term):.1f}" for term in terms.values()),
                *figures,
            ]
        )
    return rows


def _aligned(rows: list[list[str]]) -> str:
    first, *widths = (max(8, *map(len, column)) for column in zip(*rows, strict=True))
    return "".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) + "\n" for name, *cells in rows
    )
