"""`asymmetry figure`"""

import csv
import sys
from argparse import Namespace

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.report.figure import Request
from asymmetry.engine.report.files import PICTURES, require_ending, write_figure
from asymmetry.engine.report.irm_figures.catalogue import compute


def main(options: Namespace) -> int:
    if options.seed < 0:
        raise InputError(f"--seed is {options.seed}, but should be 0 or more.")
    if options.out:
        require_ending(options.out, PICTURES)
    figure = compute(options.name, Request(options.seed, lambda _: None, CancelToken()))
    if options.out:
        write_figure(figure, options.out)
        return 0
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["panel", "series", "style", "x", "y"])
    for panel in figure.panels:
        for series in panel.series:
            for x, y in zip(series.x, series.y, strict=True):
                place = panel.categories[int(x)] if panel.categories else f"{x:.6g}"
                table.writerow([panel.title, series.name, series.style, place, f"{y:.6g}"])
    print(figure.caption, file=sys.stderr)
    return 0
