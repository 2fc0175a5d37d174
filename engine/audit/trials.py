"""One pass of some examples through a predictor, each under a transformation of its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from asymmetry.engine.audit.predictor import Predictor
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.tensors import VALUES_IN_A_BATCH, as_float
from asymmetry.engine.symmetries.symmetry import Transformations

REDRAWS = 12
Draws = dict[str, Tensor]
"""By symmetry, in the order that they act: a row of draws for each example."""


def as_recorded(x: Tensor, schema: Schema) -> Tensor:
    """A camera clips what is too bright, whatever a model would prefer."""
    return x.clamp(0, 1) if schema.modality.has_pixels and schema.pixel_range is None else x


@dataclass(frozen=True)
class Trial:
    draws: Draws
    probabilities: Tensor
    amount: float | None = None

    @property
    def predicted(self) -> Tensor:
        return self.probabilities.argmax(dim=1)


class Trials:
    """`advance` hears how many examples have passed. The same seed gives any predictor the same examples."""

    def __init__(
        self,
        predictor: Predictor,
        x: Tensor,
        symmetries: Mapping[str, Transformations],
        seed: int,
        cancel: CancelToken,
        advance: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._predictor, self._x, self.symmetries = predictor, x, symmetries
        self._generator, self._cancel, self._advance = torch.Generator().manual_seed(seed), cancel, advance
        self._everything, self._at_once = torch.arange(len(x)), max(1, VALUES_IN_A_BATCH // x[0].numel())

    def drawn(self, name: str, count: int | None = None) -> Tensor:
        return torch.rand(count or len(self._x), self.symmetries[name].draws, generator=self._generator)

    def moved(self, draws: Draws, rows: Tensor) -> Tensor:
        x = as_float(self._x[rows])
        for name, u in draws.items():
            x = self.symmetries[name].apply(x, u[rows])
        return as_recorded(x, self._predictor.schema) if draws else x

    def at(self, draws: Draws, rows: Tensor | None = None) -> Trial:
        """Of all the examples, or of these rows."""
        return Trial(draws, self._predicted(lambda part: self.moved(draws, part), rows))

    def at_random(self, names: list[str]) -> Trial:
        """A finite group often draws its identity, which tests nothing, so those draws are made again."""
        draws = {name: self.drawn(name) for name in names}
        is_finite = all(self.symmetries[name].generators for name in names)

        def changed(rows: Tensor) -> Tensor:
            x, moved = as_float(self._x[rows]).nan_to_num(), self.moved(draws, rows)
            for _ in range(REDRAWS * is_finite):
                if not (same := (moved.nan_to_num() == x).flatten(1).all(dim=1)).any():
                    break
                for name, u in draws.items():
                    u[rows[same]] = self.drawn(name, int(same.sum()))
                moved[same] = self.moved(draws, rows[same])
            return moved

        return Trial(draws, self._predicted(changed))

    def _predicted(self, inputs: Callable[[Tensor], Tensor], rows: Tensor | None = None) -> Tensor:
        outputs = []
        for part in torch.split(self._everything if rows is None else rows, self._at_once):
            self._cancel.check()
            outputs.append(self._predictor.predict(inputs(part), self._cancel).cpu())
            self._advance(len(part))
        return torch.cat(outputs).softmax(dim=1)
