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
    """For a stopped search in formats 2 to 5: the symmetries for which an extra output says how likely
    a view is."""
    regresses: bool = False
    """Whether it has one output, a numeric label, in place of one for each class."""
    members: tuple[str, ...] = Field(default=(), max_length=8)
    """For heads: the names of the features that they are fitted to."""
    side: int = Field(default=140, ge=14, le=518)
    """The longer side, in pixels, of the images that a DINOv2 is shown."""
    only_properties: bool = False
    """It sees nothing but the properties, although it ignores none of them."""
    gates: Edges = ()
    """For a gate: the symmetries whose changes it tells from examples as they were recorded."""
    hedge: "Hedge | None" = None

    @property
    def hedged(self) -> Edges:
        """Those of its edges that it ignores for the examples that look changed."""
        return self.hedge.gate.gates if self.hedge else ()


class Hedge(BaseModel):
    """What a model turns to for the examples that look changed."""

    model_config = ConfigDict(frozen=True)

    gate: ModelSpec
    fallback: ModelSpec
    """It also ignores the symmetries that the gate looks for."""
    lean: float = 0.0
    """Added to the gate's log odds that an example is as it was recorded."""


class Snapshot(NamedTuple):
    """How far one fit has got, for a run that is cut short to go on from."""

    step: int
    batch_size: int
    state: NDArray[Any]
    """The weights, and then, before the last step, the optimiser's state, all in one row."""
