"""The evidence on each symmetry, and the reasons for caution, in plain sentences."""

from collections.abc import Sequence

from asymmetry.engine.results.card import ReportCard
from asymmetry.engine.results.data_cautions import data_cautions
from asymmetry.engine.results.phrases import listed, metric_text, nats, percent
from asymmetry.engine.results.result import Result
from asymmetry.engine.results.standings import failures
from asymmetry.engine.spec.events import Compared, CrossChecked, Edges, HypothesisScored, Judged
from asymmetry.engine.stats.conformal import LEVEL
from asymmetry.engine.stats.evidence import Share, is_unopposed, tolerated

MUCH_UNEXPLAINED = 0.25
CONFUSIONS_NAMED, MOST_TIMES = 3, 100


def unseen(result: Result) -> Edges:
    return tuple(each.symmetry for each in result.all(Judged) if is_unopposed(each))


def unseen_sentence(result: Result) -> str:
    if not (names := unseen(result)):
        return ""
    return f"A change of {listed(names, 'or')} is never or hardly seen, so the data cannot vouch for it."


def shortcut_sentence(names: Edges) -> str:
    if not names:
        return ""
    predict = "it predicts" if len(names) == 1 else "they predict"
    return f"Do not rely on {listed(names, 'or')}: {predict} the label, but differently in each environment."


def law_sentence(result: Result, judged: Judged) -> str:
    """The verdict on a symmetry that moves the label. Empty for any other."""
    claim = next((each.law for each in result.experiment.symmetry if each.name == judged.symmetry), "")
    if not claim:
        return ""
    if is_unopposed(judged):
        return f"Nothing in the data contradicts that {claim}."
    return {
        "invariant": f"The data agrees that {claim}.",
        "depends": f"The data contradicts that {claim}.",
        "unclear": f"The data cannot tell whether {claim}.",
    }[judged.verdict]


def _r_squared(value: float) -> str:
    return f"R² is {value:z.{2 + (value > 0.99) + (value > 0.999)}f}"


def _has_narrow_intervals(card: ReportCard) -> bool:
    return card.coverage is not None and card.coverage.high < LEVEL


def fit_in_brief(card: ReportCard) -> list[str]:
    """For where a numeric label's error and that of guessing are already shown."""
    if card.r_squared is None:
        return []
    is_narrow = _has_narrow_intervals(card)
    return [f"{_r_squared(card.r_squared)}.", *["Its prediction intervals are too narrow."] * is_narrow]


def fit_sentences(card: ReportCard | None) -> list[str]:
    """How well a numeric label is predicted, and how far its intervals can be trusted."""
    if card is None or card.r_squared is None or card.guess_error is None:
        return []
    error, guess = (metric_text(each, numeric=True) for each in (card.overall.value, card.guess_error))
    sentences = [f"{_r_squared(card.r_squared)}: the error is {error}, and that of guessing {guess}."]
    if (coverage := card.coverage) and card.usual_reach is not None:
        reach = metric_text(card.usual_reach, numeric=True)
        sentences.append(
            f"Its {LEVEL:.0%} prediction intervals usually reach {reach} either way, and held "
            f"{percent(coverage.value)} of {coverage.examples:,} labels that did not set them "
            f"({percent(coverage.low)} to {percent(coverage.high)})."
            + " So they are too narrow for such data."
            * _has_narrow_intervals(card)
        )
    return sentences


def fit_json(card: ReportCard | None) -> dict[str, float | None]:
    return {
        "r_squared": card.r_squared if card else None,
        "guess_error": card.guess_error if card else None,
        "coverage": card.coverage.value if card and card.coverage else None,
    }


def cost_sentence(judged: Judged) -> str:
    line = (
        f"Ignoring {judged.symmetry} costs {nats(judged.cost)} nats an example ({nats(judged.low)} to "
        f"{nats(judged.high)}; tolerance {nats(tolerated(judged))})."
    )
    return (
        line
        if judged.occurrence is None
        else f"{line} Its occurrence in the data is {judged.occurrence:.2f}."
    )


def remarks(judged: Judged) -> list[str]:
    """Whom it affects, how it relates to the others, and what would settle it."""
    name = judged.symmetry
    if judged.inert:
        return [f"A change of {name} leaves every example as it is, so there is nothing to test."]
    lines = [
        _confusions(judged),
        _safe_ranges(judged),
        _too_small(judged),
        _what_would_settle(judged),
    ]
    if judged.shortcut:
        lines.append(
            f"With an edge from {name}, knowing the environment would add {judged.shift:.2g} nats an "
            "example to the predictions, so a new environment could make them far worse."
        )
    if judged.verdict == "depends" and judged.only_with:
        lines.append(f"The edge of {name} is of use only together with that of {listed(judged.only_with)}.")
    if judged.verdict == "depends" and judged.stand_ins:
        lines.append(
            f"What the label needs of {name} is duplicated by {listed(judged.stand_ins)}: they stand in for "
            "each other, and the data cannot say which is the real one."
        )
    if judged.part_of:
        lines.append(
            f"Every change of {name} is duplicated within {listed(judged.part_of)}, so a model that ignores "
            f"{listed(judged.part_of, 'or')} ignores {name} too."
        )
    return [line for line in lines if line]


