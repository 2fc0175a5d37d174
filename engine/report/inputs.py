"""Keeps a command or a dialog from replacing what a run reads."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.text import decode
from asymmetry.engine.data.formats import format_named
from asymmetry.engine.results.hdf5 import is_result
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.experiment_file import experiment_text, parse_experiment, paths_in, read_experiment


def require_no_input(path: Path, inputs: Iterable[Path]) -> None:
    """Of a folder of data, only what a reader takes is an input: a report or a result may lie there too."""
    with suppress(OSError):  # Writing then fails, with a message.
        if not path.is_file():
            return
        is_data = format_named(path.name) and not is_result(path)
        places = [path, *((*path.absolute().parents, *path.resolve().parents) if is_data else ())]
        if any(_same(place, each) for each in inputs for place in places):
            raise _refusal(path)


def require_no_input_of(result: Result, path: Path) -> None:
    require_no_input(path, (each for run in result.runs for each in paths_in(run.experiment)))
    with suppress(OSError):  # A symmetry's code is known by its text too, wherever it has moved.
        if path.suffix.lower() == ".py" and result.code:
            lines = decode(path.read_bytes()).splitlines()
            if any(lines == code.splitlines() for code in result.code.values()):
                raise _refusal(path)
    if path.suffix.lower() == ".toml" and _is_own_experiment(result, path):
        raise _refusal(path)


def _is_own_experiment(result: Result, path: Path) -> bool:
    """A result keeps no path to its experiment's file. One that we wrote has no comments to lose."""
    with suppress(InputError, OSError):
        found, text = read_experiment(path), decode(path.read_bytes())
        is_same = (found.name, found.data.path) == (result.experiment.name, result.experiment.data.path)
        return is_same and text != experiment_text(parse_experiment(text))
    return False


def _same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False


def _refusal(path: Path) -> InputError:
    return InputError(f"{path} is an input, so it will not be replaced. Choose another name.")
