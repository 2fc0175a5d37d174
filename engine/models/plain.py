"""The networks of Arjovsky and others: a perceptron on the raw values, and a linear model."""

import math
from dataclasses import replace

import torch
from torch import Tensor, nn

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.models.mlp import TableNetwork
from asymmetry.engine.models.network import Network

MOST_INDICATORS = 32


class FlatNetwork(Network):
    """Sees each example as one row. Two classes share one output, as in logistic regression."""

    layers: nn.Sequential
    _numbers: Tensor
    _categories: Tensor
    _levels: Tensor

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        self._raw, self._binary = schema.kind == "images", len(schema.classes) == 2
        self._outputs = 1 if self._binary else len(schema.classes)
        indicators = [
            (at, level)
            for at, column in enumerate(schema.columns)
            if column.type == "category"
            for level in column.levels[:MOST_INDICATORS]
        ]
        categories = {at for at, column in enumerate(schema.columns) if column.type == "category"}
        numbers = [at for at in range(math.prod(schema.shape)) if at not in categories]
        self.sources = [*numbers, *(at for at, _ in indicators)]
        """The column that each feature comes from."""
        for name, places in (("_numbers", numbers), ("_categories", self.sources[len(numbers) :])):
            self.register_buffer(name, torch.tensor(places, dtype=torch.long), persistent=False)
        self.register_buffer("_levels", torch.tensor([level for _, level in indicators]), persistent=False)

    def encoded(self, x: Tensor) -> Tensor:
        """Pixels as they are, other numbers standardised (0 where missing), and categories as indicators."""
        if self._raw:
            return x.flatten(1)
        numbers = self.standardise(x).flatten(1).index_select(1, self._numbers).nan_to_num(posinf=0, neginf=0)
        return torch.cat(
            [numbers, (x.flatten(1).index_select(1, self._categories) == self._levels).float()], dim=1
        )

    def decided(self, encoded: Tensor) -> Tensor:
        outputs: Tensor = self.layers(encoded)
        return nn.functional.pad(outputs, (1, 0)) if self._binary else outputs


class PlainNetwork(FlatNetwork):
    budget = replace(TableNetwork.budget, learning_rate=3e-3)

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        sizes = ((len(self.sources), width), (width, width), (width, self._outputs))
        first, second, last = layers = [nn.Linear(*size) for size in sizes]
        for layer in layers:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)
        self.layers = nn.Sequential(first, nn.ReLU(inplace=True), second, nn.ReLU(inplace=True), last)

    @classmethod
    def width_for(cls, schema: Schema, examples: int) -> int:
        return 256


class LinearNetwork(FlatNetwork):
    budget = replace(TableNetwork.budget, learning_rate=3e-2, weight_decay=0.0)

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        self.layers = nn.Sequential(nn.Linear(len(self.sources), self._outputs))
        for each in self.parameters():
            nn.init.zeros_(each)

    def represented(self, encoded: Tensor) -> tuple[Tensor, Tensor]:
        """It has learnt nothing before its last layer, so its output is its representation."""
        outputs = self.decided(encoded)
        return outputs, outputs

    def slopes(self) -> dict[int, float]:
        """By column of numbers: what the first output gains with each of its units."""
        weights = self.last_layer.weight.detach()[0, : len(self._numbers)]
        slopes = weights / self.standardise.scale.flatten()[self._numbers]
        return dict(zip(self._numbers.tolist(), slopes.tolist(), strict=True))
