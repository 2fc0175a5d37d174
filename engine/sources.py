"""What an experiment reads: its data, from files or a generator, and its Python files."""

from collections.abc import Callable
from pathlib import Path

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.load import load_dataset
from asymmetry.engine.data.text import decode
from asymmetry.engine.errors import InputError
from asymmetry.engine.examples.generators import generate
from asymmetry.engine.experiment import Experiment


def dataset_of(
    experiment: Experiment,
    *,
    progress: Callable[[float, str], None] | None = None,
    cancel: CancelToken | None = None,
) -> Dataset:
    if experiment.data.generator is not None:
        return generate(
            experiment.data, experiment.seed, progress or (lambda *_: None), cancel or CancelToken()
        )
    return load_dataset(experiment.data, kinds=experiment.data_kinds(), progress=progress, cancel=cancel)


def read_code(file: Path) -> str:
    """Reading runs nothing. Hand this to a Context only once the user has agreed to run the file."""
    try:
        return decode(file.read_bytes())[0]
    except OSError as error:
        raise InputError(f'{file} cannot be read ({error.strerror}). Correct "file".') from None
