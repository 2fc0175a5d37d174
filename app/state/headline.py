"""The words that lead the Search place, before, during and after a run."""

from dataclasses import dataclass

from asymmetry.app.state.advice import with_controls
from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.session import Session
from asymmetry.engine.frontend.results import Result, answer, findings, in_brief, summary
from asymmetry.engine.frontend.search import name_of
from asymmetry.engine.frontend.system import count

DECLINED = "It ran without pretrained weights, as you chose. You can allow them under Data."
LONGEST_HEADING = 300
"""In characters, which make two lines."""
UNSAVED = "This result could not be saved. Export it to keep it."
COLUMNS_QUESTION = "Which columns predict the label alike in every environment? Press Run to find out."
METHODS_QUESTION = "Which method holds up best across the environments? Press Run to find out."


@dataclass(frozen=True)
class Headline:
    sentence: str
    remark: str = ""
    found_truth: bool | None = None
    lacking: str = ""
    """What the run did without."""
    aside: str = ""
    """That part of the remark which the Answer does not say itself."""


def headline(session: Session, part: RunRecord | None = None) -> Headline:
    """`part` is one run of the study on show."""
    experiment, record = session.experiment, part or session.record
    if record is None:
        if session.searches_columns:
            return Headline(COLUMNS_QUESTION, experiment.description)
        if experiment.keeps_a_method(has_environments=session.has_environments):
            return Headline(METHODS_QUESTION, experiment.description)
        if not experiment.symmetry:
            return Headline("Press Run, and the search is shown here as it goes.")
        question = in_brief(experiment.names, "or")
        return Headline(
            f"Does the label depend on {question}? Press Run to find out.", experiment.description
        )
    if record.live and record.is_study:
        return Headline("Running a study…")
    if record.live and record.fitting and record.fitting.method:
        return Headline(
            "Comparing the methods…",
            _search_in_brief(record) or "The Environments tab shows each fit.",
        )
    if record.live and record.experiment.search.score == "published" and record.searches:
        doing = f"{record.progress.text}…" if record.fit_of("final") else "Searching…"
        return Headline(doing, record.experiment.description)
    if record.live:
        doing = "Searching…" if len(record.evidence) < _open_questions(record) else f"{record.progress.text}…"
        return Headline(doing, _search_in_brief(record) or "There is no verdict yet." * record.searches)
    if record.failure and not record.finished:
        return Headline("The run failed, and has no verdict.", record.failure)
    if (result := record.shown) is None:
        return Headline("Stopped before any hypothesis was scored.")
    verdict = summary.verdict(result)
    if record.unsaved:
        return Headline(verdict, UNSAVED, aside=UNSAVED)
    own, shown = (each.experiment.search.tolerance for each in (record, result))
    truth, lacking = summary.truth_sentence(result), record.finished.lacking if record.finished else ""
    moved = f"This is under a tolerance of {shown:g}; the run used {own:g}." if shown != own else ""
    remarks = (
        moved,
        truth,
        "Read the warning in the Answer." if set(findings.cautions(result)) - {lacking} else "",
    )
    declined = (
        not record.is_study and record.asked.training.pretrained != record.experiment.training.pretrained
    )
    return Headline(
        _fitting_heading(result, verdict),
        " ".join(filter(None, remarks)),
        summary.found_truth(result),
        with_controls(lacking) or DECLINED * declined,
        " ".join(filter(None, (moved, DECLINED * declined))),
    )


def _fitting_heading(result: Result, verdict: str) -> str:
    """The fullest account that leaves the plots their room."""
    if len(verdict) <= LONGEST_HEADING or not answer.has_answer(result):
        return verdict
    found = " ".join(summary.finding_sentences(result))
    return found if 0 < len(found) <= LONGEST_HEADING else answer.headline(result)


def _open_questions(record: RunRecord) -> int:
    return sum(each.depends == "auto" for each in record.experiment.symmetry) * record.searches


def _search_in_brief(record: RunRecord) -> str:
    if not record.evidence:
        return ""
    found = in_brief([each.symmetry for each in record.evidence if each.verdict == "depends"])
    shortcuts = findings.shortcut_sentence(tuple(each.symmetry for each in record.evidence if each.shortcut))
    tested = f"{len(record.evidence)} of {count(_open_questions(record), 'symmetry', 'symmetries')} tested"
    so_far = f"the label depends on {found}" if found else "no dependence is found"
    return f"With {tested}, {so_far}. {shortcuts}".strip()


def search_sentence(record: RunRecord) -> str:
    """How the hypothesis is chosen."""
    if record.experiment.search.score != "published":
        return "The verdicts choose the model, so it need not have the lowest sum."
    words = {"start": "started from", "add": "added", "remove": "removed"}
    moves = (
        f"{words.get(each.phase, 'went to')} {each.symmetry or name_of(each.edges)}" for each in record.moves
    )
    return f"The search {', then '.join(moves)}." * bool(record.moves)
