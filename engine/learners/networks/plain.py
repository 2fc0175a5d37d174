"""The networks of Arjovsky and others: a perceptron on the raw values, and a linear model."""

from dataclasses import replace

from torch import Tensor, nn

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.learners.linear import Design
from asymmetry.engine.learners.networks.mlp import TableNetwork
from asymmetry.engine.learners.networks.network import Network


class FlatNetwork(Network):
    """Sees each example as one row."""

    layers: nn.Sequential

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        self.design = Design(schema)

    def encoded(self, x: Tensor) -> Tensor:
        return self.design.rows(x, self.standardise)

    def decided(self, encoded: Tensor) -> Tensor:
        return self.design.logits(self.layers(encoded))


class PlainNetwork(FlatNetwork):
    budget = replace(TableNetwork.budget, learning_rate=3e-3)

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        sizes = ((len(self.design.sources), width), (width, width), (width, self.design.outputs))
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
        self.layers = nn.Sequential(nn.Linear(len(self.design.sources), self.design.outputs))
        for each in self.parameters():
            nn.init.zeros_(each)

    def represented(self, encoded: Tensor) -> tuple[Tensor, Tensor]:
        """It has learnt nothing before its last layer, so its output is its representation."""
        outputs = self.decided(encoded)
        return outputs, outputs

    def slopes(self) -> dict[int, float]:
        return self.design.slopes(self.last_layer.weight, self.standardise)
