"""Settings that were the defaults of formats 1 to 4, and are no longer."""

from asymmetry.engine.spec.events import Started
from asymmetry.engine.spec.experiment import Experiment

FIRST_RULE = "held-out-cost"
"""That which judged those formats. Their evidence is of another kind than today's rule needs."""


def as_it_ran(experiment: Experiment, started: Started | None) -> Experiment:
    """Those formats knew no learner but the network, and stretched series of unequal lengths."""
    training, data = experiment.training, experiment.data
    if not experiment.reads_for_network:
        training = training.model_copy(update={"learner": "network"})
    if started and any(note.startswith("Resampled ") for note in started.notes):
        data = data.model_copy(update={"length": started.data.shape[-1]})
    return experiment.model_copy(update={"training": training, "data": data})
