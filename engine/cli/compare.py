"""`asymmetry compare`"""

import json
from argparse import Namespace

from asymmetry.engine.report import plots, sheets
from asymmetry.engine.report.files import write_either
from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.results.spread import differences, study_json


def main(options: Namespace) -> int:
    runs = [run for path in options.results for run in read_result(path).runs]
    if options.out:
        write_either(sheets.seeds(runs), plots.compared(runs), options.out, [run.experiment for run in runs])
    if options.json:
        print(json.dumps({"differences": differences(runs), "study": study_json(runs)}))
    else:
        print(sheets.each_run(runs).aligned(), sheets.seeds(runs).aligned(), sep="\n", end="")
    return 0
