"""Experiments as TOML files. In memory every path is absolute; in a file it is relative to that file."""

import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import tomli_w
from pydantic import BaseModel, ValidationError

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.files import write_whole
from asymmetry.engine.core.text import decode
from asymmetry.engine.spec.experiment import FORMAT, EnvironmentSettings, Experiment
from asymmetry.engine.spec.mistakes import explain

LARGEST_FILE = 4 * 2**20
Model = TypeVar("Model", bound=BaseModel)

# A path in double quotes, in which TOML would read the \t of data\train.csv as a tab.
QUOTED_PATH = re.compile(
    r'((?:^|[{,])[ \t]*(?:data\.)?(?:path|test|file)[ \t]*=[ \t]*")([^"\r\n]*)"', re.MULTILINE
)


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    """Builds settings, a symmetry or an experiment, and explains any mistake in an InputError."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError(explain(error, model, values)) from None


def read_experiment(path: Path | str) -> Experiment:
    path = Path(path)
    try:
        with path.open("rb") as file:
            raw = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Name an experiment file.") from None
    try:
        if len(raw) > LARGEST_FILE or raw.startswith((b"\x89HDF", b"PK\x03\x04")):
            raise InputError("This is no experiment file. Name the .toml file that describes the data.")
        experiment = parse_experiment(QUOTED_PATH.sub(_with_forward_slashes, decode(raw)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    folder = path.absolute().parent
    named = experiment.model_copy(update={"name": experiment.name or path.stem})
    return _with_paths(named, lambda inner: _absolute(inner, folder))


def parse_experiment(text: str) -> Experiment:
    try:
        document = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not valid TOML: {error}. {_likeliest_fix(text)}") from None
    if "format" not in document:
        validated(Experiment, document)  # A misspelling of it is the better message.
        raise InputError(f'"format" is missing. Put format = {FORMAT} on the first line.')
    if isinstance(document["format"], int) and document["format"] > FORMAT:
        raise InputError(
            f"It has format {document['format']}, from a newer Asymmetry Lab. Update to open it."
        )
    return validated(Experiment, document)


def experiment_text(experiment: Experiment) -> str:
    """Defaults are written out, so that a later change to one cannot change what the file means."""
    complete = experiment.model_dump(exclude_none=True)
    reading = experiment.data.model_dump(exclude_defaults=True)
    document = {
        "format": FORMAT,
        **{key: complete[key] for key in ("name", "description") if complete[key]},
        "seed": experiment.seed,
        "data": {**reading, "validation": experiment.data.validation},
        **{key: complete[key] for key in ("search", "training") if complete[key]},
    }
    if experiment.data.environment or experiment.environments != EnvironmentSettings():
        document["environments"] = complete["environments"]
    tables = [f"[[symmetry]]\n{tomli_w.dumps(_plain(symmetry))}" for symmetry in complete["symmetry"]]
    return "\n".join([tomli_w.dumps(_plain(document)), *tables])


def write_experiment(experiment: Experiment, path: Path | str) -> None:
    path = Path(path).absolute()
    text = experiment_text(_with_paths(experiment, lambda inner: _relative(inner, path.parent)))
    write_whole(path, text)


def _likeliest_fix(text: str) -> str:
    if re.search(r"=\s*\[?[“”‘’]", text):
        return 'Use straight quotes ("), not curly ones.'
    if "\N{NO-BREAK SPACE}" in text:
        return "The file has non-breaking spaces, as text copied from a web page does. Retype them."
    return 'Write each line as key = "value".'


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    return value.as_posix() if isinstance(value, Path) else value


def _with_forward_slashes(match: re.Match[str]) -> str:
    escaped_properly = "\\" not in match[2].replace("\\\\", "")
    return match[1] + match[2].replace("\\\\" if escaped_properly else "\\", "/") + '"'


def _absolute(path: Path, folder: Path) -> Path:
    return Path(os.path.normpath(folder / os.path.expanduser(str(path).replace("\\", "/"))))  # noqa: PTH111


def _relative(path: Path, folder: Path) -> Path:
    try:
        return Path(os.path.relpath(path, folder))
    except ValueError:  # Another drive.
        return path


def _with_paths(experiment: Experiment, change: Callable[[Path], Path]) -> Experiment:
    def changed(settings: Model) -> Model:
        return settings.model_copy(
            update={key: change(value) for key, value in settings if isinstance(value, Path)}
        )

    return experiment.model_copy(
        update={"data": changed(experiment.data), "symmetry": tuple(map(changed, experiment.symmetry))}
    )
