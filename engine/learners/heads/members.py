"""The members of a blend, each with features of its own. Result files refer to their names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.learners.features.featurizer import Calibrated, Featurizer
from asymmetry.engine.learners.features.patches import PatchKernels
from asymmetry.engine.learners.features.series import CompetingKernels, DilatedKernels, IntervalQuantiles
from asymmetry.engine.learners.features.sound import SpectrogramKernels
from asymmetry.engine.learners.features.table import ClippedColumns, FourierFeatures

BACKBONE = "backbone"
PREFIX = "features."


@dataclass(frozen=True)
class Member:
    description: str
    features: type[Calibrated] | None
    """None for a pretrained network."""
    grows_trees: bool = False
    """Otherwise its heads are ridge regressions."""


MEMBERS = {
    "trees": Member("randomised trees", ClippedColumns, grows_trees=True),
    "fourier": Member("Gaussian kernels", FourierFeatures),
    "linear": Member("a linear model", ClippedColumns),
    "dilated": Member("fixed convolution kernels", DilatedKernels),
    "competing": Member("competing kernels", CompetingKernels),
    "quantiles": Member("quantiles of intervals", IntervalQuantiles),
    "patches": Member("fixed patch kernels", PatchKernels),
    "spectrogram": Member("fixed kernels on a spectrogram", SpectrogramKernels),
    BACKBONE: Member("pretrained features", None),
}


class MemberFeatures(Featurizer):
    """Those of all members, side by side, of what `source` makes of a view."""

    def __init__(self, source: Featurizer, parts: Sequence[Featurizer]) -> None:
        self._source, self._parts = source, parts
        self.sizes = [each.shape[0] for each in parts]
        self.shape, self.costly = (sum(self.sizes),), any(each.costly for each in parts)

    def __call__(self, views: Tensor) -> Tensor:
        shown = self._source(views)
        return torch.cat([each(shown) for each in self._parts], dim=1).nan_to_num(0, 0, 0)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            f"{PREFIX}{at}.{name}": array
            for at, each in enumerate(self._parts)
            for name, array in each.arrays().items()
        }


def tensors_under(arrays: Mapping[str, NDArray[Any]], prefix: str) -> dict[str, Tensor]:
    return {
        name.removeprefix(prefix): torch.as_tensor(each)
        for name, each in arrays.items()
        if name.startswith(prefix)
    }
