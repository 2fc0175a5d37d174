"""What copies and overlapping windows mean for a result, in plain sentences."""

from asymmetry.engine.core.phrases import count
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.events import Repeats, Started

PAIRS_NAMED = 3
FLATTERED = "so the test figures may be too good."


def data_cautions(result: Result) -> list[str]:
    if (started := result.started) is None:
        return []
    lines = []
    if (copies := started.copies) and copies.clusters:
        lines.append(
            f"{count(copies.examples, 'example')} have a copy, a near copy or a transformed copy among the "
            f"others, such as {_pairs(started, copies)}. {_labels(copies)}{_kept(copies, 'copies')}"
        )
        if copies.in_test:
            lines.append(
                f"{_tested(started, copies)} a copy in the training data, {FLATTERED} Remove those from the "
                "test set."
            )
    if (windows := started.windows) and windows.clusters:
        lines.append(
            f"{windows.examples:,} series overlap others, as windows cut from one recording do, such as "
            f"{_pairs(started, windows)}. {_kept(windows, 'overlapping windows')} Windows that do not "
            'overlap can be alike too: name each one\'s recording as "group" under [data].'
        )
        if windows.in_test:
            lines.append(
                f"{_tested(started, windows)} an overlap with the training data, {FLATTERED} Take the test "
                "set from other recordings."
            )
    return lines


def coincidence_sentence(result: Result) -> str:
    if not (result.started and result.started.copies and (number := result.started.copies.by_chance)):
        return ""
    return (
        f"{count(number, 'example equals', 'examples equal')} another, as is or transformed. Chance "
        "explains that where so few values are possible, so they count as separate observations."
    )


def example_name(started: Started, position: int) -> str:
    """Counted from 1, in the order in which the labelled examples were read."""
    size = started.train_examples + started.validation_examples
    return f"example {position + 1}" if position < size else f"test example {position - size + 1}"


def _pairs(started: Started, repeats: Repeats) -> str:
    return "; ".join(
        " and ".join(example_name(started, each) for each in pair) for pair in repeats.pairs[:PAIRS_NAMED]
    )


def _labels(copies: Repeats) -> str:
    return f"Among the copies of {copies.other_label:,} of them, the labels differ. " * bool(
        copies.other_label
    )


def _kept(repeats: Repeats, noun: str) -> str:
    if repeats.parted:
        return (
            f"Too few groups would remain if all {noun} stayed on one side of each split, so the held-out "
            "figures and the verdicts may be too good. Bring more independent examples."
        )
    return f"Each set of {noun} stays on one side of every split, and counts as one observation."


def _tested(started: Started, repeats: Repeats) -> str:
    verb = "has" if repeats.in_test == 1 else "have"
    return f"{repeats.in_test:,} of the {count(started.test_examples, 'test example')} {verb}"
