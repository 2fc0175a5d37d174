"""A finished run in the user's words: what the Answer says, in the window and in the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.phrases import count, quoted
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.thumbnails import shrunk
from asymmetry.engine.results import findings, summary, suspect_words
from asymmetry.engine.results.phrases import in_brief, listed, metric_text, nats
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.events import Finished, Judged
from asymmetry.engine.spec.titles import TITLES
from asymmetry.engine.stats.evidence import is_unopposed, tolerated
from asymmetry.engine.symmetries.kind import Kind

CONFUSIONS_NAMED, MOST_ADVISED = 2, 2
WORTH_ADVISING = 2
"""Ignoring a symmetry is advised where a change would save so many times what it costs without one."""
Tone = Literal["alarm", "changes", "open", "holds"]
LAWS: dict[str, tuple[Tone, str]] = {
    "invariant": ("holds", "Holds"),
    "depends": ("changes", "Fails"),
    "unclear": ("open", "Unclear"),
}
"""By verdict, the tone and the word for a symmetry that moves the label."""


@dataclass(frozen=True)
class Outlook:
    """One model's accuracy on held-out examples. None where it was not measured."""

    as_it_is: float | None = None
    if_it_changes: float | None = None
    """With the labels as they were."""


@dataclass(frozen=True)
class Picture:
    captions: Sequence[tuple[str, str]]
    pairs: NDArray[Any]


@dataclass(frozen=True)
class SymmetryAnswer:
    name: str
    tone: Tone
    badge: str
    sentence: str
    remarks: tuple[str, ...]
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
    for kind in _named(result):
        name, judged = kind.name, evidence.get(kind.name)
        tone, badge, sentence = _said(result, finished, name, judged)
        heeding, ignoring = _outlooks(result, finished, name, judged)
        picture = _picture(result, name, judged, is_property=kind.form == "property")
        has_choice = not (judged and (judged.shortcut or judged.inert))
        remarks = _evidence(judged) if judged and has_choice else []
        if is_hedged := name in finished.hedged:
            remarks.insert(0, "This model ignores it only for examples that look changed.")
        answers.append(
            SymmetryAnswer(
                name,
                tone,
                badge,
                sentence,
                tuple(remarks),
                picture,
                heeding,
                ignoring,
                name not in finished.ignored,
                has_choice,
                is_hedged,
            )
        )
    return answers


def headline(result: Result) -> str:
    """The one thing to know."""
    finished = result.finished
    assert finished is not None
    if names := [quoted(each.name) for each in suspect_words.alarming(result)]:
        return f"The model may lean on a shortcut: {listed([*names[:2], *['more'] * (len(names) > 2)])}."
    if finished.method:
        return f"The model is that of {TITLES[finished.method]}{' (oracle)' * finished.oracle}."
    tested = _tested(result)
    depends, unclear = (
        [name for name in each if name in tested] for each in (finished.depends, finished.unclear)
    )
    if finished.shortcuts:
        return f"Do not rely on {in_brief(finished.shortcuts, 'or')}."
    laws = [each.name for each in _named(result) if each.label_effect and each.name in tested]
    if plain := [name for name in depends if name not in laws]:
        return f"The label depends on {in_brief(plain)}."
    if depends:
        return f"The data contradicts {in_brief(depends)}."
    if unclear:
        return f"Whether the label depends on {in_brief(unclear, 'or')} is unclear."
    if laws:
        return f"The data agrees with {in_brief(tested)}."
    if tested:
        limit = ", as far as the data shows" * bool(findings.unseen(result))
        other = "other " * (len(tested) < len(result.experiment.names))
        return f"The label depends on none of the {other}symmetries{limit}."
    if finished.ignored:
        return f"The model ignores {in_brief(_spelt(result, finished.ignored))}, as you chose."
    suspects = sorted(result.suspects.found if result.suspects else (), key=lambda each: -each.lean)
    if leans := [quoted(each.name) for each in suspects if each.lean > 0]:
        return f"The model leans most on {listed(leans[:2])}."
    return "This is a plain model."


def scope(result: Result) -> str:
    """What was checked, and what was not."""
    tested = _tested(result)
    untested = [each.name for each in _named(result) if each.name not in tested]
    return " ".join(
        [
            *[f"Tested: {in_brief(tested)}."] * bool(tested),
            *[f"Not tested: {in_brief(untested)}."] * bool(untested),
            suspect_words.scope(result) or f"No {'other ' * bool(tested)}change was checked.",
        ]
    )


def _named(result: Result) -> list[Kind]:
    """The symmetries, less the suspects that have become some."""
    suspects = {each.name for each in suspect_words.listed_apart(result)}
    return [each for each in result.experiment.symmetry if each.name not in suspects]


