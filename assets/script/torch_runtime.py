"""Runs a .pt2 model."""

import io
import json
import warnings
from collections.abc import Callable
from typing import Any

import torch
from numpy.typing import NDArray

from asymmetry.assets.script.common import About


def load_model(content: bytes) -> tuple[Callable[[NDArray[Any]], NDArray[Any]], About]:
    entries = {"asymmetry.json": ""}
    with warnings.catch_warnings(action="ignore"):
        program = torch.export.load(io.BytesIO(content), extra_files=entries).module()
    return lambda x: program(torch.as_tensor(x)).detach().numpy(), json.loads(entries["asymmetry.json"])
