"""`asymmetry export`"""

from argparse import Namespace

from asymmetry.engine.report.files import export
from asymmetry.engine.report.inputs import require_no_input
from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.results.threshold import with_threshold


def main(options: Namespace) -> int:
    require_no_input(options.file, [options.result])
    export(
        with_threshold(read_result(options.result), options.threshold),
        options.file,
        options.what,
        allow_code=options.allow_code,
        examples=not options.no_examples,
        names=options.names,
    )
    return 0
