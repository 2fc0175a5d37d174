"""An image classifier of the transformers library, from safetensors, with none of its repository's code."""

import json
from pathlib import Path
from typing import Any

from asymmetry.engine.audit.foreign.image_processor import Process, measured
from asymmetry.engine.audit.foreign.model import ForeignModel, of_module
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.hub import hub_file
from asymmetry.engine.data.schema import Schema

CONFIG, PREPROCESSOR, WEIGHTS = "config.json", "preprocessor_config.json", "model.safetensors"
NAME_CODE = (
    "auto_map",
    "attn_implementation",
    "experts_implementation",
    "quantization_config",
    "transformers_weights",
)
"""The keys of a configuration by which transformers would fetch code, or open other files."""


def downloaded(repository: str, cancel: CancelToken) -> Path:
    trouble = (
        f"{repository} is no file or folder, and no classifier with a {PREPROCESSOR} and a {WEIGHTS} can be "
        "fetched from Hugging Face under that name"
    )
    files = [
        hub_file(repository, name, cancel, trouble=trouble, fix="Check the name and the connection.")
        for name in (CONFIG, PREPROCESSOR, WEIGHTS)
    ]
    return files[0].parent


def read_classifier(folder: Path, name: str, schema: Schema, device: str) -> ForeignModel:
    from safetensors.torch import load_file
    from transformers import CONFIG_MAPPING, MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING
    from transformers.utils import logging

    if not (folder / WEIGHTS).is_file():
        raise InputError(
            f"{name} has no {WEIGHTS}, and pickled weights are never loaded. Load the model where you trust "
            "it, and call its save_pretrained()."
        )
    settings = json.loads((folder / CONFIG).read_bytes(), object_hook=_without_code)
    kind = CONFIG_MAPPING[settings["model_type"]] if settings.get("model_type") in CONFIG_MAPPING else None
    if kind is None or kind not in MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING:
        raise InputError(
            f"{name} is none of the image classifiers that transformers has built in. Export it as ONNX."
        )
    config, networks = kind.from_dict(settings), MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING[kind]
    networks = networks if isinstance(networks, tuple) else (networks,)
    network = next((each for each in networks if each.__name__ in (config.architectures or ())), networks[0])
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        model, loaded = network.from_pretrained(
            None, config=config, state_dict=load_file(folder / WEIGHTS), output_loading_info=True
        )
        channels, declared, resizing = getattr(config, "num_channels", 3), dict[str, Any](), None
        if schema.modality.has_pixels and (folder / PREPROCESSOR).is_file():
            declared, resizing = measured(_processor(folder, config), schema, channels, name)
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
    if loaded["missing_keys"]:
        raise InputError(
            f"{name} has no weights for {min(loaded['missing_keys'])}. Name a trained classifier."
        )
    return of_module(
        model.float().to(device),
        name,
        shape=(channels, None, None),
        resizing=resizing,
        declared=declared | {"classes": [config.id2label[at] for at in range(config.num_labels)]},
        file=folder / WEIGHTS,
    )


def _without_code(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if not key.startswith("_") and key not in NAME_CODE}


def _processor(folder: Path, config: Any) -> Process:
    from transformers import AutoImageProcessor

    processor = AutoImageProcessor.from_pretrained(  # type: ignore[no-untyped-call, unused-ignore]
        folder, config=config, backend="pil", trust_remote_code=False, local_files_only=True
    )
    return lambda image: processor(image, input_data_format="channels_first")["pixel_values"][0]
