"""Runs a .pt2 model."""

import io
import json
import warnings
from collections.abc import Callable
from typing import Any

import torch
from numpy.typing import NDArray

from asymmetry.assets.script.common import About


def load_model(content: bytes) -> tuple[Callable[[NDArray[Any]], list[NDArray[Any]]], About]:
    entries = {"asymmetry.json": ""}
    with warnings.catch_warnings(action="ignore"):
        program = torch.export.load(io.BytesIO(content), extra_files=entries).module()

    def outputs_for(x: NDArray[Any]) -> list[NDArray[Any]]:
        outputs = program(torch.as_tensor(x))
        return [each.detach().numpy() for each in (outputs if isinstance(outputs, tuple) else [outputs])]

    return outputs_for, json.loads(entries["asymmetry.json"])