def _spelt(result: Result, names: Sequence[str]) -> list[str]:
    """A suspect's name is a phrase, which needs quotes within a sentence."""
    suspects = {each.name for each in suspect_words.listed_apart(result)}
    return [quoted(name) if name in suspects else name for name in names]


def _tested(result: Result) -> list[str]:
    judged = {each.symmetry for each in result.all(Judged)}
    searched = result.finished is not None and not result.finished.method
    return [
        name
        for name in result.experiment.names
        if searched and (name in judged or name not in result.assumed)
    ]


def beside_its_peers(result: Result) -> dict[str, float]:
    """The model's one figure, then those of a plain model, unless it is one, and of guessing."""
    finished = result.finished
    assert finished is not None
    if not (figures := summary.headline_figures(result, finished)):
        return {}
    ours, plain, guess = figures
    peers = {"Plain model": None if summary.is_plain(finished) else plain, "Guessing": guess}
    return {"This model": ours} | {title: each for title, each in peers.items() if each is not None}


def recommendation(result: Result) -> list[str]:
    """Which model this is, and when another would serve better."""
    answers, finished = symmetry_answers(result), result.finished
    if finished is None or finished.method:
        return []
    ignored = _spelt(result, [*finished.ignored, *finished.hedged])
    answers = [each for each in answers if not each.is_hedged]
    heeded = [each.name for each in answers if each.is_heeded]
    if finished.worse_than_plain == "test":
        sentences = [
            f"Do not rely on this model yet. It ignores {listed(ignored)}, and your test set objects: try "
            f"heeding {'that' if len(ignored) == 1 else 'one of them'}."
        ]
    elif not all(each.learnt for each in result.all(Judged)):
        sentences = ["Do not rely on this model yet. It explains little more of the label than a guess."]
    elif suspect_words.alarming(result):
        sentences = ["This score holds only where the suspects stay as they are. Decide on each first."]
    elif not ignored:
        sentences = ["Use this model while conditions stay as they were in your data. It ignores nothing."]
    else:
        verb = "allows for" if any(each.label_effect for each in result.experiment.symmetry) else "ignores"
        how = f"it {verb} {'that' if len(ignored) == 1 else 'them'}"
        sentences = [
            f"Use this model even if {_any_of(ignored)} changes{'' if finished.hedged else f': {how}'}."
        ]
        sentences += findings.treatment_sentences(result)[: bool(finished.hedged)]
        sentences += [f"It relies on {in_brief(heeded)}."] * bool(heeded)
    return [*sentences, *list(filter(None, map(_advice, answers)))[:MOST_ADVISED]]


def _any_of(names: Sequence[str]) -> str:
    return brief if (brief := in_brief(names, "or")) == listed(names, "or") else f"any of {brief}"


def _advice(each: SymmetryAnswer) -> str:
    usual, exposed, ignoring = each.heeding.as_it_is, each.heeding.if_it_changes, each.ignoring.if_it_changes
    if not (each.is_heeded and each.has_choice) or usual is None or exposed is None or ignoring is None:
        return ""
    if ignoring - exposed <= WORTH_ADVISING * max(0, usual - ignoring):
        return ""
    return (
        f"If {each.name} will change while the labels stay, choose the model that ignores it: "
        f"it then gains {100 * (ignoring - exposed):.0f} points."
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
            f"Settle {in_brief(undecided)}: bring more examples or, if you know the answer, choose the model "
            "yourself."
        )
    if unseen := findings.unseen(result):
        steps.append(
            f"Check that a change of {_any_of(unseen)} cannot alter a label. Your data could hardly say."
        )
    if stretches := summary.stretches_sentence(result):
        steps.append(f"{stretches} Later days may differ more, so check the model on them.")
    if not started.test_examples:
        steps.append("Try the model on new, labelled examples, recorded where it will be used.")
    return steps


def class_grid(result: Result) -> list[tuple[str, list[str]]]:
    """For each class, what each symmetry does to it. Empty where none was tested."""
    evidence = {each.symmetry: each for each in result.all(Judged)}
    is_by_class = evidence and not any(each.in_r_squared for each in evidence.values())
    if not (is_by_class and result.started and symmetry_answers(result)):
        return []
    classes = result.started.data.classes
    columns = [_cells(classes, evidence.get(name)) for name in result.experiment.names]
    return [(label, [each[at] for each in columns]) for at, label in enumerate(classes)]


def _cells(classes: Sequence[str], judged: Judged | None) -> list[str]:
    passes_for = {each.label: each.confused_with for each in (judged.affected if judged else ())}
    return [_cell(label, judged, passes_for.get(label)) for label in classes]


def _cell(label: str, judged: Judged | None, other: str | None) -> str:
    """`other` is the class that it passes for."""
    if judged is None:
        return "not tested"
    if judged.shortcut or judged.inert or is_unopposed(judged):
        return findings.reading(judged)
    if judged.verdict == "depends" and other:
        return f"passes for {other}"
    if label in judged.too_small:
        return "too few examples"
    if judged.verdict != "depends":
        return "holds" if judged.verdict == "invariant" else "unclear"
    return "no change found" if judged.exposure or judged.affected else "not tested by class"


