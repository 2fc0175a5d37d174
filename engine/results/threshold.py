"""For two classes: the probability of the second from which a model names it."""

from dataclasses import replace

import numpy as np

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.phrases import quoted
from asymmetry.engine.results.phrases import percent
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.events import Event, Started


def why_no_threshold(result: Result) -> str:
    if result.started is None or result.numeric or len(result.started.data.classes) != 2:
        return "Only a model of two classes has a threshold."
    return ""


def with_threshold(result: Result, threshold: float | None) -> Result:
    """A copy whose predictions and exports use it. Its probabilities, and the figures of its run, stay."""
    if threshold is None:
        return result
    if reason := why_no_threshold(result):
        raise InputError(f"{result.path or 'The result'}: {reason}")
    if not 0 < threshold < 1:
        raise InputError(f"The threshold is {threshold:g}, but must lie between 0 and 1, as 0.3 does.")

    def moved(event: Event) -> Event:
        if not isinstance(event, Started):
            return event
        return event.model_copy(update={"data": event.data.model_copy(update={"threshold": threshold})})

    return replace(result, events=list(map(moved, result.events)))


def threshold_sentence(result: Result) -> str:
    """Precision and recall of the rarer class, on held-out training examples: a test set chooses nothing."""
    if not (result.started and result.finished and (counts := result.finished.at_thresholds)):
        return ""
    schema, everything = result.started.data, np.array(counts[0])
    named = np.array(counts[min(len(counts) - 1, max(1, round(len(counts) * schema.threshold)))])
    rare = int(everything[1] <= everything[0])
    taken = named if rare else everything - named
    precision = (
        f"a precision of {percent(taken[rare] / taken.sum())}" if taken.sum() else "no precision to measure"
    )
    return (
        f"It names {quoted(schema.classes[1])} from a probability of {schema.threshold:.0%}. On held-out "
        f"examples, {quoted(schema.classes[rare])} then has {precision} and a recall of "
        f"{percent(taken[rare] / max(1, everything[rare]))}."
    )
