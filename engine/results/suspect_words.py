"""A result's suspects in plain sentences, and as JSON."""

from typing import Any

from asymmetry.engine.core.phrases import count, quoted
from asymmetry.engine.results.phrases import listed
from asymmetry.engine.results.result import Result
from asymmetry.engine.suspects.record import Suspect, WorstGroup

QUESTION = "Will this be there, and mean the same, where the model is used?"
REASONS = {
    "meaningless": "It should say nothing about the label.",
    "stamped": "It is the same in every picture that has it.",
    "abrupt": "It is either there or not, and some examples clearly break its tie to the label.",
    "alone": "It gives away far more than anything else, as a leak of the label does.",
    "unstable": "Its tie to the label differs between the environments.",
}


def is_ignored(result: Result, suspect: Suspect) -> bool:
    return result.finished is not None and suspect.name in result.finished.ignored


def listed_apart(result: Result) -> list[Suspect]:
    """Those that the Answer shows as suspects. A calm one that was tested as a symmetry shows as that."""
    tested = {each.symmetry for each in result.evidence}
    found = result.suspects.found if result.suspects else ()
    return [each for each in found if each.alarm or each.name not in tested]


def is_alarming(result: Result, suspect: Suspect) -> bool:
    """An alarm ends when the model ignores the suspect, or the user chooses to keep it."""
    return bool(suspect.alarm) and not (suspect.kept or is_ignored(result, suspect))


def alarming(result: Result) -> list[Suspect]:
    return [each for each in (result.suspects.found if result.suspects else ()) if is_alarming(result, each)]


def sentence(suspect: Suspect, *, numeric: bool = False) -> str:
    own = f"with {suspect.label}" if numeric else f"of {quoted(suspect.label)}"
    return (
        f"{suspect.subject} goes with the label: {suspect.shares[suspect.label]:.0%} of the examples {own} "
        f"{suspect.showing}, against {suspect.others:.0%} of the others."
    )


def evidence(suspect: Suspect) -> list[str]:
    """What stands under its sentence."""
    gaps = ", ".join(f"{100 * gap:.0f} in {name}" for name, gap in suspect.by_environment.items())
    lines = [
        REASONS.get(suspect.alarm, ""),
        f"It accounts for about {suspect.lean:.0%} of how the model tells those examples from the others.",
        gaps and f"In points, that class shows it more often by {gaps}.",
        _group_sentence(suspect),
        suspect.hindrance,
    ]
    return list(filter(None, lines))


def _group_sentence(suspect: Suspect) -> str:
    def scored(group: WorstGroup) -> str:
        which = f"{count(group.examples, 'example')} of {quoted(group.label)}"
        return f"{group.accuracy:.0%} ({which} {'with' if group.shows else 'without'} it)"

    if suspect.before is None:
        return ""
    if suspect.after is None:
        return f"The worst group scores {scored(suspect.before)}."
    return f"The worst group scored {scored(suspect.before)}, and now scores {scored(suspect.after)}."


def headline(result: Result) -> str:
    """Empty where nothing gives cause for alarm."""
    if not (found := alarming(result)):
        return ""
    names = listed([quoted(each.name) for each in found[:3]])
    return f"The model may lean on a shortcut: {names}. Its score holds only where that stays as it is."


def scope(result: Result) -> str:
    """What was checked, and what was not. Empty for a result that has no suspects."""
    if (suspects := result.suspects) is None:
        return ""
    checked = f"Checked for shortcuts: {'; '.join(suspects.checked)}. " * bool(suspects.checked)
    return f"{checked}Not checked: {'; '.join(suspects.unchecked)}."


def details(result: Result) -> list[str]:
    found = result.suspects.found if result.suspects else ()
    told = [each for each in found if each.alarm or is_ignored(result, each)]
    names = {each.name for each in told}
    lines = [" ".join([sentence(each, numeric=result.numeric), *evidence(each)]) for each in told]
    if calm := [each.name for each in found if each.name not in names and each.lean > 0]:
        lines.append(f"The model {'also ' * bool(told)}uses {listed(calm[:4])}, with no sign of a shortcut.")
    return [*lines, *filter(None, [scope(result)])]


def json_of(suspect: Suspect, *, numeric: bool) -> dict[str, Any]:
    return {
        "name": suspect.name,
        "sentence": sentence(suspect, numeric=numeric),
        "examples": list(suspect.examples),
        **suspect.model_dump(mode="json", exclude={"subject", "showing"}),
    }


def as_json(result: Result) -> list[dict[str, Any]]:
    return [
        json_of(each, numeric=result.numeric) | {"ignored": is_ignored(result, each)}
        for each in (result.suspects.found if result.suspects else ())
    ]
