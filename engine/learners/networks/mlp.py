"""Fully connected networks, for tables and for properties."""

import torch
from torch import Tensor, nn

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.learners.networks.network import Budget, Network

FARTHEST = 8.0  # In deviations; an outlier must not swamp the other inputs.
QUANTILES = 16
NARROWEST_QUANTILE = 1e-3  # In deviations; tied values must not make a cliff that rounding falls off.


def _layers(inputs: int, width: int, classes: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, classes)
    )


def _bounded(standardised: Tensor) -> Tensor:
    """An inverse hyperbolic sine, spelled out because torch's own is not vectorised on a CPU."""
    size = standardised.abs() / FARTHEST
    return (
        FARTHEST * (size + (size.square() + 1).sqrt()).log().clamp(max=10) * standardised.sign()
    ).nan_to_num()


class TableNetwork(Network):
    """Numbers enter standardised, categories through an embedding, and small whole numbers both ways."""

    levels: Tensor
    _numbers: Tensor
    _categories: Tensor
    _counts: Tensor

    budget = Budget(
        batch_size=128,
        learning_rate=1e-2,
        search_steps=400,
        held_out=3000,
        epochs=30,
        final_steps=(400, 6000),
    )

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        columns = list(enumerate(schema.columns))
        numbers = [at for at, column in columns if column.type == "number"]
        categories = [at for at, column in columns if column.type == "category"]
        counts = [at for at in numbers if schema.columns[at].levels]
        levels = sorted({level for at in counts for level in schema.columns[at].levels})
        for name, places in (("_numbers", numbers), ("_categories", categories), ("_counts", counts)):
            self.register_buffer(name, torch.tensor(places, dtype=torch.long), persistent=False)
        self.register_buffer("levels", torch.tensor(levels))
        # One table serves all columns, since symmetries move values between them. Row 0 is "unknown".
        size = 8 if len(self._categories) + len(self._counts) <= 64 else 2
        self._first_level_row = 1 + len(schema.vocabulary)
        self.embedding = nn.Embedding(self._first_level_row + len(levels), size, padding_idx=0)
        inputs = 2 * len(self._numbers) + size * (len(self._categories) + len(self._counts))
        self.layers = _layers(inputs, width, len(schema.classes))

    @classmethod
    def width_for(cls, schema: Schema, examples: int) -> int:
        return 64 if examples < 2000 else 128

    def encoded(self, x: Tensor) -> Tensor:
        """Two features for each number, and then rows of the embedding."""
        numbers = self.standardise(x).index_select(1, self._numbers)
        features = [_bounded(numbers), numbers.isnan().float()]
        if len(self._categories) or len(self._counts):
            features.append(self._rows(x).float())
        return torch.cat(features, dim=1)

    def decided(self, encoded: Tensor) -> Tensor:
        if (first := 2 * self._numbers.shape[0]) < encoded.shape[1]:
            embedded = 0.5 * self.embedding(encoded[:, first:].long()).flatten(1)
            encoded = torch.cat([encoded[:, :first], embedded], dim=1)
        logits: Tensor = self.layers(encoded)
        return logits

    def _rows(self, x: Tensor) -> Tensor:
        rows = (
            (x.index_select(1, self._categories) + 1).nan_to_num().long().clamp(0, self._first_level_row - 1)
        )
        if not len(self._counts):
            return rows
        counts = x.index_select(1, self._counts)
        at = torch.bucketize(counts - 0.5, self.levels).clamp(max=len(self.levels) - 1)
        return torch.cat(
            [rows, (at + self._first_level_row) * ((self.levels[at] - counts).abs() < 1e-3)], dim=1
        )


class PropertyNetwork(Network):
    """Sees the values of some properties and nothing else. With none, it learns the classes' shares.

    A physical quantity often spans decades, so each also enters as its rank among the training values.
    """

    budget = Budget(
        batch_size=256,
        learning_rate=5e-2,
        search_steps=150,
        held_out=1000,
        epochs=12,
        final_steps=(300, 3000),
    )

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        self.quantiles: Tensor
        self.register_buffer("quantiles", torch.zeros(schema.shape[0], QUANTILES + 1))
        self.layers = _layers(3 * schema.shape[0], width, len(schema.classes))

    def calibrate(self, x: Tensor) -> None:
        super().calibrate(x)
        ordered = _bounded(self.standardise(x)).sort(dim=0).values
        self.quantiles.copy_(ordered[torch.linspace(0, len(x) - 1, QUANTILES + 1, device=x.device).long()].T)

    def encoded(self, x: Tensor) -> Tensor:
        standardised = self.standardise(x)
        bounded = _bounded(standardised)
        passed = (bounded[:, :, None] - self.quantiles[:, :-1]) / self.quantiles.diff().clamp(
            min=NARROWEST_QUANTILE
        )
        ranks = 8 * (passed.clamp(0, 1).mean(dim=2) - 0.5)
        return torch.cat([bounded, ranks, standardised.isnan().float()], dim=1)

    def decided(self, encoded: Tensor) -> Tensor:
        logits: Tensor = self.layers(encoded)
        return logits
