"""An ONNX model. It is a graph of standard operators, and so needs no consent."""

from pathlib import Path
from typing import Any

import onnxruntime
import torch
from numpy.typing import NDArray

from asymmetry.engine.audit.foreign.model import DESCRIPTION, ForeignModel, declared_by_export, words_of
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.phrases import some_quoted
from asymmetry.engine.data.schema import Schema

FATAL_ONLY = 4
TYPES = {
    "tensor(float)": torch.float32,
    "tensor(double)": torch.float64,
    "tensor(float16)": torch.float16,
    "tensor(uint8)": torch.uint8,
    "tensor(int64)": torch.int64,
}


def session_of(model: Path | bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = FATAL_ONLY
    options.intra_op_num_threads = torch.get_num_threads()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def read_onnx(path: Path, schema: Schema) -> ForeignModel:
    session = session_of(path)
    declared = declared_by_export(session.get_modelmeta().custom_metadata_map.get(DESCRIPTION))
    inputs, output = {each.name: each for each in session.get_inputs()}, scores_of(session)
    if declared and "categories" in inputs:
        return ForeignModel(
            path.name,
            lambda x: session.run([output], exported_inputs(x.numpy(), schema))[0],
            declared=declared,
            file=path,
        )
    if len(inputs) != 1 or (only := next(iter(inputs.values()))).type not in TYPES:
        taken = some_quoted(f"{name}: {each.type}" for name, each in inputs.items()) or "nothing"
        raise InputError(
            f"{path} takes {taken}. Export it with one input of numbers, or audit it from Python."
        )

    def call(x: torch.Tensor) -> Any:
        (scores,) = session.run([output], {only.name: x.contiguous().numpy()})
        # scikit-learn's converter gives a dict of probabilities for each example.
        return [[row[key] for key in sorted(row)] for row in scores] if isinstance(scores, list) else scores

    batch, *shape = [each if isinstance(each, int) and each > 0 else None for each in only.shape] or [None]
    return ForeignModel(path.name, call, tuple(shape) or None, batch, TYPES[only.type], declared, path)


def scores_of(session: Any) -> str:
    """The name of its first output of real numbers. Before that may come a label."""
    outputs = session.get_outputs()
    return str(
        next((each for each in outputs if "float" in each.type or "double" in each.type), outputs[0]).name
    )


def places_of(schema: Schema, of_type: str) -> list[int]:
    return [at for at, column in enumerate(schema.columns) if column.type == of_type]


def exported_inputs(x: NDArray[Any], schema: Schema) -> dict[str, NDArray[Any]]:
    """As our own exports take them, with a table's categories as text."""
    numbers, categories = places_of(schema, "number"), places_of(schema, "category")
    if not categories:
        return {"x": x}
    return {"categories": words_of(x[:, categories], schema, "")} | (
        {"numbers": x[:, numbers]} if numbers else {}
    )
