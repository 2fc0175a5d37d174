"""Where each of the four steps stands: done, or what is missing."""

from dataclasses import dataclass
from typing import Literal

from asymmetry.app.state.effort import time_for
from asymmetry.app.state.jobs import Failure
from asymmetry.app.state.session import Session
from asymmetry.engine.frontend.data import Dataset
from asymmetry.engine.frontend.system import count

DATA, SYMMETRIES, DEPENDS, TRAIN = "Data", "Symmetries", "Label depends on", "Train"


@dataclass(frozen=True)
class Status:
    state: Literal["done", "waiting", "missing"]
    """Only `missing` stands in the way of Run."""
    text: str


def statuses(session: Session) -> dict[str, Status]:
    found = {
        DATA: _data(session),
        SYMMETRIES: _symmetries(session),
        DEPENDS: _depends(session),
        TRAIN: _train(session),
    }
    return found | {step: Status("missing", text) for (step, _), text in session.unfinished.items()}


def data_in_brief(dataset: Dataset) -> str:
    examples = dataset.schema.modality.many(len(dataset.train), dataset.schema.shape)
    label = (
        "numeric label" if dataset.schema.amount else count(len(dataset.schema.classes), "class", "classes")
    )
    places = f", {count(len(dataset.environments), 'environment')}" if dataset.environments else ""
    return f"{examples}, {label}{places}"


def _data(session: Session) -> Status:
    loading = session.loading
    if loading.dataset:
        return Status("done", data_in_brief(loading.dataset))
    if loading.error:
        return Status("missing", Failure.of(loading.error).message)
    return Status(
        "waiting", "Reading…" if loading.busy else "Not read yet" if loading.held else "Reading was cancelled"
    )


def _symmetries(session: Session) -> Status:
    names, checked = session.experiment.names, session.checks.value
    if session.has_environments and not session.experiment.searches(has_environments=True):
        return Status(
            "done",
            "Each column is a candidate"
            if session.searches_columns
            else "No search: the methods are compared"
            if session.experiment.keeps_a_method(has_environments=True)
            else "No search: Run gives a plain model",
        )
    if not names:
        return Status("waiting", "Add a symmetry, or press Suggest. Without one, Run gives a plain model.")
    if session.checks.error:
        return Status("missing", Failure.of(session.checks.error).message)
    if checked and checked.mistakes:
        name, mistake = next(iter(checked.mistakes.items()))
        return Status("missing", f"{name}: {mistake}")
    if checked and checked.awaiting_consent:
        return Status("waiting", next(iter(checked.awaiting_consent.values())))
    return Status("done" if checked else "waiting", ", ".join(names))


def _train(session: Session) -> Status:
    experiment = session.experiment
    effort, time = experiment.training.effort, time_for(session, experiment.training.effort)
    parts = (effort.capitalize(), time, f"{experiment.search.score} score", f"seed {experiment.seed}")
    return Status("done", ", ".join(filter(None, parts)))


def _depends(session: Session) -> Status:
    symmetries = session.experiment.symmetry
    if session.has_environments and not session.experiment.searches(has_environments=True):
        return Status("done", "The search decides" if session.searches_columns else "There is no search")
    if not symmetries:
        return Status("waiting", "Needs a symmetry first")
    known = [
        f"{'keep' if each.depends == 'yes' else 'ignore'} {each.name}"
        for each in symmetries
        if each.depends != "auto"
    ]
    if len(known) < len(symmetries):
        known.append("the search decides the rest" if known else "The search decides")
    return Status("done", ", ".join(known))
