"""The chosen model beside the plain network, as one transformation is turned up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.split import split
from asymmetry.engine.errors import InputError, suggestion
from asymmetry.engine.export.plots import figure_axis
from asymmetry.engine.export.sheet import Sheet
from asymmetry.engine.export.sheets import MODEL, PLAIN
from asymmetry.engine.figures.figure import Figure, Panel, Series
from asymmetry.engine.predict import load_model
from asymmetry.engine.results.result import Result
from asymmetry.engine.sources import require_same_data
from asymmetry.engine.symmetries.dial import SHARE_CHANGED, Dial
from asymmetry.engine.symmetries.symmetry import per_example, transformations_in
from asymmetry.engine.training.evaluate import figure_of
from asymmetry.engine.training.tensors import Labelled, as_float, spread_rows

MOST_EXAMPLES, FEWEST_EXAMPLES, VALUES_AT_A_STOP = 1000, 100, 2**23
NO_TRANSFORMATION = "Its symmetries are no transformations, so there is nothing to turn up."


@dataclass(frozen=True)
class Curve:
    symmetry: str
    dial: Dial
    figures: dict[str, list[float]]
    """By model, an accuracy or an error for each of the dial's amounts."""
    examples: int
    numeric: bool

    @property
    def panel(self) -> Panel:
        series = tuple(
            Series(name, self.dial.amounts, each, "marked line") for name, each in self.figures.items()
        )
        y_range, y_label = None if self.numeric else (0, 1), figure_axis(self.numeric)
        return Panel(
            self.symmetry,
            self.dial.label,
            y_label,
            series,
            y_range,
            log_x=self.dial.is_factor,
            percent=not self.numeric,
        )

    @property
    def figure(self) -> Figure:
        return stress_figure([self])


class Stress:
    def __init__(self, result: Result, *, device: str = "cpu", allow_code: bool = False) -> None:
        self._result = result
        self.models = {
            name: load_model(result, device=device, allow_code=allow_code, plain=name == PLAIN)
            for name in (MODEL, PLAIN)
        }
        self.schema = self.models[MODEL].model_class.schema
        self._symmetries = transformations_in(self.models[MODEL].model_class.symmetries)
        self.dials = {name: each.dial or SHARE_CHANGED for name, each in self._symmetries.items()}

    def held_out(self, dataset: Dataset) -> Examples:
        """Validation examples, which are like those of training. A test set may be shifted already."""
        require_same_data(self._result, dataset)
        experiment, views = self._result.experiment, self.models[MODEL].model_class.spec.join.views
        rows = split(dataset.train, experiment.data.validation, experiment.seed)[1]
        if not len(rows):
            raise InputError("No example was held out, so there is none to try. Bring more examples.")
        affordable = VALUES_AT_A_STOP // (views * math.prod(self.schema.shape))
        return dataset.train.take(
            rows[spread_rows(len(rows), min(MOST_EXAMPLES, max(FEWEST_EXAMPLES, affordable)))]
        )

    def moved(self, x: NDArray[Any], name: str, stop: int) -> NDArray[np.float32]:
        if name not in self.dials:
            raise InputError(f'There is no transformation "{name}". {suggestion(name, self.dials)}')
        symmetry, dial = self._symmetries[name], self.dials[name]
        examples = as_float(torch.as_tensor(x, device=self.models[MODEL].device))
        generator = torch.Generator().manual_seed(0 if dial.draws else stop)
        u = torch.rand(len(x), symmetry.draws, generator=generator).to(examples.device)
        if dial.draws:
            u[:, : 1 if dial.first_draw_only else None] = dial.draws[stop]
        moved = symmetry.apply(examples, u)
        if not dial.draws:
            changed = torch.arange(len(x), device=u.device) * 0.6180339887 % 1 < dial.amounts[stop] / 100
            moved = torch.where(per_example(changed, moved), moved, examples)
        # A camera clips what is too bright, whatever a model would prefer.
        return (moved.clamp(0, 1) if x.dtype == np.uint8 else moved).cpu().numpy()

    def curve(self, examples: Examples, name: str, cancel: CancelToken | None = None) -> Curve:
        figures: dict[str, list[float]] = {each: [] for each in self.models}
        for stop in range(len(self.dials.get(name, SHARE_CHANGED).amounts)):
            moved = replace(examples, x=self.moved(examples.x, name, stop))
            for role, model in self.models.items():
                figures[role].append(
                    figure_of(model, Labelled.of(moved, model.device.type, self.schema.amount), cancel)
                )
        return Curve(name, self.dials[name], figures, len(examples), self.schema.amount is not None)


def stress_figure(curves: Sequence[Curve]) -> Figure:
    caption = "Validation examples under each transformation, with their labels kept."
    return Figure(caption, tuple(each.panel for each in curves))


def stress_sheet(curves: Sequence[Curve]) -> Sheet:
    rows = [
        [each.symmetry, each.dial.label, f"{amount:g}", *(f"{figure:.4g}" for figure in figures)]
        for each in curves
        for amount, *figures in zip(each.dial.amounts, *each.figures.values(), strict=True)
    ]
    return Sheet("Stress", ["Symmetry", "Measure", "Amount", MODEL, PLAIN], rows)
