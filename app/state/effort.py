"""How long the open experiment would take, in words."""

from asymmetry.app.state.downloads import backbone_of, without_weights
from asymmetry.app.state.session import Session
from asymmetry.engine.frontend.experiments import estimated_seconds
from asymmetry.engine.frontend.system import count

UNITS = {"hour": 3600, "minute": 60, "second": 1}
ROUND_NUMBERS = (1, 2, 3, 5, 10, 20, 30, 45)


def time_for(session: Session, effort: str) -> str:
    """Empty until the data is read and the symmetries are checked."""
    experiment, dataset, checked = session.experiment, session.loading.dataset, session.checks.value
    if not (dataset and checked and (experiment.symmetry or session.has_environments)):
        return ""
    backbone = backbone_of(experiment, dataset.schema)
    if backbone and session.downloads.allows(backbone) is False and not backbone.local_file():
        experiment, backbone = without_weights(experiment), None
    training = experiment.training.model_copy(update={"effort": effort})
    experiment = experiment.model_copy(update={"training": training})
    return roughly(estimated_seconds(experiment, dataset, checked.bound, pretrained=backbone is not None))


def is_fixed(session: Session) -> bool:
    """Whether the effort changes nothing."""
    return session.experiment.asks_for_network


def roughly(seconds: float) -> str:
    unit = next((name for name, length in UNITS.items() if seconds >= 0.85 * length), "second")
    amount = max(1.0, seconds / UNITS[unit])
    if amount > 60:
        return f"about {count(round(amount / 24), 'day')}"
    return f"about {count(min(ROUND_NUMBERS, key=lambda each: max(each / amount, amount / each)), unit)}"
