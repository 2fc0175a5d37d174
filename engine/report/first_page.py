"""The report's first page: the recommendation, the accuracy to expect, the pictures and the risks."""

from html import escape

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.thumbnails import shrunk
from asymmetry.engine.report import card
from asymmetry.engine.report.choices import choice_sheet, rows_sheet
from asymmetry.engine.report.markup import listing, paragraph, table
from asymmetry.engine.report.thumbnails import data_url
from asymmetry.engine.results import answer, summary
from asymmetry.engine.results.answer import Picture, SymmetryAnswer
from asymmetry.engine.results.result import Result
from asymmetry.engine.results.threshold import threshold_sentence


def first_page(result: Result) -> dict[str, list[str]]:
    """Its sections, by their titles."""
    risks = [paragraph(each, "caution") for each in answer.risks(result)]
    if not answer.has_answer(result) or result.started is None:
        return {"Verdict": [paragraph(summary.verdict(result), "verdict"), *risks]}
    answers, schema = answer.symmetry_answers(result), result.started.data
    lead, *rest = answer.recommendation(result)
    expected = []
    if graded := result.card:
        basis = card.basis(graded, oracle=bool(result.finished and result.finished.oracle))
        beside = f"{summary.beside_sentence(result)} {threshold_sentence(result)}".strip()
        expected = [paragraph(card.headline(graded), "verdict"), paragraph(beside), paragraph(basis, "quiet")]
    has_choices = any(choice_sheet(each).rows for each in answers)
    return {
        "Recommendation" + " of the first run" * bool(result.others): [
            paragraph(lead, "verdict"),
            paragraph(" ".join(rest)),
        ],
        "What to expect": expected,
        "Risks": risks,
        "What the label depends on": [
            *(_symmetry(each, schema) for each in answers),
            paragraph(answer.choice_note(result) * has_choices, "quiet"),
        ],
        "What to do next": [listing(answer.next_steps(result))],
    }


def _symmetry(each: SymmetryAnswer, schema: Schema) -> str:
    choices = choice_sheet(each)
    words = f"{paragraph(each.sentence)}{choices.html() if choices.rows else ''}"
    return f'<div class="symmetry"><div>{words}</div><div>{_pictures(each.picture, schema)}</div></div>\n'


def _pictures(picture: Picture | None, schema: Schema) -> str:
    if picture is None:
        return ""
    if schema.modality.drawn_as == "rows":
        return table(rows_sheet(picture, schema), titled=False)
    sources = [data_url(shrunk(each, schema), picture.examples) for each in picture.examples]
    return "".join(
        f'<figure class="pair"><img alt="{caption}" src="{source}">'
        f"<figcaption>{caption}</figcaption></figure>"
        for caption, source in zip(map(escape, picture.captions), sources, strict=True)
    )
