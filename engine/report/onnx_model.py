"""The model as ONNX. Unlike a torch program, it can take a table's categories as text."""

import math
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxscript import opset20

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.report.program import (
    deployed,
    explained,
    metadata,
    require_agreement,
    traced,
)
from asymmetry.engine.results.result import Result

OPSET, ML_OPSET, ERRORS_ONLY = 20, 2, 3


def onnx_model(result: Result, allow_code: bool = False, *, for_script: bool = False) -> bytes:
    """The script codes the categories itself, as it also knows their other spellings."""
    model = deployed(result, allow_code, in_double=for_script)
    schema, program = model.schema, traced(model)
    with explained("ONNX"):
        output = "amounts" if schema.amount else "probabilities"
        converted = torch.onnx.export(
            program,
            input_names=["x"],
            output_names=[output],
            opset_version=OPSET,
            dynamo=True,
            custom_translation_table={torch.ops.aten.sort.stable: _stable_sort},
            verbose=False,
        )
        assert converted is not None
        proto = converted.model_proto
        for node in proto.graph.node:  # It names the files of the computer that made it.
            del node.metadata_props[:]
        if _places(schema, "category") and not for_script:
            _take_categories_as_text(proto, schema)
        helper.set_model_props(proto, metadata(schema, result.experiment.data))
        content: bytes = proto.SerializeToString()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = ERRORS_ONLY
        session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        require_agreement(
            model, lambda x: session.run(None, {"x": x} if for_script else _inputs(x, schema))[0]
        )
    return content


def _stable_sort(x: Any, stable: bool | None = None, dim: int = -1, descending: bool = False) -> Any:
    """The exporter lacks it, though ONNX's TopK keeps ties in their order."""
    size = opset20.Gather(opset20.Shape(x), opset20.Constant(value_ints=[dim]))
    return opset20.TopK(x, size, axis=dim, largest=int(descending))


def _places(schema: Schema, of_type: str) -> list[int]:
    return [at for at, column in enumerate(schema.columns) if column.type == of_type]


def _inputs(x: NDArray[Any], schema: Schema) -> dict[str, NDArray[Any]]:
    numbers, categories = _places(schema, "number"), _places(schema, "category")
    if not categories:
        return {"x": x}
    words = np.array([*schema.vocabulary, ""], dtype=object)[
        np.nan_to_num(x[:, categories], nan=-1).astype(int)
    ]
    return {"categories": words} | ({"numbers": x[:, numbers]} if numbers else {})


def _take_categories_as_text(proto: onnx.ModelProto, schema: Schema) -> None:
    graph, numbers, categories = proto.graph, _places(schema, "number"), _places(schema, "category")
    examples = graph.input.pop().type.tensor_type.shape.dim[0].dim_param
    if numbers:
        graph.input.append(
            helper.make_tensor_value_info("numbers", TensorProto.FLOAT, [examples, len(numbers)])
        )
    graph.input.append(
        helper.make_tensor_value_info("categories", TensorProto.STRING, [examples, len(categories)])
    )
    graph.initializer.append(numpy_helper.from_array(np.argsort([*numbers, *categories]), "column_order"))
    codes = {
        "keys_strings": schema.vocabulary,
        "values_floats": list(map(float, range(len(schema.vocabulary)))),
    }
    nodes = [
        helper.make_node(
            "LabelEncoder", ["categories"], ["codes"], domain="ai.onnx.ml", default_float=math.nan, **codes
        ),
        helper.make_node("Concat", [*["numbers"] * bool(numbers), "codes"], ["cells"], axis=1),
        helper.make_node("Gather", ["cells", "column_order"], ["x"], axis=1),
    ]
    for node in reversed(nodes):
        graph.node.insert(0, node)
    proto.opset_import.append(helper.make_opsetid("ai.onnx.ml", ML_OPSET))