def _said(result: Result, finished: Finished, name: str, judged: Judged | None) -> tuple[Tone, str, str]:
    """The tone, the verdict in a word or two, and the sentence."""
    if judged is None and name in result.assumed:
        verb = "ignore" if name in finished.ignored else "keep"
        return "open", "Your choice", f"You chose to {verb} {name}, so it was not tested."
    if judged is None and name in finished.depends:
        return "changes", "Depends", f"The label depends on {name}."
    if judged is None:
        return "holds", "Harmless", f"The label does not depend on {name}."
    if judged.shortcut:
        return "alarm", "Shortcut", findings.shortcut_sentence((name,))
    if law := findings.law_sentence(result, judged):
        return (*LAWS[judged.verdict], law)
    if judged.inert:
        return "holds", "No effect", f"A change of {name} leaves every example as it is."
    if findings.stand_ins_sentence(result, judged):
        if judged.verdict == "depends":
            return "changes", "Depends", f"The label needs {name}, or others that duplicate it."
        return "open", "Stands in", f"The label can do without {name}, as long as others stand in for it."
    if judged.verdict == "unclear":
        why = (
            "Your data cannot tell" if judged.learnt else "The model explains too little of the label to tell"
        )
        return "open", "Unclear", f"{why} whether the label depends on {name}."
    if is_unopposed(judged):
        return (
            "open",
            "Never seen",
            f"A change of {name} is hardly seen in your data, so it cannot show whether that matters.",
        )
    if judged.verdict == "invariant":
        return "holds", "Harmless", f"The label does not depend on {name}."
    assert result.started is not None
    return "changes", "Depends", f"The label depends on {name}{_confusions(judged, result.started.data)}."


def _evidence(judged: Judged) -> list[str]:
    lines = [
        f"Changed copies contradict their labels by {nats(judged.cost)} ({nats(judged.low)} to "
        f"{nats(judged.high)}), where {nats(tolerated(judged))} is tolerated and 0.5 is a label that "
        "always flips."
    ]
    if judged.occurrence is not None:
        lines.append(f"Your data shows about {judged.occurrence:.0%} of this variation.")
    return lines


def _confusions(judged: Judged, schema: Schema) -> str:
    if schema.amount or not judged.affected:
        return ""
    worst = judged.affected[:CONFUSIONS_NAMED]
    named = [f"{quoted(each.label)} passes for {quoted(each.confused_with)}" for each in worst]
    more = max(len(judged.affected), judged.affected_classes) - len(named)
    others = [f"{count(more, 'more class', 'more classes')} for another"] * (more > 0)
    return f": once it is changed, {listed([*named, *others])}"


def _outlooks(
    result: Result, finished: Finished, name: str, judged: Judged | None
) -> tuple[Outlook, Outlook]:
    """Of a model that heeds it, and of one that ignores it, for which a change makes no difference."""
    if judged and judged.accuracy is not None and judged.price:
        heeding, ignoring = judged.accuracy, min(1.0, max(0.0, judged.accuracy - judged.price.share))
        exposed = min(1.0, max(0.0, heeding - judged.exposure.share)) if judged.exposure else None
        return Outlook(heeding, exposed), Outlook(ignoring, ignoring)
    # What was not tested has only the run's two models to show.
    if result.numeric:
        return Outlook(), Outlook()
    ours, plain = finished.accuracy.validation, finished.baseline_accuracy.validation
    shift = next((each for each in finished.simulated if each.symmetry == name), None)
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
        return Picture([("Low", "High") if is_property else ("As recorded", "Changed")], exhibit[None])
    if not (judged and judged.affected and exhibit.shape[1:] == pair and len(exhibit)):
        return None
    captions = [
        (each.label, f"passes for {each.confused_with}" if judged.verdict == "depends" else "changed")
        for each in judged.affected[: len(exhibit)]
    ]
    return Picture(captions, exhibit[: len(captions)])


def example_behind(result: Result, mistake: int, dataset: Dataset | None) -> NDArray[Any]:
    """As the model got it. A result keeps only the thumbnail of a mistake."""
    assert result.card and result.started and result.mistaken is not None
    schema, thumbnail = result.started.data, result.mistaken[mistake]
    if schema.modality.has_columns:
        return np.asarray(thumbnail)
    examples = dataset and (dataset.test if result.card.source == "test" else dataset.train)
    for example in examples.x if examples else ():
        if np.array_equal(shrunk(example, schema), thumbnail):
            return np.asarray(example)
    raise InputError("That needs the data of this run, as it was then. Open it under Data.")
