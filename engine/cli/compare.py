"""`asymmetry compare`"""

import json
from argparse import Namespace

from asymmetry.engine.audit.findings import Audit
from asymmetry.engine.report import audit, plots, sheets
from asymmetry.engine.report.files import write_either
from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.results.result import Result
from asymmetry.engine.results.spread import differences, study_json
from asymmetry.engine.results.summary import as_json


def main(options: Namespace) -> int:
    runs = [run for path in options.results for run in read_result(path).runs]
    if len(audits := [each.audit for each in runs if each.audit]) == len(runs):
        return _compare_audits(runs, audits, options)
    if options.out:
        write_either(sheets.seeds(runs), plots.compared(runs), options.out, [run.experiment for run in runs])
    if options.json:
        print(json.dumps({"differences": differences(runs), "study": study_json(runs)}))
    else:
        print(sheets.each_run(runs).aligned(), sheets.seeds(runs).aligned(), sep="\n", end="")
    return 0


def _compare_audits(runs: list[Result], audits: list[Audit], options: Namespace) -> int:
    sheet = audit.side_by_side(audits)
    if options.out:
        write_either(sheet, audit.curves(audits), options.out, [run.experiment for run in runs])
    if options.json:
        print(
            json.dumps(
                {
                    "differences": differences(runs),
                    "study": study_json(runs),
                    "audits": list(map(as_json, runs)),
                }
            )
        )
    else:
        print(sheet.title, sheet.aligned(), *filter(None, [audit.caution_on(runs)]), sep="\n")
    return 0
