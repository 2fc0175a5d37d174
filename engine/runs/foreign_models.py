"""Opens whatever the user names as their model."""

import os
from pathlib import Path
from typing import Any

from asymmetry.engine.audit.foreign import hugging_face
from asymmetry.engine.audit.foreign.model import ForeignModel, of_module, of_object
from asymmetry.engine.audit.foreign.program_file import read_program
from asymmetry.engine.audit.foreign.sources import ONNX, PROGRAM, is_model, is_repository, refusal_of_pickle
from asymmetry.engine.core.cancel import Cancelled, CancelToken
from asymmetry.engine.core.device import choose_device
from asymmetry.engine.core.errors import InputError, require_extra, suggestion
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.examples.catalogue import EXAMPLE_MODEL, PREFIX
from asymmetry.engine.examples.signs_model import usual_network


def open_model(
    source: Any, schema: Schema, device: str, allow_code: bool, cancel: CancelToken
) -> ForeignModel:
    if not isinstance(source, str | os.PathLike):
        return of_object(source, schema)
    name, path = str(source), Path(source).expanduser()
    if name.startswith(PREFIX):
        if name != EXAMPLE_MODEL:
            raise InputError(f'There is no model "{name}". {suggestion(name, [EXAMPLE_MODEL])}')
        return of_module(usual_network(cancel).to(choose_device(device)), name)
    if is_repository(name):
        path = hugging_face.downloaded(name, cancel)
    elif not path.exists():
        raise InputError(f"There is no model at {path}. Check the path.")
    elif refusal := refusal_of_pickle(path):
        raise InputError(refusal)
    try:
        return _read(path, name if is_repository(name) else path.resolve().name, schema, device, allow_code)
    except (InputError, Cancelled):
        raise
    except Exception as error:  # Each loader has errors of its own.
        reason = str(error).strip().partition("\n")[0][:300]
        raise InputError(
            f"{path} is damaged, or cannot be loaded here ({reason}). Export the model again."
        ) from error


def _read(path: Path, name: str, schema: Schema, device: str, allow_code: bool) -> ForeignModel:
    if path.is_dir() and is_model(path):
        return hugging_face.read_classifier(path, name, schema, choose_device(device))
    if path.suffix.lower() == PROGRAM:
        return read_program(path, allow_code, choose_device(device))
    if path.suffix.lower() == ONNX:
        require_extra("export", "ONNX", "onnxruntime")
        from asymmetry.engine.audit.foreign.onnx_file import read_onnx

        return read_onnx(path, schema)
    raise InputError(
        f"{path} is no model that can be audited. Name an {ONNX} or {PROGRAM} file, or the folder or name "
        "of a Hugging Face image classifier. The model comes before the experiment."
    )
