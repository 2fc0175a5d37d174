"""The model as ONNX. Unlike a torch program, it can take a table's categories as text."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, compose, helper, numpy_helper, version_converter
from onnxscript import opset20

from asymmetry.engine.audit.foreign.onnx_file import exported_inputs, places_of, scores_of, session_of
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.report.program import (
    deployed,
    explained,
    metadata,
    require_agreement,
    traced,
)
from asymmetry.engine.results.result import Result

OPSET, ML_OPSET = 20, 2


def onnx_model(result: Result, allow_code: bool = False, *, for_script: bool = False) -> bytes:
    """The script codes the categories itself, as it also knows their other spellings."""
    model = deployed(result, allow_code, for_script=for_script)
    schema, program = model.schema, traced(model)
    with explained("ONNX"):
        proto = converted(program, "amounts" if schema.amount else "probabilities")
        if places_of(schema, "category") and not for_script:
            _take_categories_as_text(proto, schema)
        session = session_of(content := described(proto, metadata(schema, result.experiment.data)))
        require_agreement(
            model, lambda x: session.run(None, {"x": x} if for_script else exported_inputs(x, schema))[0]
        )
    return content


def converted(program: torch.export.ExportedProgram, output: str, opset: int = OPSET) -> onnx.ModelProto:
    model = torch.onnx.export(
        program,
        input_names=["x"],
        output_names=[output],
        opset_version=opset,
        dynamo=True,
        custom_translation_table={torch.ops.aten.sort.stable: _stable_sort},
        optimize=False,  # It takes a third of the time, and the runtime does as much when it loads.
        verbose=False,
    )
    assert model is not None
    proto = model.model_proto
    for node in proto.graph.node:  # It names the files of the computer that made it.
        del node.metadata_props[:]
    return proto


def described(proto: onnx.ModelProto, entries: dict[str, str]) -> bytes:
    helper.set_model_props(proto, entries)
    return bytes(proto.SerializeToString())


def around(
    file: Path, before: torch.export.ExportedProgram, after: torch.export.ExportedProgram
) -> onnx.ModelProto:
    """One graph, which runs the ONNX model in `file` between two programs."""
    inner, session = onnx.load(file), session_of(file)
    (own,) = {each.version for each in inner.opset_import if each.domain in ("", "ai.onnx")} or {OPSET}
    inner = version_converter.convert_version(inner, OPSET) if own < OPSET else inner
    inner = compose.add_prefix(inner, "model/")
    first = converted(before, "views", max(own, OPSET))
    last = compose.add_prefix(converted(after, "probabilities", max(own, OPSET)), "after/")
    for each in (first, inner, last):
        each.ir_version = max(first.ir_version, inner.ir_version)
        del each.metadata_props[:], each.graph.value_info[:]
    scores = f"model/{scores_of(session)}"
    merged = compose.merge_models(
        first, inner, [("views", f"model/{session.get_inputs()[0].name}")], outputs=[scores]
    )
    merged = compose.merge_models(merged, last, [(scores, "after/x")])
    merged.graph.node.append(helper.make_node("Identity", ["after/probabilities"], ["probabilities"]))
    merged.graph.output[0].name = "probabilities"
    merged.graph.output[0].type.tensor_type.shape.dim[0].CopyFrom(
        merged.graph.input[0].type.tensor_type.shape.dim[0]
    )
    return merged


def _stable_sort(x: Any, stable: bool | None = None, dim: int = -1, descending: bool = False) -> Any:
    """The exporter lacks it, though ONNX's TopK keeps ties in their order."""
    size = opset20.Gather(opset20.Shape(x), opset20.Constant(value_ints=[dim]))
    return opset20.TopK(x, size, axis=dim, largest=int(descending))


def _take_categories_as_text(proto: onnx.ModelProto, schema: Schema) -> None:
    graph, numbers, categories = proto.graph, places_of(schema, "number"), places_of(schema, "category")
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
