"""Finds wrong preprocessing by its symptom: usual alternatives make the model clearly more accurate."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import tomli_w
import torch
from scipy.optimize import linear_sum_assignment
from scipy.special import bdtr
from torch import Tensor

from asymmetry.engine.audit.foreign.predictor import ForeignPredictor
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.tensors import as_float, spread_rows
from asymmetry.engine.stats.arrays import Codes

EXAMPLES, LEAST_GAIN, RISK = 100, 0.15, 0.01
MOST_IN_A_LINE = 64
IMAGENET = {"pixels": (0, 1), "mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
IMAGENET_SIZE = (224, 224)
UNSCALED = {"mean": (0,), "std": (1,)}


def require_right_preprocessing(
    predictor: ForeignPredictor, x: Tensor, labels: Codes, predicted: Codes, cancel: CancelToken
) -> None:
    """`predicted` is for the untouched examples `x`. A model that is merely poor passes."""
    rows = spread_rows(len(x), EXAMPLES)
    x, labels, predicted = x[rows], labels[rows], predicted[rows]
    if (hits := predicted == labels).mean() > 1 - LEAST_GAIN:
        return
    answers: list[tuple[dict[str, Any], Codes]] = [({}, predicted)]
    for change in () if predictor.is_as_declared else _alternatives(predictor, as_float(x)):
        with suppress(InputError):
            other = ForeignPredictor(
                predictor.model, predictor.schema, predictor.settings.model_copy(update=change), x[:2]
            )
            answers.append((change, other.predict(x, cancel).argmax(dim=1).numpy()))
            predictor.seconds += other.seconds
    tried = [(change, each == labels) for change, each in answers]
    if not (predictor.settings.outputs or predictor.after.unused):
        tried += [_reordered(predictor, change, each, labels) for change, each in answers]
    change, better = max(tried, key=lambda each: (each[1].sum(), -len(each[0])))
    won, lost = int((better & ~hits).sum()), int((hits & ~better).sum())
    if better.mean() - hits.mean() >= LEAST_GAIN and bdtr(lost, won + lost, 0.5) < RISK / len(tried):
        lines = (f"{key} = {_as_toml(value)}" for key, value in change.items())
        raise InputError(
            f"{predictor.model.name} is right on {hits.mean():.0%} of untouched examples, but on "
            f"{better.mean():.0%} with the settings below, so its preprocessing is probably wrong. "
            "State it under [audit], or set check = false there.\n" + "\n".join(lines)
        )


def _alternatives(predictor: ForeignPredictor, x: Tensor) -> Iterator[dict[str, Any]]:
    schema, settings = predictor.schema, predictor.settings
    scalings: list[dict[str, Any]] = [{}]
    if predictor.model.dtype.is_floating_point:
        ordered = x if predictor.before.order is None else x[:, predictor.before.order]
        values = ordered.transpose(0, 1).flatten(1).numpy()
        if len(values) <= MOST_IN_A_LINE and np.isfinite(values).any(axis=1).all():
            mean, std = np.nanmean(values, axis=1), np.nanstd(values, axis=1)
            own = {"mean": _rounded(mean), "std": _rounded(np.where(std > 0, std, 1))}
            scalings.append({"pixels": (0, 1)} | own if schema.modality.has_pixels else own)
        unscaled = UNSCALED if settings.mean or settings.std else {}
        if schema.modality.has_pixels:
            scalings += [
                {"pixels": each} | unscaled
                for each in ((0, 1), (0, 255), (-1, 1))
                if unscaled or each != settings.pixels
            ]
            scalings += [IMAGENET] * (len(values) == 3)
        elif unscaled:
            scalings.append(unscaled)
    yield from scalings[1:]
    order = settings.order or schema.channels
    if schema.modality.has_pixels and len(set(order)) == 3:
        yield from (each | {"order": order[::-1]} for each in scalings)
    if schema.modality.has_pixels:
        if settings.size:
            yield {"size": schema.shape[1:]}
        if schema.shape[1:] != IMAGENET_SIZE:
            yield from (each | {"size": IMAGENET_SIZE} for each in scalings if each in ({}, IMAGENET))


def _reordered(
    predictor: ForeignPredictor, change: dict[str, Any], predicted: Codes, labels: Codes
) -> tuple[dict[str, Any], Any]:
    """With the order of classes that suits these predictions best. Each half is scored by the other's."""
    classes, is_odd = predictor.schema.classes, np.arange(len(labels)) % 2 == 1

    def matching(rows: Any) -> Codes:
        counts = 0.5 * np.eye(len(classes))  # Without evidence, a class stays where it is.
        np.add.at(counts, (predicted[rows], labels[rows]), 1)
        return np.asarray(linear_sum_assignment(counts, maximize=True)[1])

    hits = np.where(is_odd, matching(~is_odd)[predicted], matching(is_odd)[predicted]) == labels
    by_output = matching(slice(None))[torch.argsort(predictor.after.places[:, 0]).numpy()]
    return change | {"classes": [classes[at] for at in by_output]}, hits


def _rounded(values: Any) -> tuple[float, ...]:
    return tuple(float(f"{each:.4g}") for each in values)


def _as_toml(values: Any) -> str:
    return f"[{', '.join(tomli_w.dumps({'x': each})[4:-1] for each in values)}]"
