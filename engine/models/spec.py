"""All that is needed, beside the experiment and the weights, to build a model again."""

from pydantic import BaseModel, ConfigDict, Field

from asymmetry.engine.events import Edges
from asymmetry.engine.symmetries.join import JoinPlan


class ModelSpec(BaseModel):
    model_config = ConfigDict(frozen=True)

    edges: Edges
    join: JoinPlan
    network: str
    """Its name in the registry of networks."""
    width: int = Field(ge=1, le=2048)
    weighs_views: tuple[str, ...] = ()
    """For an orbit model: the symmetries for which an extra output says how likely a view is."""
    regresses: bool = False
    """Whether it has one output, a numeric label, in place of one for each class."""
