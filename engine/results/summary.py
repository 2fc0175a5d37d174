"""A result in plain sentences, and as the object that `run --json` prints."""

from collections.abc import Sequence
from typing import Any

from asymmetry.engine.events import ClassScored, Finished, Judged
from asymmetry.engine.results.result import Result

SELDOM = 0.25
MUCH_UNEXPLAINED = 0.25


def listed(names: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def percent(share: float) -> str:
    """Never rounds a mistake away to 100%."""
    return "100%" if share == 1 else f"{min(share, 0.999):.1%}"


def verdict(result: Result) -> str:
    finished, scored = result.finished, len(result.all(ClassScored))
    classes = f"{scored} class{'' if scored == 1 else 'es'}"
    if finished is None:
        return f"The run was cut short after scoring {classes}, and has no verdict."
    if finished.stopped and result.model is None:
        return "Stopped before any class was scored."
    depends = listed(finished.depends) or "none of the symmetries"
    ignores = f"The model ignores {listed(finished.ignored) or 'nothing'}"
    if finished.stopped:
        return f"Stopped after scoring {classes}. So far, the label seems to depend on {depends}. {ignores}."
    sentences = [f"The label depends on {depends}."] if finished.depends or not finished.unclear else []
    if finished.unclear:
        subject = "it" if sentences else "the label"
        sentences.append(f"Whether {subject} depends on {listed(finished.unclear, 'or')} is unclear.")
    return " ".join([*sentences, f"{ignores}{_comparison(result, finished)}."])


def _comparison(result: Result, finished: Finished) -> str:
    ours, plain = finished.accuracy, finished.baseline_accuracy
    if ours.test is not None and plain.test is not None:
        data = result.experiment.data
        unshifted = data.generator is not None and set(data.truth) >= set(result.experiment.names)
        # Nothing says that a user's own test set is shifted.
        where = "the shifted test" if data.generator and not unshifted else "the test set"
        figures = ours.test, plain.test
    elif ours.validation is not None and plain.validation is not None:
        where, figures = "held-out data (there is no test set)", (ours.validation, plain.validation)
    else:
        return ""
    if not finished.ignored:
        return f", so it is the plain network, and scores {percent(figures[0])} on {where}"
    return (
        f", and scores {percent(figures[0])} on {where}, where a plain network scores {percent(figures[1])}"
    )


def found_truth(result: Result) -> bool | None:
    """Whether the verdict is the one that the data was generated with. None for real data."""
    data, finished = result.experiment.data, result.finished
    if data.generator is None or finished is None or finished.stopped:
        return None
    return set(finished.depends) == set(data.truth) and not finished.unclear


def truth_sentence(result: Result) -> str:
    if (found := found_truth(result)) is None:
        return ""
    if found:
        return "That is the truth that the data was generated with."
    truth = listed(result.experiment.data.truth) or "none of them"
    unclear = result.finished is not None and result.finished.unclear
    start = "That falls short of the truth" if unclear else "That is not the truth"
    return f"{start}: the data was generated so that the label depends on {truth}."


def _evidence(judged: Judged) -> str:
    line = (
        f"Ignoring {judged.symmetry} costs {judged.cost:z.2f} nats an example ({judged.low:z.2f} to "
        f"{judged.high:z.2f}; tolerance {judged.tolerance:.2f})."
    )
    if judged.occurrence is None:
        return line
    line += f" Its occurrence in the data is {judged.occurrence:.2f}"
    return f"{line}, so the data could hardly object." if is_unopposed(judged) else f"{line}."


def is_unopposed(judged: Judged) -> bool:
    """An invariance that the data does not contradict, but does not support either."""
    return judged.verdict == "invariant" and judged.occurrence is not None and judged.occurrence < SELDOM


def cautions(result: Result) -> list[str]:
    """What should keep a user from relying on the verdict as it stands."""
    evidence = result.all(Judged)
    lines = [
        f"Ignoring {ignored} gives no guarantee, as it is not lumpable with respect to {heeded}: a change of "
        f"{ignored} that comes before one of {heeded} can still alter the prediction."
        for ignored, heeded in (result.finished.not_lumpable if result.finished else ())
    ]
    if not all(each.learnt for each in evidence):
        lines.append("No class clearly beat guessing. Bring more examples, or raise the search's steps.")
    elif any(each.verdict == "unclear" for each in evidence):
        lines.append("More examples would narrow the intervals and settle what is unclear.")
    supported = [each.symmetry for each in evidence if each.verdict == "invariant" and not is_unopposed(each)]
    if supported:
        best = min(result.all(ClassScored), key=lambda each: each.score)
        if (unexplained := (best.nll + best.comp) / best.examples) > MUCH_UNEXPLAINED:
            lines.append(
                f"The chosen class left {unexplained:.2f} nats an example unexplained. That may be noise, "
                f"but could hide a dependence on {listed(supported, 'or')} that it failed to learn."
            )
    return lines


def details(result: Result) -> list[str]:
    """What stands under the verdict, a sentence each."""
    if (finished := result.finished) is None:
        return []
    lines = [truth_sentence(result), *map(_evidence, result.all(Judged)), *cautions(result)]
    for name, error in finished.invariance_error.items():
        how = "roughly, by sampling" if name in finished.sampled else "exactly"
        measured = "" if error is None else f" (measured invariance error {error:.1g})"
        lines.append(f"The model ignores {name} {how}{measured}.")
    lines += [
        f"Simulated on held-out data, under {shift.symmetry}: {percent(shift.model)}, "
        f"and the plain network {percent(shift.baseline)}."
        + (" The old labels are kept, so a drop is expected." if shift.symmetry in finished.depends else "")
        for shift in finished.simulated
    ]
    return [line for line in lines if line]


def as_json(result: Result) -> dict[str, Any]:
    finished, started = result.finished or Finished(seconds=0), result.started
    return {
        **finished.model_dump(mode="json"),
        "device": started.device if started else None,
        "result": str(result.path) if result.path else None,
        "verdict": verdict(result),
        "score": result.experiment.search.score,
        "seed": result.experiment.seed,
        "found_truth": found_truth(result),
        "classes": [
            {**each.model_dump(mode="json"), "score": each.score} for each in result.all(ClassScored)
        ],
        "evidence": [each.model_dump(mode="json") for each in result.all(Judged)],
        "notes": list(started.notes) if started else [],
    }


def time_left(seconds: float | None) -> str:
    if seconds is None or seconds < 1:
        return ""
    return f"about {seconds:.0f} s left" if seconds < 90 else f"about {seconds / 60:.0f} min left"
