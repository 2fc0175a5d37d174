"""The result file. docs/results.md describes its layout."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.errors import InputError
from asymmetry.engine.events import (
    ClassScored,
    Compared,
    CrossChecked,
    Event,
    Finished,
    FitStarted,
    Judged,
    Moved,
    Point,
    Started,
    SubsetTested,
)
from asymmetry.engine.experiment_file import experiment_text, parse_experiment
from asymmetry.engine.files import replacing
from asymmetry.engine.models.spec import ModelSpec
from asymmetry.engine.results.result import Result
from asymmetry.engine.results.summary import verdict
from asymmetry.engine.results.tables import read_table, write_table, write_text

FORMAT = "asymmetry-lab result"
FORMAT_VERSION = 3
TABLES: dict[str, type[Event]] = {
    "fits": FitStarted,
    "curves": Point,
    "classes": ClassScored,
    "path": Moved,
    "evidence": Judged,
    "cross_check": CrossChecked,
    "methods": Compared,
    "subsets": SubsetTested,
}


def write_result(result: Result, path: Path | str) -> None:
    """Atomic: whatever happens, `path` is either what it was or the whole result."""
    with replacing(Path(path)) as temporary, temporary.open("r+b") as stream, h5py.File(stream, "w") as file:
        file.attrs.update(
            format=FORMAT, format_version=FORMAT_VERSION, created=result.created, status=result.status
        )
        write_text(file, "verdict", verdict(result))
        write_text(file, "experiment", experiment_text(result.experiment))
        file.create_group("versions").attrs.update(result.versions)
        if result.started:
            write_text(file, "data", result.started.model_dump_json(indent=1))
            file["data"].attrs["fingerprint"] = result.started.fingerprint
        for name, kind in TABLES.items():
            write_table(file.create_group(name), kind, result.events)
        file["classes/score"] = np.array([each.score for each in result.all(ClassScored)], dtype=np.float64)
        if result.finished:
            write_text(file, "outcome", result.finished.model_dump_json(indent=1))
        for position, name in enumerate(result.experiment.names):  # A name may hold a slash.
            if name in result.exhibits:
                file[f"exhibits/{position}"] = result.exhibits[name]
        write_text(file, "code/file", list(result.code))
        write_text(file, "code/source", list(result.code.values()))
        if result.model:
            write_text(file, "model/spec", result.model.model_dump_json())
            for name, array in result.weights.items():
                file[f"model/weights/{name}"] = array


def is_result(path: Path | str) -> bool:
    """Tells a result from HDF5 data."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            return str(file.attrs.get("format")) == FORMAT
    except (OSError, RuntimeError, TypeError, ValueError):
        return False


def read_result(path: Path | str) -> Result:
    """Runs no code and reads no other file."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no result file at {path}. Check the path.")
    if not is_result(path):
        raise InputError(
            f"{path} is not a result of Asymmetry Lab, or is damaged. Name the .h5 file of a run."
        )
    try:
        with h5py.File(path, "r", locking=False) as file:
            if (version := int(file.attrs["format_version"])) > FORMAT_VERSION:
                raise InputError(f"It has format {version}, from a newer Asymmetry Lab. Update to open it.")
            result = _read(file, _arrays(file, path.stat().st_size))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{path} is damaged ({reason}). Use another copy, or run it again.") from error
    result.path = path
    return result


def _arrays(group: h5py.Group, largest: int, depth: int = 4) -> dict[str, NDArray[Any]]:
    """Every dataset by its path. Results are not compressed, so none can be larger than the file."""
    arrays = {}
    for name in group:
        if depth == 0 or not isinstance(group.get(name, getlink=True), h5py.HardLink):
            raise ValueError(f"{name} is a link")
        item = group[name]
        if isinstance(item, h5py.Group):
            arrays.update(_arrays(item, largest, depth - 1))
        elif (
            not isinstance(item, h5py.Dataset)
            or item.external
            or item.is_virtual
            or item.chunks
            or item.nbytes > largest
        ):
            raise ValueError(f"{name} is not stored plainly within the file")
        else:
            is_text = h5py.check_string_dtype(item.dtype) is not None
            arrays[item.name[1:]] = np.asarray(item.asstr()[()] if is_text else item[()])
    return arrays


def _read(file: h5py.File, arrays: dict[str, NDArray[Any]]) -> Result:
    def column(table: str, name: str) -> NDArray[Any] | None:
        return arrays.get(f"{table}/{name}")

    by_place: dict[int, Event] = {}
    for name, kind in TABLES.items():
        by_place |= read_table(partial(column, name), kind)
    events = [by_place[place] for place in sorted(by_place)]
    if "data" in arrays:
        events.insert(0, Started.model_validate_json(arrays["data"].item()))
    if "outcome" in arrays:
        events.append(Finished.model_validate_json(arrays["outcome"].item()))
    prefix, experiment = "model/weights/", parse_experiment(str(arrays["experiment"].item()))
    return Result(
        experiment=experiment,
        created=str(file.attrs["created"]),
        versions={name: str(version) for name, version in file["versions"].attrs.items()},
        events=events,
        model=ModelSpec.model_validate_json(arrays["model/spec"].item()) if "model/spec" in arrays else None,
        weights={
            name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)
        },
        exhibits={
            name: arrays[place]
            for at, name in enumerate(experiment.names)
            if (place := f"exhibits/{at}") in arrays
        },
        code=dict(zip(arrays["code/file"].tolist(), arrays["code/source"].tolist(), strict=True)),
    )
