"""The field check: a run sums up its training data, and new examples are compared with that. Start here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.phrases import count, quoted
from asymmetry.engine.data.dataset import NewData
from asymmetry.engine.data.metrics import standard_values
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.tensors import VALUES_IN_A_BATCH, as_array, as_float, spread_rows
from asymmetry.engine.field import columns, distributions, effects, forecast, signals
from asymmetry.engine.field.findings import Change, FieldCheck, Forecast
from asymmetry.engine.field.forecast import Judge, answers, said_shares
from asymmetry.engine.field.samples import SHOWN, Arrays, Diagnosis, Sample, groups_worth
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.stats.arrays import Floats
from asymmetry.engine.training.fitted import Fitted
from asymmetry.engine.training.splits import Pool

INPUTS, CANONICAL, OUTPUTS = "inputs.", "canonical inputs.", "outputs."
"""How the names of the stored arrays begin. A change to what they mean needs new ones."""
COMPARED, MOST_VALUES, FEWEST = 2000, 32 * VALUES_IN_A_BATCH, 24
"""The most examples that are looked at, and the most values in them; the fewest that a harm rests on."""
MATTERS, MATTERS_TO_A_CLASS, MATTERS_TO_AN_ERROR = 0.03, 0.15, 0.1


def summary_of(pool: Pool, ours: Fitted, schema: Schema, cancel: CancelToken) -> dict[str, NDArray[Any]]:
    """All that a result keeps for the check. Each mean in it rests on at least five examples."""
    examples, held = pool.examples, pool.examples.labels_of(ours.held)
    kind = distributions if schema.modality.has_columns else effects
    summed_up = partial(
        kind.summary_of, y=examples.y.cpu().numpy(), groups=pool.groups, schema=schema, cancel=cancel
    )
    outputs = forecast.summary_of(
        _plain(ours.outputs, schema),
        held.y.cpu().numpy(),
        None if held.values is None else as_array(held.values),
        None if pool.groups is None else pool.groups[ours.held],
        schema,
    )
    unit = {"unit": _unit(ours.model, examples.x[:COMPARED])}
    parts: dict[str, Mapping[str, Any]] = {INPUTS: summed_up(examples.x), OUTPUTS: {**outputs, **unit}}
    if schema.columns and ((plan := ours.model.hypothesis.spec.join).canonical or plan.listed):
        parts[CANONICAL] = summed_up(_canonical(ours.model, examples.x[: distributions.EXAMPLES]))
    return {
        prefix + name: np.asarray(each, np.float32)
        for prefix in parts
        for name, each in parts[prefix].items()
    }


def checked(
    model: InvariantModel,
    stored: Arrays,
    new: NewData,
    outputs: Tensor,
    unlike: NDArray[np.bool_],
    cancel: CancelToken,
) -> FieldCheck | None:
    """`outputs` are the model's for the new examples. None where the result stores no summary."""
    schema, inputs = model.schema, _under(stored, INPUTS)
    if not inputs:
        return None
    rows = spread_rows(len(new.x), max(FEWEST, min(COMPARED, MOST_VALUES // new.x[0].size)))
    recordings = groups_worth(new.origins.of[rows] if new.origins else None, len(rows))
    sample = Sample(torch.as_tensor(new.x[rows]), unlike[rows], recordings, new.unknown_categories)
    given = _plain(outputs, schema)[rows]
    as_given = Judge(_under(stored, OUTPUTS), schema, given, sample)
    is_misled = as_given.is_biased and sample.unlike.mean() > 0.5
    sample = replace(sample, troubles_model=bool(is_misled or as_given.lost_confidence() > 0))
    found = (columns if schema.modality.has_columns else signals).compared(inputs, schema, sample, cancel)
    is_ignored = False
    if found and (canonical := _under(stored, CANONICAL)):
        seen = columns.compared(canonical, schema, replace(sample, x=_canonical(model, sample.x)), cancel)
        is_ignored = all(each.is_slight for each in seen)
        found = [] if is_ignored else found
    if model.hypothesis.moves_label:
        changes, expected = _for_a_law(as_given, found, _unit(model, sample.x))
    else:
        changes, expected = _ranked(model, as_given, found, cancel)
    usual, shares = as_given.stored["said"], said_shares(_plain(outputs, schema), schema)
    return FieldCheck(
        tuple(replace(each, examples=tuple(rows[list(each.examples)].tolist())) for each in changes),
        expected,
        len(new.x),
        tuple(usual.tolist()),
        tuple(shares.tolist()),
        _moved(as_given, shares) if as_given.is_biased else "",
        is_ignored and not changes,
    )


def _ranked(
    model: InvariantModel, as_given: Judge, found: Sequence[Diagnosis], cancel: CancelToken
) -> tuple[list[Change], Forecast]:
    judge, alone = _with_changes_undone(model, as_given, as_given.sample.x, found, cancel)
    if judge.is_worse_than(as_given):  # The undoing was wrong, or too rough.
        judge, alone, found = (
            as_given,
            {},
            [replace(each, undo=None, doubt=max(0.5, each.doubt)) for each in found],
        )
    # What is slight and harmless is too often chance.
    weighed = zip(_weighed(judge, found, alone), found, strict=True)
    if not (kept := [(change, each) for change, each in weighed if change.matters or not each.is_slight]):
        judge, found = as_given, _in_the_answers(as_given)
        kept = list(zip(_weighed(judge, found, {}), found, strict=True))
    kept.sort(key=lambda pair: (-pair[0].harm * pair[0].matters, -pair[1].size))
    doubt = max((each.doubt for _, each in kept), default=0.0)
    strange = float(judge.sample.unlike.mean()) * (0 < doubt < 1)
    return [change for change, _ in kept], judge.forecast(as_given.outputs, doubt, strange)


def _for_a_law(judge: Judge, found: Sequence[Diagnosis], unit: float) -> tuple[list[Change], Forecast]:
    """Where the label moves with the inputs, undoing a change says nothing of its cost, and the error grows
    with the label's unit."""
    effect = "What that costs cannot be told, since the label moves with the columns."
    changes = [replace(each.change, matters=True, effect=effect) for each in found if not each.is_slight]
    usual, factor = judge.forecast(judge.outputs, 0, float(bool(changes))), unit / float(judge.stored["unit"])
    return changes, replace(
        usual, value=factor * usual.value, low=factor * usual.low, high=factor * usual.high
    )


def _unit(model: InvariantModel, x: Tensor) -> float:
    """The root mean square of the factors by which the model scales these examples' labels."""
    if not model.hypothesis.moves_label:
        return 1.0
    maps = model.hypothesis.mapped_views(
        as_float(x[: COMPARED // model.hypothesis.spec.join.views + 1].to(model.device))
    )[1]
    return float(np.sqrt(np.mean(as_array(maps.factor) ** -2.0)))


def _canonical(model: InvariantModel, x: Tensor) -> Tensor:
    """A table as the model sees it, each row in one of its exact views. The rounding that is left of a column
    that a canonical form takes to 0 is removed."""
    views = model.hypothesis.join.exact_views(as_float(x.to(model.device)))
    chosen = np.random.default_rng(0).integers(len(model.hypothesis.spec.join.words), size=len(x))
    cells = torch.empty(x.shape)
    for at, view in enumerate(views):
        cells[chosen == at] = view.cpu()[chosen == at]
    rounding = 1e-5 * torch.tensor([each.high - each.low for each in model.schema.columns])
    return cells.masked_fill(cells.abs() < rounding.clamp(max=1e-4), 0)


def _under(stored: Arrays, prefix: str) -> Arrays:
    return {
        name.removeprefix(prefix): each.astype(float)
        for name, each in stored.items()
        if name.startswith(prefix)
    }


def _plain(outputs: Tensor, schema: Schema) -> Floats:
    return as_array(standard_values(outputs, schema.amount)[:, None] if schema.amount else outputs)


def _with_changes_undone(
    model: InvariantModel, judge: Judge, x: Tensor, found: Sequence[Diagnosis], cancel: CancelToken
) -> tuple[Judge, dict[int, Floats]]:
    """With the outputs where only one change is left, by its place. Those are for a spread of the examples,
    and together cost half as much as predicting all."""
    undoings = {at: each.undo for at, each in enumerate(found) if each.undo}

    def undone(but: int | None = None) -> Tensor:
        own = as_float(x)
        for undo in (each for at, each in undoings.items() if at != but):
            own = undo(own)
        return own

    if not undoings:
        return judge, {}
    restored = replace(judge, outputs=_plain(model.predict(undone(), cancel), model.schema))
    if len(undoings) == 1:
        return restored, dict.fromkeys(undoings, judge.outputs)
    rows = spread_rows(len(x), max(FEWEST, len(x) // (2 * len(undoings))))
    outputs = _plain(model.predict(torch.cat([undone(at)[rows] for at in undoings]), cancel), model.schema)
    return restored, dict(zip(undoings, np.split(outputs, len(undoings)), strict=True))


def _weighed(judge: Judge, found: Sequence[Diagnosis], alone: Mapping[int, Floats]) -> list[Change]:
    """Those that cannot be undone share what is still lost once the others are."""
    schema, doubt = judge.schema, max((each.doubt for each in found), default=0.0)
    likely = doubt * judge.doubting() + (1 - doubt) * judge.trusting()
    left = judge.harm(float(judge.stored["usual"][0]), judge.quality(judge.outputs, likely))
    lasting, changes = sum(each.size for each in found if not each.undo), []
    for at, each in enumerate(found):
        harm, more = left * each.size / (lasting or 1), ""
        matters = False
        if at in alone:
            rows = spread_rows(len(likely), len(alone[at]))
            outputs = judge.outputs[rows], alone[at]
            harm = judge.harm(*(judge.quality(own, likely[rows]) for own in outputs))
        if at in alone and not schema.amount:
            altered = (answers(outputs[0], schema) != answers(outputs[1], schema)).mean()
            more = f", and changes {altered:.0%} of the predictions"
            # A rare class can be lost at little cost in accuracy.
            worst, old, new = judge.worst_recall(*outputs, likely[rows])
            if matters := old - new >= MATTERS_TO_A_CLASS:
                more += (
                    f". The recall of {quoted(schema.classes[worst])} falls from about {old:.0%} to {new:.0%}"
                )
        matters |= harm >= (MATTERS_TO_AN_ERROR if schema.amount else MATTERS)
        points = count(round(100 * harm), "point")
        cost = f"adds about {harm:.0%} to the error" if schema.amount else f"costs about {points} of accuracy"
        effect = f"It {cost}{more}." if matters else "The model does not seem to mind."
        changes.append(replace(each.change, harm=harm, matters=matters, effect=effect))
    return changes


def _in_the_answers(judge: Judge) -> list[Diagnosis]:
    """What the model's answers show, where the inputs show nothing."""
    if judge.lost_confidence() > MATTERS:
        sentence = (
            "The model is less sure of these examples than of held-out ones, for a reason that does not show."
        )
        least_sure = tuple(judge.shares.max(axis=1).argsort()[:SHOWN].tolist())
        return [Diagnosis(Change("lower confidence", sentence, examples=least_sure), 1, doubt=0.5)]
    if judge.schema.amount or not judge.is_biased:
        return []
    if (unlike := judge.sample.unlike).mean() > 0.5:
        sentence = f"{unlike.mean():.0%} of the examples are unlike any in training."
        return [
            Diagnosis(
                Change("new cluster", sentence, examples=tuple(np.flatnonzero(unlike)[:SHOWN].tolist())),
                1,
                doubt=0.5,
            )
        ]
    balance = judge.trusting().mean(axis=0)
    at = int(np.argmax(balance - judge.prior))
    sentence = (
        f"The classes seem to come in other numbers: about {balance[at]:.0%} are "
        f"{quoted(judge.schema.classes[at])}, against {judge.prior[at]:.0%} in training."
    )
    is_costly = (judge.prior - balance) @ judge.stored["recall"] >= MATTERS
    return [Diagnosis(Change("class balance", sentence), 1)] if is_costly else []


def _moved(judge: Judge, shares: Floats) -> str:
    schema, usual = judge.schema, judge.stored["said"]
    if amount := schema.amount:
        means = (
            amount.centre + amount.scale * each for each in (judge.outputs.mean(), judge.stored["moments"][0])
        )
        now, before = (f"{float(f'{each:.4g}'):,.10g}" for each in means)
        return f"The predictions average {now}, against {before} for held-out examples."
    at = int(np.argmax(shares - usual))
    return (
        f"The model answers {quoted(schema.classes[at])} for {shares[at]:.0%} of these examples, against "
        f"{usual[at]:.0%} of held-out ones."
    )
