"""What results of earlier formats hold that today's do not."""

from dataclasses import replace

from asymmetry.engine.results.result import Result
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


def without_sketched_examples(result: Result) -> Result:
    """Format 5 flags strange examples by sketches that give its rows back, so a copy has no flags."""
    return replace(result, novelty={}) if "0.examples" in result.novelty else result
