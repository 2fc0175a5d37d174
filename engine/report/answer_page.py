"""The answer as one page, which the window and the report both draw: the model, and a ranked list."""

from collections.abc import Sequence
from dataclasses import dataclass

from asymmetry.engine.core.phrases import count
from asymmetry.engine.report import answer_sheets, card, sheets
from asymmetry.engine.report.pictures import moved_points
from asymmetry.engine.report.rows import Bar, Option, Row, Strip, suspect_rows
from asymmetry.engine.report.sheet import Sheet
from asymmetry.engine.results import answer, findings, summary, suspect_words
from asymmetry.engine.results.answer import SymmetryAnswer, Tone
from asymmetry.engine.results.phrases import in_brief, metric_text
from asymmetry.engine.results.result import Result
from asymmetry.engine.results.sensitivity import why_no_sensitivity
from asymmetry.engine.spec.events import Judged
from asymmetry.engine.symmetries.kind import Kind

MOST_PAIRS = {"pictures": 3, "curves": 2, "rows": 3}
MOST_UNDECIDED = 3
RANKS: tuple[Tone, ...] = ("alarm", "changes", "open", "holds")
QUESTION = "Will {} change where the model is used, while the labels stay?"
LAW_QUESTION = "Will {} change where the model is used, and the label follow this law?"
TERMS = (
    "Cost is how far changed copies that look real contradict their labels, in about the nats an example "
    "that ignoring the symmetry would lose; a label that always flips costs 0.5. The label depends on a "
    "symmetry whose cost is clearly above what is tolerated, in all or within one class.",
    "Occurrence is how much of that variation the data shows, from 0 to 1. Near 0 the data cannot tell "
    "whether it matters.",
)
SIMULATED = (
    "The simulated rows are held-out examples that were transformed here, with their labels kept. They are "
    "no real shift, and mean little for a symmetry that the label depends on."
)


@dataclass(frozen=True, kw_only=True)
class Page:
    headline: str
    is_alarming: bool
    scope: str
    """What was checked, and what was not."""
    measure: str
    standings: tuple[Bar, ...]
    """The model first."""
    interval: str
    advice: tuple[str, ...]
    risks: tuple[str, ...]
    rows: tuple[Row, ...]
    next_steps: tuple[str, ...]


def answer_page(result: Result) -> Page:
    """For a result that `has_answer`."""
    measure, interval = _measure(result)
    return Page(
        headline=answer.headline(result),
        is_alarming=bool(suspect_words.alarming(result) or (result.finished and result.finished.shortcuts)),
        scope=" ".join(filter(None, [answer.scope(result), summary.truth_sentence(result)])),
        measure=measure,
        standings=_standings(result),
        interval=interval,
        advice=tuple(answer.recommendation(result)),
        risks=tuple(answer.risks(result)),
        rows=_ranked(result),
        next_steps=tuple(answer.next_steps(result)),
    )


def details(result: Result) -> list[Row]:
    """For the reader who wants the figures."""
    assert result.finished is not None
    figures = (sheets.evidence, sheets.prices, answer_sheets.by_class, answer_sheets.cross_check)
    model = (sheets.accuracy, answer_sheets.learners, answer_sheets.invariance)
    made_of = f"The model is made of {result.finished.learner}." * bool(result.finished.learner)
    rows = [
        Row(
            name="figures",
            title="The evidence in figures",
            sheets=_filled(*(make(result) for make in figures)),
            evidence=TERMS * bool(result.evidence),
        ),
        Row(
            name="model",
            title="How the model was made and measured",
            sheets=_filled(*(make(result) for make in model)),
            evidence=tuple(filter(None, [made_of, SIMULATED * bool(result.finished.simulated)])),
        ),
    ]
    return [each for each in rows if each.sheets]


def _filled(*tables: Sheet) -> tuple[Sheet, ...]:
    return tuple(each for each in tables if each.rows)


def _measure(result: Result) -> tuple[str, str]:
    assert result.finished is not None
    measure = (
        "Typical error" if result.numeric else "Balanced accuracy" if result.finished.uneven else "Accuracy"
    )
    if (graded := result.card) is None:
        return f"{measure} on held-out examples", ""
    span = f"This model's 95% interval: {card.span(graded.overall, graded.numeric)}"
    return (
        f"{measure} on {count(graded.overall.examples, card.EXAMPLES[graded.source])}",
        "Each class counts alike, as their sizes differ."
        if result.finished.uneven
        else " ".join([f"{span}.", *findings.fit_in_brief(graded)]),
    )


