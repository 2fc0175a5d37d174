"""All that is needed, beside the experiment and the weights, to build a model again."""

from typing import Any, NamedTuple

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from asymmetry.engine.spec.events import Edges
from asymmetry.engine.symmetries.join import JoinPlan


class ModelSpec(BaseModel):
    model_config = ConfigDict(frozen=True)

    edges: Edges
    join: JoinPlan
    network: str
    """The name of its classifier in the registry."""
    width: int = Field(ge=1, le=2048)
    weighs_views: tuple[str, ...] = ()
    """For an orbit model: the symmetries for which an extra output says how likely a view is."""
    regresses: bool = False
    """Whether it has one output, a numeric label, in place of one for each class."""
    members: tuple[str, ...] = Field(default=(), max_length=8)
    """For heads: the names of the features that they are fitted to."""
    side: int = Field(default=140, ge=14, le=518)
    """The longer side, in pixels, of the images that a DINOv2 is shown."""


class Snapshot(NamedTuple):
    """How far one fit has got, for a run that is cut short to go on from."""

    step: int
    batch_size: int
    state: NDArray[Any]
    """The weights, and then, before the last step, the optimiser's state, all in one row."""
