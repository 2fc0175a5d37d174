"""The methods by name."""

from asymmetry.engine.environments.methods.adaptation import Adaptation
from asymmetry.engine.environments.methods.erm import Pooled
from asymmetry.engine.environments.methods.icp import CausalPrediction
from asymmetry.engine.environments.methods.irm import InvariantRisk
from asymmetry.engine.environments.methods.method import Method
from asymmetry.engine.environments.methods.robust import Robust
from asymmetry.engine.environments.methods.vrex import RiskVariance
from asymmetry.engine.events import MethodName

_ALL: tuple[type[Method], ...] = (Pooled, Robust, Adaptation, InvariantRisk, RiskVariance, CausalPrediction)
METHODS: dict[MethodName, type[Method]] = {method.name: method for method in _ALL}
