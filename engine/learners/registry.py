"""The classifiers by name. Result files refer to these names, so a changed one takes a new one."""

from asymmetry.engine.learners.classifier import Classifier
from asymmetry.engine.learners.heads.blend import Blend
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.linear import Regression
from asymmetry.engine.learners.networks.convolutional import DeeperImageNetwork, ImageNetwork, SeriesNetwork
from asymmetry.engine.learners.networks.feature_mlp import FeatureNetwork
from asymmetry.engine.learners.networks.mlp import PropertyNetwork, TableNetwork
from asymmetry.engine.learners.networks.network import Budget, Network
from asymmetry.engine.learners.networks.plain import LinearNetwork, PlainNetwork
from asymmetry.engine.learners.sound_network import SoundNetwork

NETWORKS: dict[str, type[Network]] = {
    "table-mlp": TableNetwork,
    "series-cnn": SeriesNetwork,
    "sound-cnn": SoundNetwork,
    "image-cnn": ImageNetwork,
    "deeper-image-cnn": DeeperImageNetwork,
    "property-mlp": PropertyNetwork,
    "feature-mlp": FeatureNetwork,
    "mlp": PlainNetwork,
    "linear": LinearNetwork,
}
FOR_PROPERTIES, FOR_FEATURES, REGRESSION, BLEND = "property-mlp", "feature-mlp", "regression", "blend"
CLASSIFIERS: dict[str, type[Classifier]] = {**NETWORKS, REGRESSION: Regression, BLEND: Blend}


def new_network(hypothesis: Hypothesis, seed: int) -> Network:
    return NETWORKS[hypothesis.spec.network].seeded(hypothesis.classifier_schema, hypothesis.spec.width, seed)


def budget_of(hypothesis: Hypothesis) -> Budget:
    return NETWORKS[hypothesis.spec.network].budget
