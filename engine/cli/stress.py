"""`asymmetry stress`"""

from argparse import Namespace

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.report.files import PICTURES, TABLES, export, require_ending, write_either
from asymmetry.engine.report.inputs import require_no_input
from asymmetry.engine.report.stress import stress_figure, stress_sheet
from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.runs.sources import dataset_of, located
from asymmetry.engine.runs.stress_test import NO_TRANSFORMATION, StressTest
from asymmetry.engine.spec.experiment_file import paths_in


def main(options: Namespace) -> int:
    form = options.out and require_ending(options.out, (".html", *TABLES, *PICTURES))
    result = read_result(options.result)
    experiment = located(result.experiment, options.data)
    if options.out:
        require_no_input(options.out, paths_in(experiment))
    stress = StressTest(result, device=options.device, allow_code=options.allow_code)
    if not stress.magnitudes:
        raise InputError(f"{options.result}: {NO_TRANSFORMATION}")
    examples = stress.held_out(dataset_of(experiment))
    curves = [stress.curve(examples, name) for name in options.symmetries or stress.magnitudes]
    if form == ".html":
        export(result, options.out, more=[stress_figure(curves)])
    elif form:
        write_either(stress_sheet(curves), stress_figure(curves), options.out, [result.experiment])
    else:
        print(stress_sheet(curves).csv(), end="")
    return 0
