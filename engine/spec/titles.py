"""What the methods and the rules of selection are called, and which data each method fits."""

from typing import get_args

from asymmetry.engine.data.modalities.registry import MODALITIES
from asymmetry.engine.data.spec import DataKind
from asymmetry.engine.spec.events import Compared, FitStarted, MethodName, Selection

TITLES = {
    "search": "The search",
    "erm": "Pooled (ERM)",
    "robust": "Robust",
    "adaptation": "Domain adaptation",
    "irm": "IRMv1",
    "vrex": "V-REx",
    "icp": "ICP",
}
SELECTION_RULES: dict[Selection, str] = {
    "invariance": "by validation loss plus what knowing the environment would add",
    "validation": "by validation loss",
    "leave-one-out": "by the loss on each environment, when left out of training",
    "oracle": "on the test set (oracle), so their test results are too good",
}

ON_FEATURES = {"learnt": "", "frozen": " on frozen features", "columns": " on the columns"}


def methods_for(kind: DataKind) -> tuple[MethodName, ...]:
    """ICP chooses among columns."""
    return tuple(name for name in get_args(MethodName) if MODALITIES[kind].has_columns or name != "icp")


def method_title(compared: Compared) -> str:
    return TITLES[compared.method] + " (oracle)" * compared.oracle


def fit_title(fit: FitStarted) -> str:
    weight = "" if fit.weight is None else f", weight {fit.weight:,g}"
    return (
        TITLES[fit.method or "erm"]
        + ON_FEATURES[fit.features]
        + weight
        + (f", without {fit.left_out}" if fit.left_out else "")
    )


def activity(fit: FitStarted) -> str:
    if fit.method:
        return f"Training across environments: {fit_title(fit)}"
    if fit.role == "class":
        return f"Scoring the hypothesis that depends on {', '.join(fit.edges) or 'nothing'}"
    return {
        "check": f"Testing {fit.trying}",
        "gate": "Learning to tell changed examples from those as recorded",
        "test": "Measuring the model",
        "baseline test": "Measuring the plain model",
        "baseline": "Fitting the plain model",
        "fold": "Training again, without other examples",
        "refit": "Training again, on all the examples",
    }.get(fit.role, "Fitting an invariant model")
