"""Runs an .onnx model."""

import json
from collections.abc import Callable
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from asymmetry.assets.script.common import About


def load_model(content: bytes) -> tuple[Callable[[NDArray[Any]], list[NDArray[Any]]], About]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3  # Errors only.
    session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    about = json.loads(session.get_modelmeta().custom_metadata_map["asymmetry.json"])
    return lambda x: session.run(None, {"x": x}), about
