"""A finished run in the user's words: what the window's Answer view and the report's first page say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from asymmetry.engine.core.phrases import count, quoted
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.results import findings, summary
from asymmetry.engine.results.phrases import listed, metric_text, percent
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.events import Finished, Judged
from asymmetry.engine.stats.evidence import is_unopposed

CONFUSIONS_NAMED = 2
WORTH_ADVISING = 2
"""Ignoring a symmetry is advised where a change would save so many times what it costs without one."""
Tone = Literal["holds", "changes", "open"]


@dataclass(frozen=True)
class Outlook:
    """One model's accuracy on held-out examples. None where it was not measured."""

    as_it_is: float | None = None
    if_it_changes: float | None = None
    """With the labels as they were."""


@dataclass(frozen=True)
class Picture:
    captions: tuple[str, str]
    examples: NDArray[Any]


@dataclass(frozen=True)
class SymmetryAnswer:
    name: str
    tone: Tone
    sentence: str
    picture: Picture | None
    heeding: Outlook
    ignoring: Outlook
    is_heeded: bool
    """By the result's model, at least for examples like those that it learnt from."""
    has_choice: bool
    """Not so for a shortcut, or for what changes nothing."""
    is_hedged: bool = False
    """The model ignores it for the examples that look changed."""


def has_answer(result: Result) -> bool:
    return result.status == "finished" and result.model is not None and result.started is not None


def symmetry_answers(result: Result) -> list[SymmetryAnswer]:
    """Empty where there was no search."""
    finished, evidence = result.finished, {each.symmetry: each for each in result.all(Judged)}
    if not has_answer(result) or finished is None or finished.method:
        return []
    answers = []
    for kind in result.experiment.symmetry:
        name, judged = kind.name, evidence.get(kind.name)
        tone, sentence = _said(result, finished, name, judged)
        heeding, ignoring = _outlooks(result, finished, name, judged)
        picture = _picture(result, name, judged, is_property=kind.form == "property")
        has_choice = not (judged and (judged.shortcut or judged.inert))
        if is_hedged := name in finished.hedged:
            sentence += " The model ignores it only for examples that look changed."
        answers.append(
            SymmetryAnswer(
                name,
                tone,
                sentence,
                picture,
                heeding,
                ignoring,
                name not in finished.ignored,
                has_choice,
                is_hedged,
            )
        )
    return answers


def recommendation(result: Result) -> list[str]:
    """Which model this is, and when another would serve better."""
    if not (answers := symmetry_answers(result)) or (finished := result.finished) is None:
        return [summary.verdict(result)]
    ignored = [*finished.ignored, *finished.hedged]
    answers = [each for each in answers if not each.is_hedged]
    heeded = [each.name for each in answers if each.is_heeded]
    if finished.worse_than_plain == "test":
        sentences = [
            f"Do not rely on this model yet. It ignores {listed(ignored)}, and your test set objects: try "
            f"heeding {'that' if len(ignored) == 1 else 'one of them'}."
        ]
    elif not all(each.learnt for each in result.all(Judged)):
        sentences = ["Do not rely on this model yet. It explains little more of the label than a guess."]
    elif not ignored:
        sentences = ["Use this model while conditions stay as they were in your data. It ignores nothing."]
    else:
        how = f"it ignores {'that' if len(ignored) == 1 else 'them'}"
        sentences = [
            f"Use this model even if {listed(ignored, 'or')} changes{'' if finished.hedged else f': {how}'}."
        ]
        sentences += findings.treatment_sentences(result)[: bool(finished.hedged)]
        sentences += [f"It relies on {listed(heeded)}."] * bool(heeded)
    return [*sentences, *filter(None, map(_advice, answers))]


def _advice(each: SymmetryAnswer) -> str:
    usual, exposed, ignoring = each.heeding.as_it_is, each.heeding.if_it_changes, each.ignoring.if_it_changes
    if not (each.is_heeded and each.has_choice) or usual is None or exposed is None or ignoring is None:
        return ""
    if ignoring - exposed <= WORTH_ADVISING * max(0, usual - ignoring):
        return ""
    return (
        f"If {each.name} will change while the labels stay, choose the model that ignores it: "
        f"{percent(ignoring)} against {percent(exposed)}."
    )


def risks(result: Result) -> list[str]:
    finished, lines = result.finished, list[str]()
    if finished and finished.worse_than_plain:
        ours, plain = (
            metric_text(getattr(each, finished.worse_than_plain) or 0, result.numeric)
            for each in finished.metrics
        )
        where = "On your test set" if finished.worse_than_plain == "test" else "Where nothing changes"
        lines.append(
            f"{where}, it is clearly worse than a model that ignores nothing: {ours} against {plain}."
        )
    return [*lines, *(summary.class_sentences(finished) if finished else ()), *findings.cautions(result)]


def next_steps(result: Result) -> list[str]:
    finished, started, steps = result.finished, result.started, []
    if finished is None or started is None:
        return []
    if undecided := [name for name in finished.unclear if name not in result.assumed]:
        steps.append(
            f"Settle {listed(undecided)}: bring more examples or, if you know the answer, choose the model "
            "yourself."
        )
    if unseen := findings.unseen(result):
        steps.append(
            f"Check that a change of {listed(unseen, 'or')} cannot alter a label. Your data could hardly say."
        )
    if stretches := summary.stretches_sentence(result):
        steps.append(f"{stretches} Later days may differ more, so check the model on them.")
    if not started.test_examples:
        steps.append("Try the model on new, labelled examples, recorded where it will be used.")
    steps.append("Predict new examples with it, or export it for your own programs.")
    return steps


