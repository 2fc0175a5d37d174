"""`asymmetry resume`"""

from argparse import Namespace

from asymmetry.engine.cli.run import carry_out
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.results.autosave import latest_save_for
from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.results.history import require_at_rest
from asymmetry.engine.runs.sources import located


def main(options: Namespace) -> int:
    latest = latest_save_for(options.result)
    result = read_result(latest)
    if not result.resumable:
        raise InputError(f"{options.result} is finished. To repeat it, export its .toml file, and run that.")
    require_at_rest(latest)
    if latest != options.result:
        options.out = options.out or options.result
    experiments = [located(each.experiment, options.data) for each in result.runs]
    return carry_out(options.result, experiments, options, result)
