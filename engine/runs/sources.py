"""What an experiment reads: its data, from files or a generator, and its Python files."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.text import decode
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.fingerprint import fingerprint
from asymmetry.engine.data.load import load_dataset
from asymmetry.engine.data.outline import Outline
from asymmetry.engine.data.spec import IN_MEMORY
from asymmetry.engine.examples.generators import generate
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.experiment import Experiment


def dataset_of(
    experiment: Experiment,
    *,
    progress: Callable[[float, str], None] | None = None,
    cancel: CancelToken | None = None,
    show: Callable[[Outline], None] | None = None,
) -> Dataset:
    if experiment.data.generator is not None:
        return generate(
            experiment.data, experiment.seed, progress or (lambda *_: None), cancel or CancelToken()
        )
    if experiment.data.path == IN_MEMORY:
        raise InputError(
            "This run was given its data in Python, not in a file. Save the data, and name that file."
        )
    return load_dataset(
        experiment.data,
        kinds=experiment.data_kinds(),
        for_network=experiment.reads_for_network,
        progress=progress,
        cancel=cancel,
        show=show,
    )


def located(experiment: Experiment, path: Path | None) -> Experiment:
    """With its data in a new place. A test set that has moved along with it is found too."""
    if path is None:
        return experiment
    if (old := experiment.data.path) is None:
        raise InputError("This experiment generates its data, so there is none to name.")
    test, path = experiment.data.test, path.absolute()
    if test and not test.exists():
        with suppress(ValueError):  # Another drive.
            moved = Path(os.path.normpath(path.parent / os.path.relpath(test, old.parent)))
            test = moved if moved.exists() else test
    return experiment.model_copy(
        update={"data": experiment.data.model_copy(update={"path": path, "test": test})}
    )


def split_as(result: Result, dataset: Dataset) -> Dataset:
    """A run that held out dated rows singly goes on doing so."""
    return dataset.split_as(result.started.data) if result.started else dataset


def is_same_data(result: Result, dataset: Dataset) -> bool:
    return result.started is None or result.started.fingerprint == fingerprint(dataset.train)


def require_same_data(result: Result, dataset: Dataset) -> None:
    if not is_same_data(result, dataset):
        where = result.experiment.data.path or "The data"
        raise InputError(
            f"{where} has changed since this run began. Name the data as it was, or run it afresh."
        )


def read_code(file: Path) -> str:
    """Reading runs nothing. Hand this to a Context only once the user has agreed to run the file."""
    try:
        return decode(file.read_bytes())
    except OSError as error:
        raise InputError(f'{file} cannot be read ({error.strerror}). Correct "file".') from None