def points(share: Share) -> str:
    return f"{100 * share.share:z.1f} ({100 * share.low:z.1f} to {100 * share.high:z.1f})"


def safe_range(amounts: tuple[float, float]) -> str:
    low, high = amounts
    return "no change" if low == high else f"{low:g} to {high:g}"


def price_sentence(judged: Judged) -> str:
    if judged.price is None or judged.shortcut or judged.inert:
        return ""
    measure = "R²" if judged.in_r_squared else "accuracy"
    line = f"In points of {measure}, ignoring {judged.symmetry} costs {points(judged.price)}."
    if judged.exposure is None:
        return line
    stay = " and the labels stay" * (not judged.in_r_squared)  # A number may move with the change.
    return f"{line} Heeding it loses {points(judged.exposure)} if the change comes{stay}."


def _safe_ranges(judged: Judged) -> str:
    if judged.safe is None or judged.verdict != "depends":
        return ""
    wider: dict[tuple[float, float], list[str]] = {}
    for label, amounts in judged.safe_by_class.items():
        if amounts[0] < judged.safe[0] or amounts[1] > judged.safe[1]:
            wider.setdefault(amounts, []).append(label)
    some = sorted(wider.items(), key=lambda each: -len(each[1]))[:CONFUSIONS_NAMED]
    return (
        f"Safe range of the {judged.amount}: {safe_range(judged.safe)}"
        + " for all classes" * bool(judged.safe_by_class)
        + "".join(f"; {safe_range(amounts)} for {_classes(labels)}" for amounts, labels in some)
        + "."
    )


def _too_small(judged: Judged) -> str:
    if not judged.too_small or judged.verdict == "depends" or judged.shortcut:
        return ""
    return f"There are too few examples of {_classes(judged.too_small)} to judge {judged.symmetry} there."


def _classes(labels: Sequence[str]) -> str:
    named, others = [f'"{each}"' for each in labels[:CONFUSIONS_NAMED]], len(labels) - CONFUSIONS_NAMED
    return listed([*named, f"{others} more"] if others > 0 else named)


def _confusions(judged: Judged) -> str:
    if not judged.affected or judged.unexplained:
        return ""
    pairs = {frozenset((each.label, each.confused_with)): each for each in reversed(judged.affected)}
    named = [each for each in judged.affected if each in pairs.values()][:CONFUSIONS_NAMED]
    confusions = listed([f'"{each.label}" with "{each.confused_with}"' for each in named])
    others = judged.affected_classes > sum(
        any(each.label in (pair.label, pair.confused_with) for pair in named) for each in judged.affected
    )
    in_all = f"; {judged.affected_classes} classes suffer in all" if others else ""
    price = "" if judged.verdict == "depends" else f", at up to {nats(max(each.cost for each in named))} nats"
    return f"Ignoring {judged.symmetry} confuses {confusions}{price}{in_all}."


def times_to_settle(judged: Judged) -> float | None:
    """How many times the examples an unclear verdict needs, if their number is what it lacks."""
    if judged.verdict != "unclear" or judged.unexplained or judged.blind or not judged.learnt:
        return None
    # An interval narrows with the root of the examples.
    times = ((judged.high - judged.cost) / max(abs(tolerated(judged) - judged.cost), 1e-12)) ** 2
    return max(2, times) if times <= MOST_TIMES else None


def _what_would_settle(judged: Judged) -> str:
    if judged.verdict != "unclear" or judged.unexplained:
        return ""
    if judged.blind:
        return f"The model's features are blind to {judged.symmetry}, so they cannot show it harmless."
    if not judged.learnt:
        return f"The model explains too little of the label to tell whether {judged.symmetry} matters."
    if (times := times_to_settle(judged)) is None:
        return (
            f"The cost of {judged.symmetry} lies at what is tolerated. Decide whether that is worth paying."
        )
    return f"What should settle {judged.symmetry}: about {float(f'{times:.1g}'):.0f} times the examples."


def stand_ins_sentence(result: Result, judged: Judged) -> str:
    """Of the group that this symmetry is in, if any. The evidence of those that were kept names it."""
    for each in result.all(Judged):
        if (
            each.verdict != "invariant"
            and each.stand_ins
            and judged.symmetry in (each.symmetry, *each.stand_ins)
        ):
            group = [name for name in result.experiment.names if name in (each.symmetry, *each.stand_ins)]
            return f"The label needs some of {listed(group)}, which duplicate each other."
    return ""


