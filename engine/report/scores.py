"""The hypotheses' scores as a table, as stacked bars and as curves. The window, the command line and the
report all show these, so they agree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from asymmetry.engine.report.figure import Figure, Panel, Series
from asymmetry.engine.report.sheet import Sheet
from asymmetry.engine.results.phrases import metric_text
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.events import Edges, Finished, FitStarted, HypothesisScored, Point, Started
from asymmetry.engine.spec.experiment import Experiment


@dataclass(frozen=True)
class Term:
    field: str
    """Of a HypothesisScored event."""
    title: str
    meaning: str


MOST_SPELT = 3
NLL = Term("nll", "NLL", "The negative log-likelihood: how badly it fits the labels that it learnt from.")
ENV = Term("env", "ENV", "A penalty for what knowing the environment would add to its predictions.")
TERMS = {
    "published": (
        NLL,
        Term("comp", "COMP", "Its complexity: how much better than a guess it can fit random labels."),
        Term("r", "R", "The number of hypotheses that are more invariant, which breaks ties for them."),
    ),
    "evidence": (
        NLL,
        Term(
            "comp", "Overfit", "What its loss on unseen examples adds to NLL, in place of the paper's COMP."
        ),
        Term("r", "Edge cost", "The tolerance for each symmetry that it heeds, in place of the paper's R."),
    ),
}
TOTALS = {
    "published": Term("score", "S", "The sum of the terms, in nats. The search moves while it falls."),
    "evidence": Term("score", "Sum", "The sum of the terms, in nats. The verdicts choose, and not this."),
}
UNCERTAINTY = Term(
    "uncertainty", "±", "Half of a 95% interval for the sum, over the examples but not the luck of training."
)
GATE_METRICS = (
    Term("train", "Train", "How often the gate is right about examples that it learnt from."),
    Term("held_out", "Held-out", "How often the gate is right about examples that it did not learn from."),
)


def name_of(edges: Edges) -> str:
    return ", ".join(edges) or "nothing"


def nats_text(value: float) -> str:
    return f"{value:z,.1f}"


@dataclass(frozen=True)
class Scoreboard:
    experiment: Experiment
    started: Started | None
    scored: Sequence[HypothesisScored]
    finished: Finished | None = None

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(result.experiment, result.started, result.all(HypothesisScored), result.finished)

    @property
    def chosen(self) -> Edges | None:
        """None until the search is over."""
        if (end := self.finished) is None or end.stopped:
            return None
        return tuple(name for name in self.experiment.names if name not in end.ignored)

    def mark(self, edges: Edges) -> str:
        """A hedged model answers as one hypothesis or another, by how an example looks."""
        hedged, chosen = self.finished.hedged if self.finished else (), self.chosen
        if chosen is not None and hedged and edges == tuple(name for name in chosen if name not in hedged):
            return "chosen for changed examples"
        return ("chosen for usual examples" if hedged else "chosen") * (edges == chosen)

    @property
    def ranked(self) -> list[HypothesisScored]:
        return sorted(self.scored, key=lambda each: each.score)

    @property
    def numeric(self) -> bool:
        return self.started is not None and self.started.data.amount is not None

    @property
    def subject(self) -> str:
        """Under the default score, a model may heed what the label does not depend on."""
        return "Label depends on" if self.experiment.search.score == "published" else "Model heeds"

    @property
    def terms(self) -> tuple[Term, ...]:
        """Those that add up to the total."""
        return TERMS[self.experiment.search.score] + (ENV,) * any(each.env for each in self.scored)

    @property
    def total(self) -> Term:
        return TOTALS[self.experiment.search.score]

    @property
    def metrics(self) -> tuple[Term, Term]:
        measure, suffix = ("The RMS error", " error") if self.numeric else ("The accuracy", "")
        train = Term("train", f"Train{suffix}", f"{measure} on examples that it learnt from.")
        if self.started and not self.started.test_examples:
            return train, Term("held_out", f"Held-out{suffix}", f"{measure} on examples that it did not.")
        meaning = f"{measure} on a sample of the test set, which is only watched and influences no choice."
        return train, Term("held_out", f"Test{suffix}", meaning)

    def metrics_of(self, fit: FitStarted | None) -> tuple[Term, Term]:
        """Those of its curves."""
        if fit and fit.role == "gate":
            return GATE_METRICS
        train, unseen = self.metrics
        if fit and fit.is_test:
            return train, replace(unseen, meaning="On the test examples so far. It influences no choice.")
        return train, unseen

    @property
    def columns(self) -> tuple[Term, ...]:
        return *self.terms, self.total, UNCERTAINTY, *self.metrics

    @property
    def basis(self) -> str:
        """What the figures rest on."""
        if not (self.scored and self.started):
            return ""
        first = self.scored[0]
        watched, tested = sum(size for *_, size in first.confusion), self.started.test_examples
        sentence = f"The terms are nats, summed over {first.examples:,} examples."
        if 0 < watched < tested:
            sentence += f" Test is the accuracy on {watched:,} of the {tested:,} test examples."
        return sentence

    def text(self, term: Term, event: HypothesisScored | Point) -> str:
        if (value := getattr(event, term.field, None)) is None:
            return "–"
        return metric_text(value, self.numeric) if term in self.metrics else nats_text(value)

    def name_of(self, edges: Edges) -> str:
        """Among many symmetries, a hypothesis that heeds most is named by the rest."""
        others = tuple(name for name in self.experiment.names if name not in edges)
        if len(self.experiment.names) <= MOST_SPELT or len(others) >= len(edges):
            return name_of(edges)
        return f"all but {name_of(others)}" if others else "everything"

    def title(self, scored: HypothesisScored) -> str:
        return self.name_of(scored.edges) + (f" ({mark})" if (mark := self.mark(scored.edges)) else "")

    def sheet(self) -> Sheet:
        columns = self.columns
        rows = [[self.title(each), *(self.text(term, each) for term in columns)] for each in self.ranked]
        headers = [self.subject, *(each.title for each in columns)]
        return Sheet("The hypotheses, with their scores in nats", headers, rows)

    def bars(self) -> Figure:
        ranked, places = self.ranked, range(len(self.scored))
        stacks = (
            Series(term.title, places, [getattr(each, term.field) for each in ranked], "stack")
            for term in self.terms
        )
        bounds = [(each.score - (reach := each.uncertainty or 0), each.score + reach) for each in ranked]
        totals = Series(self.total.title, places, [each.score for each in ranked], "points", bounds)
        panel = Panel("", self.subject, "nats", (*stacks, totals), categories=tuple(map(self.title, ranked)))
        caption = f"The terms of each score, and a 95% interval for their sum. {self.basis}"
        return Figure(caption, (panel,) if ranked else ())

    def curves(self, fit: FitStarted | None, points: Sequence[Point]) -> tuple[Panel, Panel]:
        """The terms and the accuracies during a fit."""
        steps = [each.step for each in points]
        last = max([fit.steps if fit else 100, *steps])
        axes = Panel("", "training step", "", (), x_range=(0, last))
        if fit and fit.counts_examples:
            axes = Panel("", "examples seen", "", (), x_range=(min([10, *steps]), last), log_x=True)

        def series(terms: Sequence[Term]) -> tuple[Series, ...]:
            lines = {term.title: [getattr(each, term.field, None) for each in points] for term in terms}
            return tuple(
                Series(name, steps, [math.nan if y is None else y for y in values], "marked line")
                for name, values in lines.items()
                if any(y is not None for y in values)
            )

        is_error = self.numeric and not (fit and fit.role == "gate")
        metrics = series(self.metrics_of(fit))
        errors = [y for each in metrics for y in each.y if math.isfinite(y)]
        measure, y_range = (
            ("RMS error", (0, max(errors, default=0) or 1)) if is_error else ("accuracy", (0, 1))
        )
        return (
            replace(axes, y_label="nats (log)", series=series([*self.terms, self.total]), compressed_y=True),
            replace(axes, y_label=measure, series=metrics, y_range=y_range, percent=not is_error),
        )
