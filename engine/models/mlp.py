"""Fully connected networks, for tables and for properties."""

import torch
from torch import Tensor, nn

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.models.network import Budget, Network

FARTHEST = 8.0  # In deviations; an outlier must not swamp the other inputs.


def _layers(inputs: int, width: int, classes: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, classes)
    )


def _with_missing_flags(standardised: Tensor) -> Tensor:
    bounded = FARTHEST * (standardised / FARTHEST).asinh().clamp(-10, 10)
    return torch.cat([bounded.nan_to_num(), standardised.isnan().float()], dim=1)


class TableNetwork(Network):
    """Numbers enter standardised, categories through an embedding, and small whole numbers both ways."""

    budget = Budget(batch_size=128, learning_rate=1e-2, search_steps=300, epochs=30, final_steps=(400, 6000))

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        columns = list(enumerate(schema.columns))
        self._numbers = [at for at, column in columns if column.type == "number"]
        self._categories = [at for at, column in columns if column.type == "category"]
        self._counts = [at for at in self._numbers if schema.columns[at].levels]
        levels = sorted({level for at in self._counts for level in schema.columns[at].levels})
        self.levels: Tensor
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

    def forward(self, x: Tensor) -> Tensor:
        rows = [(x[:, self._categories] + 1).nan_to_num().long().clamp(0, self._first_level_row - 1)]
        if self._counts:
            counts = x[:, self._counts]
            at = torch.bucketize((counts - 0.5).contiguous(), self.levels).clamp(max=len(self.levels) - 1)
            rows.append((at + self._first_level_row) * ((self.levels[at] - counts).abs() < 1e-3))
        embedded = 0.5 * self.embedding(torch.cat(rows, dim=1)).flatten(1)
        numbers = _with_missing_flags(self.standardise(x)[:, self._numbers])
        logits: Tensor = self.layers(torch.cat([numbers, embedded], dim=1))
        return logits


class PropertyNetwork(Network):
    """Sees the values of some properties and nothing else. With none, it learns the classes' shares."""

    budget = Budget(batch_size=256, learning_rate=5e-2, search_steps=150, epochs=16, final_steps=(300, 3000))

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        self.layers = _layers(2 * schema.shape[0], width, len(schema.classes))

    def forward(self, x: Tensor) -> Tensor:
        logits: Tensor = self.layers(_with_missing_flags(self.standardise(x)))
        return logits
