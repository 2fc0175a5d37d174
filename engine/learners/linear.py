"""An example as one row of a design matrix, and a linear model of that row."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.learners.classifier import Classifier
from asymmetry.engine.learners.standardise import Standardise
from asymmetry.engine.stats.arrays import Floats

MOST_INDICATORS = 32


class Design(nn.Module):
    """Two classes share one output, as in logistic regression."""

    _numbers: Tensor
    _categories: Tensor
    _levels: Tensor

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        self._raw, self._binary = schema.modality.has_pixels, len(schema.classes) == 2
        self.outputs = 1 if self._binary else len(schema.classes)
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

    def rows(self, x: Tensor, standardise: Standardise) -> Tensor:
        """Pixels as they are, other numbers standardised (0 where missing), and categories as indicators."""
        if self._raw:
            return x.flatten(1)
        numbers = standardise(x).flatten(1).index_select(1, self._numbers).nan_to_num(posinf=0, neginf=0)
        return torch.cat(
            [numbers, (x.flatten(1).index_select(1, self._categories) == self._levels).float()], dim=1
        )

    def logits(self, outputs: Tensor) -> Tensor:
        return nn.functional.pad(outputs, (1, 0)) if self._binary else outputs

    def slopes(self, weight: Tensor, standardise: Standardise) -> dict[int, float]:
        slopes = weight.detach()[0, : len(self._numbers)] / standardise.scale.flatten()[self._numbers]
        return dict(zip(self._numbers.tolist(), slopes.tolist(), strict=True))


class Regression(Classifier):
    """Its coefficients are solved for elsewhere."""

    weight: Tensor
    bias: Tensor

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        self.standardise, self.design = Standardise(schema.shape), Design(schema)
        self.register_buffer("weight", torch.zeros(self.design.outputs, len(self.design.sources)))
        self.register_buffer("bias", torch.zeros(self.design.outputs))

    def rows(self, x: Tensor) -> Tensor:
        return self.design.rows(x, self.standardise)

    def set_coefficients(self, weights: Floats, biases: Floats) -> None:
        """`weights` is features x classes."""
        if weights.shape[1] == 2:
            weights, biases = np.diff(weights), np.diff(biases)
        self.weight.copy_(torch.as_tensor(weights.T))
        self.bias.copy_(torch.as_tensor(biases))

    def forward(self, features: Tensor) -> Tensor:
        return self.design.logits(nn.functional.linear(self.rows(features), self.weight, self.bias))

    def slopes(self) -> dict[int, float]:
        return self.design.slopes(self.weight, self.standardise)