def class_grid(result: Result) -> list[tuple[str, list[tuple[str, Tone]]]]:
    """For each class, what each symmetry does to it. Empty where none was tested."""
    evidence = {each.symmetry: each for each in result.all(Judged)}
    if not (evidence and result.started and symmetry_answers(result)):
        return []
    classes = result.started.data.classes
    columns = [_cells(classes, evidence.get(name)) for name in result.experiment.names]
    return [(label, [each[at] for each in columns]) for at, label in enumerate(classes)]


def choice_note(result: Result) -> str:
    """What the accuracies of the choices are."""
    measure = (
        "how often a prediction falls in the right range of the label" if result.numeric else "accuracies"
    )
    return f"These are {measure} on held-out examples, which were changed with their labels kept."


def _cells(classes: Sequence[str], judged: Judged | None) -> list[tuple[str, Tone]]:
    passes_for = {each.label: each.confused_with for each in (judged.affected if judged else ())}
    return [_cell(label, judged, passes_for.get(label)) for label in classes]


def _cell(label: str, judged: Judged | None, other: str | None) -> tuple[str, Tone]:
    """`other` is the class that it passes for."""
    if judged is None:
        return "not tested", "open"
    if judged.shortcut or judged.inert or is_unopposed(judged):
        return findings.reading(judged), "open"
    if judged.verdict == "depends" and other:
        return f"passes for {other}", "changes"
    if label in judged.too_small:
        return "too few examples", "open"
    if judged.verdict == "unclear":
        return "unclear", "open"
    if judged.verdict == "invariant":
        return "holds", "holds"
    return "no change found" if judged.exposure or judged.affected else "not tested by class", "open"


def _said(result: Result, finished: Finished, name: str, judged: Judged | None) -> tuple[Tone, str]:
    if judged is None:
        if name in result.assumed:
            verb = "ignore" if name in finished.ignored else "keep"
            return "open", f"You chose to {verb} {name}, so it was not tested."
        depends = name in finished.depends
        return (
            "changes" if depends else "holds",
            f"The label {'depends' if depends else 'does not depend'} on {name}.",
        )
    if judged.shortcut:
        return "changes", findings.shortcut_sentence((name,))
    if judged.inert:
        return "open", f"A change of {name} leaves every example as it is."
    if group := findings.stand_ins_sentence(result, judged):
        return "changes" if judged.verdict == "depends" else "open", group
    if judged.verdict == "unclear" and not judged.learnt:
        return "open", f"The model explains too little of the label to tell whether it depends on {name}."
    if judged.verdict == "unclear":
        return "open", f"Your data cannot tell whether the label depends on {name}."
    if is_unopposed(judged):
        return (
            "open",
            f"A change of {name} is hardly seen in your data, so it cannot show whether that matters.",
        )
    if judged.verdict == "invariant":
        return "holds", f"The label does not depend on {name}."
    assert result.started is not None
    return "changes", f"The label depends on {name}{_confusions(judged, result.started.data)}.{_safe(judged)}"


def _confusions(judged: Judged, schema: Schema) -> str:
    if schema.amount or not judged.affected:
        return ""
    worst = judged.affected[:CONFUSIONS_NAMED]
    named = [f"{quoted(each.label)} passes for {quoted(each.confused_with)}" for each in worst]
    more = max(len(judged.affected), judged.affected_classes) - len(named)
    others = [f"{count(more, 'more class', 'more classes')} for another"] * (more > 0)
    return f": once it is changed, {listed([*named, *others])}"


def _safe(judged: Judged) -> str:
    if judged.safe is None or judged.safe[0] == judged.safe[1]:
        return ""
    return f" It holds within this {judged.amount}: {findings.safe_range(judged.safe)}."


def _outlooks(
    result: Result, finished: Finished, name: str, judged: Judged | None
) -> tuple[Outlook, Outlook]:
    """Of a model that heeds it, and of one that ignores it, for which a change makes no difference."""
    if judged and judged.accuracy is not None and judged.price:
        heeding, ignoring = judged.accuracy, min(1.0, max(0.0, judged.accuracy - judged.price.share))
        exposed = min(1.0, max(0.0, heeding - judged.exposure.share)) if judged.exposure else None
        return Outlook(heeding, exposed), Outlook(ignoring, ignoring)
    # What was not tested has only the run's two models to show.
    ours, plain = finished.accuracy.validation, finished.baseline_accuracy.validation
    shift = next((each for each in finished.simulated if each.symmetry == name and not result.numeric), None)
    if name not in finished.ignored:
        return Outlook(ours, shift.model if shift else None), Outlook()
    return Outlook(plain, shift.baseline if shift else None), Outlook(ours, ours)


def _picture(result: Result, name: str, judged: Judged | None, *, is_property: bool) -> Picture | None:
    if (
        (exhibit := result.exhibits.get(name)) is None
        or result.started is None
        or exhibit.dtype.kind not in "uf"
    ):
        return None
    pair = (2, *result.started.data.shape)
    if exhibit.shape == pair:
        return Picture(("Low", "High") if is_property else ("As recorded", "Changed"), exhibit)
    if not (judged and judged.affected and exhibit.shape[1:] == pair and len(exhibit)):
        return None
    worst = judged.affected[0]
    passes = f"Passes for {worst.confused_with}" if judged.verdict == "depends" else "Changed"
    return Picture((worst.label, passes), exhibit[0])
