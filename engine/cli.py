"""The `asymmetry` command: its arguments and exit statuses."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from asymmetry.engine.device import DEVICE_CHOICES
from asymmetry.engine.errors import InputError
from asymmetry.engine.figures.catalogue import TITLES as FIGURES

WRONG_INPUT, INTERRUPTED = 2, 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="asymmetry",
        description="Find which changes a label depends on, and get a model that ignores the rest.",
    )
    commands = parser.add_subparsers(dest="command", required=True)

    run = commands.add_parser("run", help="run an experiment and save its result")
    run.add_argument("experiment", metavar="FILE|example:NAME")
    run.add_argument(
        "--out", type=Path, metavar="RESULT.h5", help="where to save it; by default, the runs folder"
    )
    run.add_argument("--seed", type=int, metavar="N", help="in place of the experiment's")
    run.add_argument("--score", choices=("evidence", "published"), help="in place of the experiment's")
    run.add_argument(
        "--every-class", action="store_true", default=None, help="score every class, as in the paper's tables"
    )
    run.add_argument(
        "--cross-check", action="store_true", default=None, help="search with the other score too"
    )

    run.add_argument(
        "--methods",
        nargs="+",
        metavar="NAME",
        help="with environments: erm, robust, adaptation, irm, vrex or icp",
    )
    run.add_argument(
        "--selection",
        choices=("invariance", "validation", "leave-one-out", "oracle"),
        help="how the methods' settings are chosen",
    )

    verdict = commands.add_parser("verdict", help="print a result's verdict, or that under another tolerance")
    verdict.add_argument("result", type=Path, metavar="RESULT.h5")

    for command in (run, verdict):
        command.add_argument("--json", action="store_true", help="print the outcome as one JSON object")
        command.add_argument("--tolerance", type=float, metavar="NATS", help="in place of the experiment's")

    predict = commands.add_parser("predict", help="print a result's predictions for new data, as CSV")
    predict.add_argument("result", type=Path, metavar="RESULT.h5")
    predict.add_argument("data", type=Path, metavar="DATA")
    predict.add_argument("--files", action="store_true", help="for images, add a last column of file names")

    for command in (run, predict):
        command.add_argument("--device", choices=DEVICE_CHOICES, default="auto")
        command.add_argument(
            "--allow-code", action="store_true", help="agree to run the code of python symmetries"
        )

    inspect = commands.add_parser("inspect", help="show what is read from data, or from an experiment's data")
    inspect.add_argument("data", metavar="DATA")
    inspect.add_argument("--json", action="store_true", help="print one JSON object")
    inspect.add_argument("--label", help="the column or array that holds the label")
    inspect.add_argument("--kind", choices=("table", "series", "images"), help="what the examples are")

    figure = commands.add_parser("figure", help="print the points of a figure of Arjovsky and others, as CSV")
    figure.add_argument("name", choices=FIGURES)
    figure.add_argument("--seed", type=int, default=0, metavar="N")

    commands.add_parser("examples", help="list the built-in examples")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # A Windows pipe would otherwise refuse many labels.
    try:
        status: int = import_module(f"asymmetry.engine.commands.{options.command}").main(options)
        sys.stdout.flush()
    except InputError as error:
        print(f"asymmetry: {error}", file=sys.stderr)
        return WRONG_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # As with `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status
