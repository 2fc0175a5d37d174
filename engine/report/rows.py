"""A finding as a row that opens to its pictures, its choice and its evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from asymmetry.engine.core.phrases import quoted
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.thumbnails import shrunk
from asymmetry.engine.report.pictures import lit
from asymmetry.engine.report.sheet import Sheet
from asymmetry.engine.results import suspect_words
from asymmetry.engine.results.answer import Tone
from asymmetry.engine.results.phrases import listed
from asymmetry.engine.results.result import Result
from asymmetry.engine.results.scored import Scored
from asymmetry.engine.suspects.record import Suspect, WorstGroup
from asymmetry.engine.symmetries.kind import Kind

MOST_BARS, MOST_NAMED, MOST_SHOWN = 5, 3, 6


@dataclass(frozen=True)
class Strip:
    """Images, series or sounds side by side, or pictures of them."""

    examples: Sequence[NDArray[Any]]
    captions: Sequence[str] = ()


@dataclass(frozen=True)
class Bar:
    title: str
    text: str
    share: float
    """Of the longest that a bar can be."""
    stands_out: bool = False


@dataclass(frozen=True)
class Option:
    title: str
    heeds: bool
    outcome: str = ""
    is_taken: bool = False
    """By this model. One that is hedged takes neither."""
    refits: bool = True


@dataclass(frozen=True, kw_only=True)
class Row:
    """Closed, it shows its badge, its title and the start of its strip."""

    name: str
    title: str
    tone: Tone | None = None
    badge: str = ""
    strip: Strip | None = None
    bars: tuple[tuple[str, tuple[Bar, ...]], ...] = ()
    """Groups of them, each under its title."""
    sheets: tuple[Sheet, ...] = ()
    question: str = ""
    options: tuple[Option, ...] = ()
    symmetry: Kind | None = None
    """What the options are about."""
    evidence: tuple[str, ...] = ()
    can_plant: bool = False
    """Whether a dependence can be planted, to see if the test finds it."""
    rows: tuple["Row", ...] = ()
    """Those that are folded into it."""


def thumbnail_of(example: NDArray[Any], schema: Schema) -> NDArray[Any]:
    """For one of a strip."""
    return shrunk(example, schema) if example.ndim == len(schema.shape) else example


def suspect_rows(result: Result) -> tuple[list[Row], list[Row]]:
    """Those that call for a decision or have had one, and the calm ones, folded unless they are alone."""
    rows = [_suspect_row(result, each) for each in suspect_words.listed_apart(result)]
    urgent, calm = (
        [each for each in rows if each.tone != "open"],
        [each for each in rows if each.tone == "open"],
    )
    if len(calm) < 2 or not (urgent or result.experiment.symmetry or result.audit):
        return urgent, calm
    names = [*(quoted(each.name) for each in calm[:MOST_NAMED]), *["more"] * (len(calm) > MOST_NAMED)]
    title = f"The model {'also ' * bool(urgent)}leans on {listed(names)}."
    return urgent, [
        Row(name="(calm)", title=title, tone="open", badge=f"{len(calm)} in use", rows=tuple(calm))
    ]


def _suspect_row(result: Result, suspect: Suspect) -> Row:
    is_ignored, strip = suspect_words.is_ignored(result, suspect), suspect.strip
    largest = sorted(suspect.shares.items(), key=lambda each: -each[1])[:MOST_BARS]
    tie = tuple(Bar(name, f"{share:.0%}", share, name == suspect.label) for name, share in largest)
    groups = tuple(
        _group_bar(title, group, stands_out=(group is suspect.after) == is_ignored)
        for title, group in (("Heeding it", suspect.before), ("Ignoring it", suspect.after))
        if group
    )
    is_open = suspect_words.is_alarming(result, suspect)
    why = "Yes: it is part of what the model should learn."
    keep = Option("Keep it", True, why, not (is_ignored or is_open), refits=is_ignored)
    options: tuple[Option, ...] = (keep, Option("Ignore it", False, "No, or I cannot be sure.", is_ignored))
    if result.model is None or suspect.hindrance:  # What cannot be ignored can still be kept.
        options = (keep,) * (is_open and result.model is not None)
    return Row(
        name=suspect.name,
        title=suspect_words.sentence(suspect, numeric=result.numeric),
        tone="holds" if is_ignored or suspect.kept else "alarm" if is_open else "open",
        badge="Ignored" if is_ignored else "Kept" if suspect.kept else "Suspect" if is_open else "In use",
        strip=Strip(list(map(lit, strip.pictures, strip.lit)), strip.labels) if strip else None,
        bars=(
            (f"The examples that {suspect.showing}", tie),
            *[("Accuracy in the worst group", groups)] * bool(groups),
        ),
        question=suspect_words.QUESTION * bool(options),
        options=options,
        symmetry=suspect.symmetry,
        evidence=tuple(suspect_words.evidence(suspect)),
    )


def _group_bar(title: str, group: WorstGroup, *, stands_out: bool) -> Bar:
    return Bar(title, f"{group.accuracy:.0%}", group.accuracy, stands_out)


def change_rows(scored: Scored, result: Result) -> list[Row]:
    """How new data differs from that of the result, the most harmful first."""
    rows, has_pictures = [], scored.schema.modality.drawn_as != "rows"
    for change in scored.changes:
        shown = [scored.x[at] for at in change.examples[:MOST_SHOWN]] * has_pictures
        is_ignored = (
            change.symmetry is not None
            and result.finished is not None
            and change.symmetry.name in result.finished.ignored
        )
        mend = Option(
            "Add it and refit", False, "The model is fitted to the training data again, and ignores it."
        )
        rows.append(
            Row(
                name=change.name,
                title=change.sentence,
                tone="alarm" if change.matters else "holds",
                badge="Hurts" if change.matters else "Ignored" if is_ignored else "Harmless",
                strip=Strip(shown) if shown else None,
                question=change.effect,
                options=(mend,) * (change.symmetry is not None and not is_ignored),
                symmetry=change.symmetry,
            )
        )
    return rows