def _standings(result: Result) -> tuple[Bar, ...]:
    figures = answer.beside_its_peers(result)
    longest = (max(figures.values(), default=0) or 1) if result.numeric else 1
    return tuple(
        Bar(title, metric_text(value, result.numeric), value / longest, at == 0)
        for at, (title, value) in enumerate(figures.items())
    )


def _ranked(result: Result) -> tuple[Row, ...]:
    evidence = {each.symmetry: each for each in result.evidence}
    answers = sorted(
        answer.symmetry_answers(result),
        key=lambda each: (RANKS.index(each.tone), -evidence[each.name].cost if each.name in evidence else 0),
    )
    rows = [_symmetry_row(result, each, evidence.get(each.name)) for each in answers]
    telling, undecided, harmless = (
        [each for each in rows if each.tone in tones] for tones in (RANKS[:2], ("open",), ("holds",))
    )
    if len(undecided) > MOST_UNDECIDED:
        title = f"The data leaves {in_brief([each.name for each in undecided])} open."
        undecided = [_folded("open", "open", title, undecided)]
    if len(harmless) > 1:
        title = f"The data agrees with {in_brief([each.name for each in harmless])}."
        if all(each.badge != "Holds" for each in harmless):
            title = f"The label does not depend on {in_brief([each.name for each in harmless], 'or')}."
        harmless = [_folded("harmless", "holds", title, harmless)]
    urgent, calm = suspect_rows(result)
    return (*urgent, *telling, *undecided, *harmless, *calm)


def _folded(word: str, tone: Tone, title: str, rows: Sequence[Row]) -> Row:
    return Row(name=f"({word})", title=title, tone=tone, badge=f"{len(rows)} {word}", rows=tuple(rows))


def _symmetry_row(result: Result, said: SymmetryAnswer, judged: Judged | None) -> Row:
    assert result.started is not None
    schema, strip, tables = result.started.data, None, []
    symmetry = next(each for each in result.experiment.symmetry if each.name == said.name)
    question = LAW_QUESTION if symmetry.label_effect else QUESTION
    if picture := said.picture:
        most = MOST_PAIRS[schema.modality.drawn_as]
        pairs, captions = picture.pairs[:most], picture.captions[:most]
        if (points := moved_points(pairs[:, 0], pairs[:, 1], schema)) is not None:
            pairs = points.swapaxes(0, 1)
        if schema.modality.drawn_as == "rows" and points is None:
            tables.append(answer_sheets.changed_cells(pairs, captions, schema))
        else:
            strip = Strip(
                [each for pair in pairs for each in pair], [each for two in captions for each in two]
            )
    if judged and judged.shortcut:
        tables.append(answer_sheets.gains(judged, result.started.environments))
    return Row(
        name=said.name,
        title=said.sentence,
        tone=said.tone,
        badge=said.badge,
        strip=strip,
        symmetry=symmetry,
        sheets=_filled(*tables),
        question=question.format(said.name) * said.has_choice,
        options=_options(said, symmetry, result.numeric, judged) * said.has_choice,
        can_plant=not why_no_sensitivity(result, said.name),
        evidence=(*said.remarks, *(findings.remarks(judged) if judged else ())),
    )


def _options(
    said: SymmetryAnswer, symmetry: Kind, numeric: bool, judged: Judged | None
) -> tuple[Option, ...]:
    """In points, so that the page has one accuracy for the model."""
    measure = " of R²" if judged and judged.in_r_squared else " of predictions in the right range" * numeric

    def loses(better: float | None, worse: float | None, when: str) -> str:
        if better is None or worse is None:
            return ""
        points = round(100 * (better - worse), 1)
        return f"{when}, this loses {f'{points:g} points{measure}' if points > 0 else 'nothing'}."

    usual, is_decided = said.heeding.as_it_is, not said.is_hedged
    exposed = loses(usual, said.heeding.if_it_changes, "If it changes")
    price = loses(usual, said.ignoring.as_it_is, "Whether it changes or not")
    heed, ignore = ("Do without it", "Build it in") if symmetry.label_effect else ("Heed it", "Ignore it")
    return (
        Option(heed, True, exposed, is_decided and said.is_heeded),
        Option(ignore, False, price, is_decided and not said.is_heeded),
    )
