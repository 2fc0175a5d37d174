"""The user's model in its invariant wrapper: a torch module, and a file that runs without this package."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from asymmetry.engine.audit.findings import Mending
from asymmetry.engine.audit.foreign.model import DESCRIPTION, ForeignModel, evaluating
from asymmetry.engine.audit.foreign.sources import ONNX, PROGRAM
from asymmetry.engine.audit.mending import Wrapped
from asymmetry.engine.core.errors import InputError, require_extra
from asymmetry.engine.core.files import write_whole
from asymmetry.engine.data.tensors import as_float
from asymmetry.engine.report.inputs import require_no_input
from asymmetry.engine.report.program import CLOSE_ENOUGH, TRACED_EXAMPLES, explained, program_bytes
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.spec.experiment_file import paths_in
from asymmetry.engine.symmetries.kinds.code import PythonFunction

AGREEING = 0.9
"""Of the examples. Rounding can tip the choice between two views that are about as usual."""


class _Stage(nn.Module):
    """A function to trace, with the modules that it calls."""

    def __init__(self, function: Callable[[Tensor], Tensor], *modules: nn.Module) -> None:
        super().__init__()
        self._function, self.parts = function, nn.ModuleList(modules)

    def forward(self, x: Tensor) -> Tensor:
        return self._function(x)


class MendedModel(nn.Module):
    """From float32 examples as an audit gives them by default, to a probability for each of `classes`.
    `mending` has its accuracy and cost, before and after."""

    def __init__(self, wrapped: Wrapped, mending: Mending, experiment: Experiment, sample: Tensor) -> None:
        super().__init__()
        self.mending, self.classes = mending, wrapped.schema.classes
        self.endings = _endings_for(wrapped.inner.model)
        self._wrapped, self._experiment = wrapped, experiment
        black, white = wrapped.schema.pixel_range or (0, 1)
        self._black, self._white = float(black), float(white)
        self._sample = self._black + as_float(sample) * (self._white - self._black)

    def forward(self, x: Tensor) -> Tensor:
        return self._wrapped.predict(self._prepared(as_float(torch.as_tensor(x)))).exp()

    def save(self, path: Path | str) -> None:
        """As .onnx or .pt2. What is written has been run, and agrees with this module."""
        path, model = Path(path), self._wrapped.inner.model
        require_exportable(path, model, self._experiment)
        for each in self._experiment.symmetry:
            if isinstance(each, PythonFunction) and each.name in self.mending.symmetries:
                raise InputError(
                    f'No exported model can hold your Python function "{each.name}". Use a built-in kind.'
                )
        description = json.dumps(
            {
                "classes": self.classes,
                "shape": self._sample.shape[1:],
                "output": "probabilities",
                "mended": model.name,
            }
        )
        with explained(path.suffix, "Try the other form, or use the mended model from Python"):
            content, run = (
                self._as_onnx(description) if path.suffix.lower() == ONNX else self._as_program(description)
            )
            gaps = (run(self._sample) - self(self._sample)).abs().amax(dim=1)
            if (gaps <= CLOSE_ENOUGH).float().mean() < AGREEING:
                raise RuntimeError(f"its predictions differ from the mended model's by {gaps.max():.2g}")
        write_whole(path, content)

    def _prepared(self, x: Tensor) -> Tensor:
        return (x - self._black) / (self._white - self._black)

    def _before(self, x: Tensor) -> Tensor:
        inputs: Tensor = self._wrapped.inner.before(self._wrapped.views(self._prepared(x)))
        return inputs

    def _after(self, scores: Tensor) -> Tensor:
        return self._wrapped.pooled(self._wrapped.inner.after(scores.float().reshape(scores.shape[0], -1)))

    def _whole(self) -> torch.export.ExportedProgram:
        model, views = self._wrapped.inner.model, self._wrapped.views
        assert model.module is not None
        with evaluating(model.module):
            whole = _Stage(lambda x: self._after(model.call(self._before(x))), views, model.module)
            return _traced(whole, self._sample[:TRACED_EXAMPLES])

    def _as_program(self, description: str) -> tuple[bytes, Callable[[Tensor], Tensor]]:
        program = self._whole()
        return program_bytes(program, {DESCRIPTION: description}), program.module()

    def _as_onnx(self, description: str) -> tuple[bytes, Callable[[Tensor], Tensor]]:
        from asymmetry.engine.audit.foreign.onnx_file import session_of
        from asymmetry.engine.report.onnx_model import around, converted, described

        model, x = self._wrapped.inner.model, self._sample[:TRACED_EXAMPLES]
        if model.module is not None:
            proto = converted(self._whole(), "probabilities")
        else:
            assert model.file
            scores: Any = model.call(self._before(x))
            before = _traced(_Stage(self._before, self._wrapped.views), x)
            proto = around(
                model.file,
                before,
                _traced(_Stage(self._after), torch.as_tensor(scores), self._wrapped.views.count),
            )
        session = session_of(content := described(proto, {DESCRIPTION: description}))
        return content, lambda x: torch.as_tensor(session.run(None, {"x": x.numpy()})[0])


def require_exportable(path: Path, model: ForeignModel, experiment: Experiment) -> None:
    """What can be found out before any work."""
    if not (endings := _endings_for(model)):
        raise InputError(
            f"{model.name} is Python code, which no exported file can hold. Use the mended model from Python."
        )
    if path.suffix.lower() not in endings:
        raise InputError(
            f"{path}: {model.name} can be mended as {' or '.join(endings)}. End the file in that."
        )
    if model.batch:
        raise InputError(
            f"{model.name} takes only batches of {model.batch}. Export it for any number of examples first."
        )
    require_no_input(path, [*paths_in(experiment), *filter(None, [model.file])])
    if path.suffix.lower() == ONNX:
        require_extra("export", "ONNX", "onnx", "onnxscript", "onnxruntime")


def _endings_for(model: ForeignModel) -> tuple[str, ...]:
    return (ONNX, PROGRAM) if model.module is not None else (ONNX,) if model.file else ()


def _traced(stage: nn.Module, example: Tensor, multiple: int = 1) -> torch.export.ExportedProgram:
    rows = torch.export.Dim.DYNAMIC if multiple == 1 else multiple * torch.export.Dim("examples")
    return torch.export.export(stage, (example.clone(),), dynamic_shapes=({0: rows},), strict=False)
