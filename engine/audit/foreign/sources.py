"""Tells a model's file by its name. It imports nothing heavy, as the window asks on every drop."""

import re
from pathlib import Path

PROGRAM, ONNX = ".pt2", ".onnx"
_TORCH = (
    "program = torch.export.export(model.eval(), (batch,), dynamic_shapes=({0: torch.export.Dim.AUTO},))\n"
    'torch.export.save(program, "model.pt2")'
)
_SKLEARN = (
    "proto = skl2onnx.to_onnx(model, x[:1].astype('float32'), options={'zipmap': False})\n"
    "onnx.save(proto, 'model.onnx')"
).replace("'", '"')
EXPORT_OF_PICKLE = dict.fromkeys((".pt", ".pth", ".ckpt"), _TORCH) | dict.fromkeys(
    (".pkl", ".pickle", ".joblib"), _SKLEARN
)
"""By a pickle's ending, the two lines that export its model."""


def is_model(path: Path) -> bool:
    """A pickle counts, so that it is refused with advice."""
    if path.is_dir():
        return (path / "config.json").is_file() and any(path.glob("*model*.safetensors")) | any(
            path.glob("*model*.bin")
        )
    return path.suffix.lower() in (PROGRAM, ONNX, *EXPORT_OF_PICKLE)


def is_repository(source: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source)) and not (
        Path(source).exists() or is_model(Path(source))
    )


def refusal_of_pickle(path: Path) -> str | None:
    if (lines := EXPORT_OF_PICKLE.get(path.suffix.lower())) is None:
        return None
    return (
        f"{path} is a pickle, which can run any code and is never opened. Where you have the model, export "
        f"it with these lines, or audit it from Python:\n{lines}"
    )
