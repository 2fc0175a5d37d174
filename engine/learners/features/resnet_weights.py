"""Fetches the weights of one of timm's ResNets. They come as safetensors, so nothing is unpickled."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.errors import InputError, require_extra
from asymmetry.engine.core.files import home
from asymmetry.engine.data.schema import Schema

NAME = re.compile(r"resnet(18|34|50|101|152)\.[a-z0-9_]+")
FILE = "model.safetensors"
LAYER = re.compile(r"(conv1|bn1|fc|layer[1-4]\.\d+\.(conv[123]|bn[123]|downsample\.[01]))\.\w+")
NORM_EPSILON = 1e-5
Weights = dict[str, NDArray[Any]]


def pretrained_weights(name: str, schema: Schema) -> Weights:
    where = f'[training]: pretrained = "{name}"'
    if not schema.modality.has_pixels or schema.shape[0] not in (1, 3):
        raise InputError(f"{where} needs grey or colour images. Remove it.")
    if not NAME.fullmatch(name):
        raise InputError(f"{where} is not one of timm's plain ResNets. Name one, such as resnet18.a1_in1k.")
    require_extra("pretrained", where, "safetensors", "huggingface_hub")
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    path = _file_of(name)
    try:
        return folded(load_file(path))
    except (SafetensorError, OSError, KeyError, ValueError, TypeError) as error:
        raise InputError(
            f"{path} does not hold a plain ResNet ({error}). Delete it, and try again."
        ) from error


def folded(state: Mapping[str, NDArray[Any]]) -> Weights:
    """Each convolution with its batch normalisation, at half precision to keep results small."""
    for name in (each for each in state if not LAYER.fullmatch(each)):
        raise ValueError(f"it has a layer {name}")
    weights = {}
    for name in (
        "conv1.weight",
        *(each for each in state if each.startswith("layer") and state[each].ndim == 4),
    ):
        layer = name.removesuffix(".weight")
        norm = layer.replace("downsample.0", "downsample.1").replace("conv", "bn")
        factor = state[f"{norm}.weight"] / np.sqrt(state[f"{norm}.running_var"] + NORM_EPSILON)
        kept = layer.removesuffix(".0")
        weights[f"{kept}.weight"] = (state[name] * factor[:, None, None, None]).astype(np.float16)
        weights[f"{kept}.bias"] = state[f"{norm}.bias"] - factor * state[f"{norm}.running_mean"]
    return weights


def _file_of(name: str) -> Path:
    if (own := home() / "pretrained" / name / FILE).is_file():
        return own
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(f"timm/{name}", FILE))
    except Exception as error:  # Each library beneath it has errors of its own.
        raise InputError(
            f"timm/{name} cannot be fetched from Hugging Face ({type(error).__name__}). Check the name and "
            f"the connection, or save its {FILE} as {own}."
        ) from error
