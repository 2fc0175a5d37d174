"""The methods by name."""

from asymmetry.engine.baselines.adaptation import Adaptation
from asymmetry.engine.baselines.erm import Pooled
from asymmetry.engine.baselines.icp import CausalPrediction
from asymmetry.engine.baselines.irm import InvariantRisk
from asymmetry.engine.baselines.method import Method
from asymmetry.engine.baselines.robust import Robust
from asymmetry.engine.baselines.vrex import RiskVariance

_ALL = (
    Method("erm", Pooled.learner),
    Method("robust", Robust.learner, (0.01, 0.1)),
    Method("adaptation", Adaptation.learner, (1, 10), warms_up=True),
    Method("irm", InvariantRisk.learner, (10, 100, 10_000), warms_up=True, penalty=InvariantRisk.penalty),
    Method("vrex", RiskVariance.learner, (10, 1000), warms_up=True, penalty=RiskVariance.penalty),
    Method("icp", lambda problem, _: CausalPrediction(problem)),
)
METHODS = {method.name: method for method in _ALL}
