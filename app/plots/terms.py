"""The terms of the score and the accuracies: their names, meanings and lines."""

from PySide6.QtCore import Qt

from asymmetry.app import theme
from asymmetry.app.plots.chart import Line
from asymmetry.engine.frontend.events import HypothesisScored, Point

DASHED = Qt.PenStyle.DashLine
ACCURACY_LINES = {"Train": Line(theme.SKY, "d", hollow=True), "Test": Line(theme.RED, "t", DASHED)}
MEANINGS = {
    "NLL": "How badly the hypothesis fits the training labels, in nats.",
    "COMP": "How much the hypothesis fits by chance, in nats: seen on held-out data, or on random labels.",
    "R": "A penalty for each edge, so that the more invariant hypothesis wins unless the data objects.",
    "ENV": "A penalty for what knowing the environment would add to the hypothesis's predictions.",
    "Sum": "The sum of the terms. The search looks for the lowest.",
    "Δ": "How far the sum lies above the lowest one, in nats.",
    "Train": "Accuracy, or a numeric label's error, on the training examples.",
    "Test": "The same on held-out examples. Test data never influences a choice.",
}


def score_lines() -> dict[str, Line]:
    return {
        "NLL": Line(theme.BLUE, "o"),
        "COMP": Line(theme.ORANGE, "s"),
        "R": Line(theme.GREEN, "t1"),
        "ENV": Line(theme.PINK, "x"),
        "Sum": Line(theme.INK, "o", DASHED, hollow=True),
    }


def score_terms(event: Point | HypothesisScored, with_environments: bool) -> dict[str, float | None]:
    env = event.env if with_environments and isinstance(event, HypothesisScored) else None
    return {"NLL": event.nll, "COMP": event.comp, "R": event.r, "ENV": env, "Sum": event.score}


def accuracies(event: Point | HypothesisScored) -> dict[str, float | None]:
    return {"Train": event.train, "Test": event.held_out}


def nats(value: float) -> str:
    return f"{value:,.{int(abs(value) < 1000)}f}"
