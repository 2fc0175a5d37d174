"""`asymmetry export`"""

from argparse import Namespace

from asymmetry.engine.report.files import export
from asymmetry.engine.results.hdf5 import read_result


def main(options: Namespace) -> int:
    export(read_result(options.result), options.file, options.what, allow_code=options.allow_code)
    return 0