def treatment_sentences(result: Result) -> list[str]:
    """What the model does with the symmetries that were too dear to ignore exactly."""
    if (finished := result.finished) is None:
        return []
    sentences = []
    if finished.hedged:
        sentences.append(f"It ignores {listed(finished.hedged)} only for examples that look changed.")
    if finished.kept:
        sentences.append(
            f"It heeds {listed(finished.kept)}, as ignoring so much would cost more than you tolerate."
        )
    return sentences


def disagreements(result: Result) -> Edges:
    """The symmetries to which one score gives an edge, and the other none."""
    if not (checks := result.all(CrossChecked)) or result.model is None:
        return ()
    chosen = result.finished.depends if result.finished else result.model.edges
    return tuple(name for name in result.experiment.names if (name in checks[0].edges) != (name in chosen))


def cross_check_sentences(result: Result) -> list[str]:
    if not (checks := result.all(CrossChecked)):
        return []
    other = checks[0]
    return [
        f"The {other.score} score disagrees: it has {'an' if name in other.edges else 'no'} edge from {name}"
        + (f", by {margin:,.1f} nats." if (margin := other.margins.get(name, 0)) > 0 else ".")
        for name in disagreements(result)
    ] or [f"The {other.score} score chose the same hypothesis."]


def reading(judged: Judged) -> str:
    """The verdict in a word or few."""
    if judged.shortcut:
        return "a shortcut"
    if judged.inert:
        return "changes nothing here"
    if is_unopposed(judged):
        return "never seen in the data"
    return {"depends": "depends", "invariant": "does not depend", "unclear": "unclear"}[judged.verdict]


def cautions(result: Result) -> list[str]:
    """What should keep a user from relying on the verdict as it stands."""
    evidence, finished = result.all(Judged), result.finished
    lines = data_cautions(result) + [
        f"Ignoring {ignored} gives no guarantee while {heeded} is kept: a change of "
        f"{ignored} that comes before one of {heeded} can still alter the prediction."
        for ignored, heeded in (finished.not_lumpable if finished else ())
    ]
    if finished and (outdated := misfits(result)):
        lines.append(
            f"The model was fitted under another tolerance, and does not follow this verdict on "
            f"{listed(outdated)}. Run again with this tolerance for one that does."
        )
    if finished and finished.lacking:
        lines.append(finished.lacking)
    if finished and finished.shrunk_batch:
        lines.append(
            f"Memory ran out, so training went on with batches of {finished.shrunk_batch}, and saw fewer "
            "examples than planned. To make up for that, raise steps under [training]."
        )
    lines += _environment_cautions(result)
    if names := disagreements(result):
        lines.append(f"The {result.all(CrossChecked)[0].score} score disagrees about {listed(names)}.")
    if not all(each.learnt for each in evidence):
        lines.append(
            "The model explains little more of the label than a guess, so it cannot clear a symmetry. Bring "
            "more examples, or check the labels."
        )
    if beside := [each.symmetry for each in evidence if each.unexplained]:
        lines.append(
            "These properties do not explain the label. The whole example tells more, but not through "
            f"{listed(beside, 'or')}. Name a property for everything that the label might need."
        )
    supported = [
        each.symmetry
        for each in evidence
        if each.verdict == "invariant" and not (each.shortcut or each.inert or is_unopposed(each))
    ]
    if supported and (scored := result.all(HypothesisScored)):
        unexplained = min((each.nll + each.comp) / each.examples for each in scored)
        if unexplained > MUCH_UNEXPLAINED and not result.numeric:
            lines.append(
                "Even the best model is often unsure or wrong. That may be noise in the labels, but could "
                f"hide a dependence on {listed(supported, 'or')} that it failed to learn."
            )
    return lines


def _environment_cautions(result: Result) -> list[str]:
    lines = failures(result.started, result.all(Compared))
    chosen = [
        each for each in result.all(HypothesisScored) if result.model and each.edges == result.model.edges
    ]
    if chosen and chosen[0].shift:
        lines.append(
            "The model predicts differently in each environment, and may do worse in a new one. No shortcut "
            "that would pay to ignore accounts for that. If you know of one, name it and set it to no."
        )
    return lines


def misfits(result: Result) -> Edges:
    """Symmetries that the model treats otherwise than their verdict asks, once the tolerance is moved."""
    if (finished := result.finished) is None or finished.stopped:
        return ()
    return tuple(
        name
        for name in result.experiment.names
        if name in (finished.depends if name in (*finished.ignored, *finished.hedged) else finished.invariant)
        and name not in (*result.assumed, *finished.kept)
    )
