"""A classifier that finds the usual pose where the data has one, and averages where it has not."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.learners.classifier import Classifier
from asymmetry.engine.learners.heads.forest import Forest
from asymmetry.engine.learners.heads.members import tensors_under
from asymmetry.engine.learners.heads.ridge import LinearHead
from asymmetry.engine.learners.model import in_usual_pose

ROLES = ("label", "pose", "pooled")
"""A label head knows examples as they were observed. A pose head tells that view from the others. A pooled
head knows all views alike."""


class WeightedSum(nn.Module):
    """Of one head for each of some members."""

    weights: Tensor

    def __init__(self, heads: Mapping[int, nn.Module], weights: Tensor) -> None:
        super().__init__()
        self.heads = nn.ModuleDict({str(member): head for member, head in heads.items()})
        self.register_buffer("weights", weights)

    def forward(self, features: Sequence[Tensor]) -> Tensor:
        return (
            torch.stack([head(features[int(member)]) for member, head in self.heads.items()], dim=2)
            @ self.weights
        )


class Blend(Classifier):
    """The label heads' answer for each view, weighted by how likely that view is, plus the pooled heads' mean
    answer. Neither depends on the order of the views, so it is exactly as invariant as the set of them."""

    sees = "members"
    sizes: Tensor
    posed_weight: Tensor

    def __init__(self, sums: Mapping[str, WeightedSum], sizes: Tensor, posed_weight: Tensor) -> None:
        nn.Module.__init__(self)
        self.sums = nn.ModuleDict({role: sums[role] for role in ROLES if role in sums})
        self.register_buffer("sizes", sizes)
        self.register_buffer("posed_weight", posed_weight)
        self._sizes: list[int] = sizes.tolist()

    @classmethod
    def restored(cls, schema: Schema, width: int, arrays: Mapping[str, NDArray[Any]]) -> Self:
        sums = {}
        for role in (each for each in ROLES if f"sums.{each}.weights" in arrays):
            stored = {
                at: tensors_under(arrays, f"sums.{role}.heads.{at}.") for at in range(len(arrays["sizes"]))
            }
            heads = {
                at: Forest(**each) if "roots" in each else LinearHead(**each)
                for at, each in stored.items()
                if each
            }
            sums[role] = WeightedSum(heads, torch.as_tensor(arrays[f"sums.{role}.weights"]))
        blend = cls(sums, *(torch.as_tensor(arrays[name]) for name in ("sizes", "posed_weight")))
        if blend.pooled(blend(torch.zeros(1, *schema.shape))[None]).shape != (1, len(schema.classes)):
            raise LookupError("Its heads have other outputs than its data has classes.")
        return blend

    def forward(self, features: Tensor) -> Tensor:
        by_member = torch.split(features, self._sizes, dim=1)
        return torch.cat([each(by_member) for each in self.sums.values()], dim=1)

    def pooled(self, by_view: Tensor) -> Tensor:
        if len(self.sums) == 1:
            return by_view.mean(dim=0)
        outputs = by_view.shape[2] // 2
        label, pose, pooled = torch.split(by_view, [outputs, 1, outputs], dim=2)
        return self.posed_weight * in_usual_pose(label, pose[:, :, 0]) + pooled.mean(dim=0)
