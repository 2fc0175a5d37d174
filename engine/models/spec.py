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
