"""`asymmetry verdict`"""

import json
from argparse import Namespace

from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.results.summary import as_json, details, verdict
from asymmetry.engine.results.threshold import with_threshold
from asymmetry.engine.results.tolerance import with_tolerance


def main(options: Namespace) -> int:
    result = with_threshold(read_result(options.result), options.threshold)
    if options.tolerance is not None:
        result = with_tolerance(result, options.tolerance)
    print(json.dumps(as_json(result)) if options.json else "\n".join([verdict(result), *details(result)]))
    return 0
