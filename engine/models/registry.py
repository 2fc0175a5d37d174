"""The networks by name. Result files refer to these names, so a changed network takes a new one."""

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.models.convolutional import DeeperImageNetwork, ImageNetwork, SeriesNetwork
from asymmetry.engine.models.features import FeatureNetwork
from asymmetry.engine.models.mlp import PropertyNetwork, TableNetwork
from asymmetry.engine.models.network import Network
from asymmetry.engine.models.plain import LinearNetwork, PlainNetwork

NETWORKS: dict[str, type[Network]] = {
    "table-mlp": TableNetwork,
    "series-cnn": SeriesNetwork,
    "image-cnn": ImageNetwork,
    "deeper-image-cnn": DeeperImageNetwork,
    "property-mlp": PropertyNetwork,
    "feature-mlp": FeatureNetwork,
    "mlp": PlainNetwork,
    "linear": LinearNetwork,
}
FOR_PROPERTIES, FOR_FEATURES = "property-mlp", "feature-mlp"
_FOR_DATA = {"table": "table-mlp", "series": "series-cnn", "images": "deeper-image-cnn"}


def network_for(schema: Schema) -> str:
    return _FOR_DATA[schema.kind]
