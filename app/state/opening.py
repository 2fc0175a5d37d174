"""Tells what the user opened: an example, an experiment, a result or data."""

from dataclasses import dataclass
from pathlib import Path

from asymmetry.app.state.document import Document
from asymmetry.app.state.record import RunRecord
from asymmetry.engine.frontend.audits import is_model
from asymmetry.engine.frontend.data import DataSpec, format_of
from asymmetry.engine.frontend.experiments import EXAMPLE_PREFIX, Experiment, load_experiment
from asymmetry.engine.frontend.results import is_cut_short, is_in_history, is_result, read_result
from asymmetry.engine.frontend.system import InputError


@dataclass(frozen=True)
class Opened:
    document: Document
    record: RunRecord | None = None
    is_foreign: bool = False
    """A result from outside the history, which may be a stranger's."""


def is_data(path: Path) -> bool:
    return not (path.suffix.lower() == ".toml" or is_model(path) or _is_result(path))


def _is_result(path: Path) -> bool:
    return path.is_file() and (is_result(path) or is_cut_short(path))


def open_source(source: str) -> Opened:
    """Runs no code, and reads no data yet."""
    if source.startswith(EXAMPLE_PREFIX):
        return Opened(Document(load_experiment(source)))
    path = Path(source).expanduser().absolute()
    if path.suffix.lower() == ".toml":
        return Opened(Document(load_experiment(path), path))
    if is_model(path):
        raise InputError(
            f"{path.name} is a model. To audit it, open its data or experiment, and then the model."
        )
    if _is_result(path):
        result = read_result(path)
        return Opened(Document(result.experiment), RunRecord.replaying(result), not is_in_history(path))
    format_of(path)  # Refuses what is no data before it replaces the open experiment.
    return Opened(
        Document(Experiment(name=path.name if path.is_dir() else path.stem, data=DataSpec(path=path)))
    )
