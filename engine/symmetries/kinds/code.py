"""A symmetry that the user wrote in Python."""

from __future__ import annotations

import inspect
import sys
import traceback
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np

from asymmetry.engine.core.errors import InputError, suggestion
from asymmetry.engine.core.lazy import torch
from asymmetry.engine.data.spec import ALL_KINDS
from asymmetry.engine.symmetries.kind import Context, Kind, picks
from asymmetry.engine.symmetries.probe import random_examples, same
from asymmetry.engine.symmetries.symmetry import Move, Property, Symmetry, Transformations, cyclic_group

if TYPE_CHECKING:
    from torch import Tensor

LONGEST_CYCLE = 24


class PythonFunction(Kind):
    """Your own function of a batch, a float32 numpy array with one example in each row. `f(x)` is one
    fixed transformation, and is ignored exactly if repeating it leads back to the start. `f(x, rng)`
    draws one with the numpy generator `rng`. A function that returns one number an example is a property."""

    fits = ALL_KINDS
    form = "transformations"
    kind: Literal["python"] = "python"
    file: Annotated[Path, picks("file")]
    """The Python file. It runs only after you agree."""
    function: str = "transform"
    """The function's name in that file."""

    def build(self, context: Context) -> Symmetry:
        function = self._load(context.source_of(self.file))
        parameters = inspect.signature(function).parameters
        required = [each for each in parameters.values() if each.default is each.empty]
        if len(required) > 1 or "rng" in parameters:
            return self._random(function)
        probe = random_examples(context.schema, context.device)
        if self._call(function, probe).ndim == 1:
            return Property(lambda x: self._call(function, x, shape=(len(x),))[:, None])
        return _repeated(lambda x: self._call(function, x, shape=x.shape), probe)

    def _random(self, function: Callable[..., Any]) -> Transformations:
        def apply(x: Tensor, u: Tensor) -> Tensor:
            # One example a call, so that a prediction never depends on the rest of its batch.
            seeds = (u[:, 0] * 2**24).long().tolist()
            return torch.cat(
                [
                    self._call(function, example, np.random.default_rng(seed), shape=example.shape)
                    for example, seed in zip(torch.split(x, 1), seeds, strict=True)
                ]
            )

        return Transformations(apply)

    def _load(self, source: str) -> Callable[..., Any]:
        module = ModuleType(f"asymmetry_user_{sha256(source.encode()).hexdigest()[:12]}")
        module.__file__ = str(self.file)
        sys.modules[module.__name__] = module
        try:
            exec(compile(source, self.file, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise self._failure(error) from error
        functions = {name: value for name, value in vars(module).items() if inspect.isfunction(value)}
        if self.function not in functions:
            hint = suggestion(self.function, functions)
            raise InputError(f'{self.file} has no function "{self.function}". {hint}')
        return functions[self.function]

    def _call(
        self, function: Callable[..., Any], x: Tensor, *rest: Any, shape: tuple[int, ...] | None = None
    ) -> Tensor:
        try:
            result = np.array(function(x.cpu().numpy().copy(), *rest), dtype=np.float32, order="C")
        except (Exception, SystemExit) as error:
            raise self._failure(error) from error
        if shape is not None and result.shape != tuple(shape):
            raise InputError(
                f"{self.file}: {self.function} returned the shape {result.shape} for a batch of shape "
                f"{tuple(x.shape)}. Return the shape {tuple(shape)}."
            )
        return torch.from_numpy(result).to(x.device)

    def _failure(self, error: BaseException) -> InputError:
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) == self.file
        ]
        line = frames[-1].lineno if frames else getattr(error, "lineno", None)
        place = f"{self.file}, line {line}" if line else f"{self.file}, {self.function}"
        return InputError(f"{place}: {type(error).__name__}: {error}. Correct the code.")


def _repeated(move: Move, probe: Tensor) -> Transformations:
    moved = probe
    for order in range(1, LONGEST_CYCLE + 1):
        moved = move(moved)
        if same(moved, probe):
            return cyclic_group(move, max(order, 2))
    return Transformations(cyclic_group(move, 2).apply)
