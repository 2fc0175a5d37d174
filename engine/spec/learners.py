"""Which learners a run may try, and what it can afford. It imports no torch."""

from dataclasses import dataclass

from asymmetry.engine.data.images.geometry import NETWORK_SIDE
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.spec.backbones import requires_backbone
from asymmetry.engine.spec.experiment import Experiment

NETWORK_FROM = 2000
"""The examples from which a quick run tries the network too."""


@dataclass(frozen=True)
class Effort:
    searched_examples: int
    final_orbits: int
    """The most examples that pass through all their views in the final fit."""
    costly_views: int
    """Of a pretrained network: for the trials of the symmetries, and again for the final model's orbits."""
    feature_values: int
    """That the views of one fit may come to."""
    member_values: int
    """That one member's features may come to. A solve takes time by their product with the examples."""
    trees: int
    sides: tuple[int, ...]
    """The sizes of image at which a pretrained network is tried."""


EFFORTS = {
    "quick": Effort(2000, 4000, 4000, 15 * 10**7, 5 * 10**6, 200, (84, 140)),
    "thorough": Effort(8000, 16_000, 24_000, 4 * 10**8, 3 * 10**7, 500, (84, 140, 224)),
}


def races_network(experiment: Experiment, schema: Schema, examples: int, *, refits: bool) -> bool:
    """Whether the network may challenge the blends. It is too slow for a search that `refits` many times."""
    if refits and experiment.training.effort != "thorough":
        return False
    if experiment.training.learner != "auto" or requires_backbone(experiment):
        return False
    if schema.modality.has_pixels and max(schema.shape[1:]) > NETWORK_SIDE:
        return False
    return experiment.training.effort == "thorough" or examples >= NETWORK_FROM
