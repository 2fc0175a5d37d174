"""A torch program. Its loader turns parts of the file into Python and runs them, so it needs consent."""

import io
import json
import logging
import re
import warnings
import zipfile
from pathlib import Path

import torch
from torch.export.passes import move_to_device_pass

from asymmetry.engine.audit.foreign.model import DESCRIPTION, ForeignModel, declared_by_export, of_module
from asymmetry.engine.core.errors import ConsentRequired, InputError

PLAIN_MEMBER = re.compile(
    r"[^/]+/(archive_format|archive_version|byteorder|\.data/\w+|models/model\.json|extra/.+"
    r"|data/weights/(weight_\d+|model_weights_config\.json)|data/constants/(tensor_\d+|model_constants_config\.json))"
)
SAMPLE_INPUTS = re.compile(r"[^/]+/data/sample_inputs/model\.pt")
ON_A_GPU = re.compile(rb'\{"type": ?"(?:cuda|mps|xpu)", ?"index": ?(?:\d+|null)\}')


def read_program(path: Path, allow_code: bool, device: str) -> ForeignModel:
    if not allow_code:
        raise ConsentRequired(
            f"{path} is a torch program, which can run any code as it is loaded. If you trust it, pass "
            "--allow-code. An ONNX file needs no consent."
        )
    entries = {DESCRIPTION: ""}
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.export.load(_without_pickles(path), extra_files=entries)
            module = move_to_device_pass(program, device).module()
    finally:
        logging.disable(logging.NOTSET)
    if training := _training_step(program):
        raise InputError(
            f"{path} was exported in training mode ({training}), so its answers are random or depend on the "
            "batch. Call model.eval(), and export it again."
        )
    inputs = [
        node.meta["val"] for node in program.graph.nodes if node.name in program.graph_signature.user_inputs
    ]
    if len(inputs) != 1:
        raise InputError(f"{path} takes {len(inputs)} inputs. Export it with one, or audit it from Python.")
    batch, *shape = (each if isinstance(each, int) else None for each in inputs[0].shape)
    declared = declared_by_export(entries[DESCRIPTION])
    return of_module(
        module,
        path.name,
        shape=tuple(shape),
        batch=batch,
        dtype=inputs[0].dtype,
        declared=declared,
        file=path,
        device=device,
    )


def _training_step(program: torch.export.ExportedProgram) -> str:
    """The name of an operation that drops out, or that updates running statistics, if there is one."""
    for node in program.graph.nodes:
        if isinstance(node.target, torch._ops.OpOverload):
            given = dict(zip((each.name for each in node.target._schema.arguments), node.args, strict=False))
            given |= node.kwargs
            drops = given.get("dropout_p") or (
                given.get("train") and (given.get("p") or given.get("dropout"))
            )
            if drops or (given.get("training") and given.get("running_mean") is not None):
                return str(node.target.__name__).partition(".")[0]
    return ""


def _without_pickles(path: Path) -> io.BytesIO:
    """A copy with only the graph and raw tensors. Every ordinary file has one pickle, of example inputs."""
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            if SAMPLE_INPUTS.fullmatch(name):
                target.writestr(name, b"")
                continue
            content = source.read(name) if PLAIN_MEMBER.fullmatch(name) else None
            if content is None or (
                name.endswith("_config.json") and "/data/" in name and _names_a_pickle(content)
            ):
                raise InputError(
                    f"{path} holds pickled objects or compiled code ({name.rpartition('/')[2]}), which are "
                    "never loaded. Export it again with torch.export.save of this torch, or as ONNX."
                )
            if name.endswith(".json") and "/extra/" not in name:  # The loader would ask for that very card.
                content = ON_A_GPU.sub(b'{"type": "cpu", "index": null}', content)
            target.writestr(name, content)
    copy.seek(0)
    return copy


def _names_a_pickle(config: bytes) -> bool:
    return any(
        each["use_pickle"] is not False or not re.fullmatch(r"(weight|tensor)_\d+", each["path_name"])
        for each in json.loads(config)["config"].values()
    )
