"""The methods side by side, with the worst environment first, and what there is to say about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.results.phrases import listed, metric_text
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.events import Compared, Started, SubsetTested
from asymmetry.engine.spec.titles import ON_FEATURES, SELECTION_RULES, TITLES, method_title
from asymmetry.engine.stats.subset_rule import in_all

TEST = "Test"
SEEK_INVARIANCE = ("irm", "vrex")
LEAST_LEAD = 1 / 3
"""Giving up a shortcut costs some of the lead over guessing, but seldom most of it."""


def environment_names(started: Started) -> list[str]:
    """In the order of an event's values by environment. An environment may itself be called "Test"."""
    test = "Test set" if TEST in started.environments else TEST
    return [*started.environments, *([test] if started.test_examples and started.environments else [])]


@dataclass(frozen=True)
class Standings:
    names: list[str]
    """The environments and the test set, from the one where the methods do worst."""
    rows: list[tuple[Compared, list[float | None]]]
    """Each method's worst metric, and then its metric for each of `names`. The best worst case leads."""

    @classmethod
    def of(cls, started: Started, compared: Sequence[Compared]) -> "Standings":
        names, sign = environment_names(started), -1 if started.data.amount else 1
        by_method = [dict(enumerate(each.figures)) for each in compared]

        def mean(place: int) -> float:
            known = [metric for each in by_method if (metric := each.get(place)) is not None]
            return sign * fmean(known) if known else float("inf")

        order, rows = sorted(range(len(names)), key=mean), []
        for each, metrics in zip(compared, by_method, strict=True):
            worst = min((sign * metric for metric in metrics.values() if metric is not None), default=None)
            rows.append((each, [None if worst is None else sign * worst, *map(metrics.get, order)]))
        rows.sort(key=lambda row: float("inf") if row[1][0] is None else -sign * row[1][0])
        return cls([names[place] for place in order], rows)


def rule_sentence(result: Result) -> str:
    if not any(len(each.tried) > 1 or each.oracle for each in result.all(Compared)):
        return ""
    return f"The methods' settings were chosen {SELECTION_RULES[result.experiment.environments.selection]}."


def causes_sentence(tests: Sequence[SubsetTested], columns: int) -> str:
    if not tests:
        return ""
    accepted, tried = [each.columns for each in tests if each.accepted], len(tests[-1].columns)
    among = f" of the {tried} columns, out of {columns:,}, that say most about the label" * (tried < columns)
    start = f"ICP accepted {len(accepted) or 'none'} of the {len(tests):,} subsets{among}"
    if causes := in_all(accepted):
        return f"{start}. All of them hold {listed(causes)}, which its model uses."
    reason = "No column is in all of them" if accepted else "No linear model errs alike in all environments"
    return f"{start}. {reason}, so it names no cause, and its model is a constant."


def comparison_sentences(result: Result) -> list[str]:
    if result.started is None:
        return []
    lines = [
        rule_sentence(result),
        causes_sentence(result.all(SubsetTested), len(result.started.data.columns)),
    ]
    for each in result.all(Compared):
        if each.features != "learnt":
            lines.append(f"The chosen fit of {TITLES[each.method]} is the one{ON_FEATURES[each.features]}.")
        if 0 < len(each.coefficients) <= 12:
            terms = ", ".join(f"{name} {value:z.3g}" for name, value in each.coefficients.items())
            lines.append(f"Coefficients of {method_title(each)}: {terms}.")
    return [line for line in lines if line]


def _divergences(compared: Sequence[Compared]) -> list[str]:
    lines = []
    for each in compared:
        if failed := dict.fromkeys(tried.weight for tried in each.tried if tried.criterion is None):
            weights = listed([f"{weight:,g}" for weight in failed if weight is not None])
            lines.append(
                f"{TITLES[each.method]} diverged{f' with a weight of {weights}' if weights else ''}, and "
                "nothing of that was kept. Lower the learning rate, or the penalty's weight."
            )
    return lines


def failures(started: Started | None, compared: Sequence[Compared]) -> list[str]:
    """The methods that diverged, and those that seek invariance and show, without a test set, that they
    did not find it."""
    lines = _divergences(compared)
    if started is None:
        return lines
    pooled = next((each for each in compared if each.method == "erm" and not each.diverged), None)
    for each in compared:
        if each.method not in SEEK_INVARIANCE or each.diverged:
            continue
        if pooled and (collapse := _collapse(started.data, each, pooled)):
            lines.append(
                f"{TITLES[each.method]} collapsed towards guessing: {collapse}. Either its penalty "
                "overshot, or little predicts the label alike in all environments."
            )
        elif each.shift:
            lines.append(
                f"{TITLES[each.method]} still predicts differently in each environment. It has probably kept "
                "a shortcut, and may fail in a new environment."
            )
    return lines


def _collapse(data: Schema, method: Compared, pooled: Compared) -> str:
    """The figures that show it, if the method kept too little of pooled training's lead over a guess."""
    own, plain = method.overall.validation, pooled.overall.validation
    if own is None or plain is None:
        return ""
    guess, sign = (data.amount.scale, -1) if data.amount else (1 / len(data.classes), 1)
    if sign * (plain - guess) <= 0 or sign * (own - guess) >= LEAST_LEAD * sign * (plain - guess):
        return ""
    ours, theirs, blind = (metric_text(each, data.amount is not None) for each in (own, plain, guess))
    measure = "error" if data.amount else "accuracy"
    return f"its validation {measure} is {ours}, against {blind} for a guess and {theirs} for pooled training"


def as_rows(result: Result) -> list[list[str]]:
    """Headings first. Empty where nothing was compared."""
    if not (result.started and result.all(Compared)):
        return []
    standings = Standings.of(result.started, result.all(Compared))
    rows = [["Method", "Worst", *standings.names]]
    for each, metrics in standings.rows:
        missing = "diverged" if each.diverged else ""
        rows.append(
            [method_title(each), *(missing if x is None else metric_text(x, result.numeric) for x in metrics)]
        )
    return rows
