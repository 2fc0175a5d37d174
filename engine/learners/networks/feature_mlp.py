"""The small network that learns from a pretrained one's features."""

import torch
from torch import Tensor, nn

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.learners.gram import eigenpairs
from asymmetry.engine.learners.networks.network import Budget, Network

COMPONENTS, FARTHEST = 512, 4.0


class FeatureNetwork(Network):
    """It sees their principal components, evened out as ridge regression would. Otherwise a few strong ones,
    such as the lighting, drown the weak ones that the label may need."""

    sees = "pretrained features"
    whitening: Tensor

    budget = Budget(
        batch_size=64,
        learning_rate=2e-3,
        search_steps=200,
        held_out=400,
        epochs=20,
        final_steps=(300, 2000),
        weight_decay=0.3,
        smoothing=0.1,
        fresh_views=4096,
    )

    def __init__(self, schema: Schema, width: int) -> None:
        super().__init__(schema, width)
        kept = min(COMPONENTS, schema.shape[0])
        self.register_buffer("whitening", torch.zeros(schema.shape[0], kept))
        self.layers = nn.Sequential(nn.Linear(kept, width), nn.SiLU(), nn.Linear(width, len(schema.classes)))

    @classmethod
    def width_for(cls, schema: Schema, examples: int) -> int:
        return 128

    def calibrate(self, x: Tensor) -> None:
        super().calibrate(x)
        seen = self._standardised(x).cpu()
        # There are fewer examples than features, so their own products are the smaller matrix.
        squares, mixes = (each.flip(-1)[..., : self.whitening.shape[1]] for each in eigenpairs(seen @ seen.T))
        real = squares > 1e-5 * squares[0]
        squares, directions = squares[real], seen.T @ mixes[:, real] / squares[real].sqrt()
        self.whitening.zero_()[:, : len(squares)] = directions / ((squares + squares.mean()) / len(x)).sqrt()

    def encoded(self, x: Tensor) -> Tensor:
        return self._standardised(x) @ self.whitening

    def decided(self, encoded: Tensor) -> Tensor:
        logits: Tensor = self.layers(encoded)
        return logits

    def _standardised(self, x: Tensor) -> Tensor:
        """A feature that is seldom active has a tiny deviation."""
        return super().encoded(x).clamp(-FARTHEST, FARTHEST)
