"""The tables of the two papers, as the start page runs them, with our figures beside the published ones."""

import argparse
import time
from functools import partial

from accuracy import print_row
from ledger import Ledger
from tasks import Measures

from asymmetry.engine.api import Run
from asymmetry.engine.core.allocator import keep_freed_memory
from asymmetry.engine.report import published
from asymmetry.engine.report.scores import Scoreboard


def measured(table: published.Table, device: str) -> Measures:
    began = time.perf_counter()
    results = [Run(each.experiment, device=device, save=False).finish() for each in table.parts]
    sheets = published.side_by_side(table, list(map(Scoreboard.of, results)))
    return {
        "sheets": [(each.title, each.headers, each.rows) for each in sheets],
        "seconds": time.perf_counter() - began,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", default=list(published.TABLES), choices=published.TABLES)
    parser.add_argument("--device", default="auto")
    Ledger.add_options(parser)
    options = parser.parse_args()
    keep_freed_memory()  # As the command and the window do.
    ledger = Ledger.of(options)
    for name in options.tables:
        table = published.TABLES[name]
        if entry := ledger.entry(f"papers/{name}", partial(measured, table, options.device)):
            for title, headers, rows in entry["sheets"]:
                print(f"\n{table.title}: {title}\n")
                print_row(headers, heading=True)
                for row in rows:
                    print_row(row)
            print(f"\nIt took {entry['seconds']:.0f} s.")


if __name__ == "__main__":
    main()
