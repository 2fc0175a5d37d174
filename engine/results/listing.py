"""What a list of runs shows of each. A result file holds it, so that hundreds can be listed at once."""

from typing import Literal, Self

from pydantic import BaseModel

from asymmetry.engine.results.result import Result
from asymmetry.engine.results.spread import held_out_metric, study_sentence, verdict_in_brief


class Summary(BaseModel):
    name: str
    created: str
    status: Literal["finished", "stopped", "unfinished"]
    verdict: str
    """In brief."""
    figure: float | None = None
    """On the test set, or else the validation data: an accuracy, or an error where `numeric`."""
    numeric: bool = False
    note: str = ""
    runs: int = 1
    owner: str = ""
    """The process that was still at work on it."""

    @classmethod
    def of(cls, result: Result, owner: str = "") -> Self:
        single = result.finished if not result.others and result.status == "finished" else None
        return cls(
            name=result.name,
            created=result.created,
            status=next((each.status for each in result.runs if each.status != "finished"), "finished"),
            verdict=study_sentence(result.runs)
            if result.others
            else verdict_in_brief(result)
            if single
            else "",
            figure=held_out_metric(result) if single else None,
            numeric=result.numeric,
            note=result.note,
            runs=len(result.runs),
            owner=owner,
        )
