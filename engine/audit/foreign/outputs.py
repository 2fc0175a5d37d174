"""From what a foreign model gives to logits for the data's classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from asymmetry.engine.core.errors import InputError, suggestion
from asymmetry.engine.core.phrases import count, dimensions, quoted, some_quoted
from asymmetry.engine.spec.audit_settings import AuditSettings

LEAST = 1e-30


def as_scores(outputs: Any, examples: int, names: Sequence[str]) -> Tensor:
    """A row for each example. A label becomes a certainty among `names`."""
    if isinstance(outputs, Tensor):
        outputs = (outputs.float() if outputs.is_floating_point() else outputs).detach().cpu()
    values = np.asarray(outputs)
    if not values.size or values.shape[:1] != (examples,) or sum(side > 1 for side in values.shape[1:]) > 1:
        raise InputError(
            f"For {count(examples, 'example')} it gave {dimensions(values.shape)}. It must give a row of "
            "scores, or a label, for each."
        )
    values = values.reshape(examples, -1)
    if values.shape[1] > 1 or values.dtype.kind == "f":
        if np.isnan(scores := values.astype(np.float32)).any():
            raise InputError(
                "It gave a score that is not a number. Check its scaling under [audit], and missing values."
            )
        return torch.as_tensor(scores).nan_to_num()
    # A whole number is a class's position, unless the classes are themselves such numbers.
    is_whole = values.dtype.kind in "biu"
    is_position = is_whole and not all(name.lstrip("-").isdigit() for name in names)
    words = [str(int(each) if is_whole else each) for each in values[:, 0].tolist()]
    known = [str(at) for at in range(len(names))] if is_position else list(names)
    for word in set(words) - set(known):
        raise InputError(
            f"It gave the label {quoted(word)}, which is none of {some_quoted(known)}. Set classes "
            "under [audit]."
        )
    return torch.eye(len(names))[[known.index(word) for word in words]]


class Postprocessing(nn.Module):
    """`sample` shows whether the model gives probabilities or logits, and how many."""

    def __init__(self, sample: Tensor, classes: Sequence[str], settings: AuditSettings) -> None:
        super().__init__()
        self._is_binary = sample.shape[1] == 1
        sums_to_one = self._is_binary or bool(((sample.sum(dim=1) - 1).abs() < 1e-2).all())
        self._are_probabilities = sums_to_one and bool(((sample >= 0) & (sample <= 1)).all())
        width = max(2, sample.shape[1])
        places = _places(width, classes, settings)
        self.unused = width - len({at for own in places for at in own})
        # Padded with an extra output of no probability, so that each class has as many.
        self.places = torch.tensor([[*own, *[width] * (max(map(len, places)) - len(own))] for own in places])

    def forward(self, scores: Tensor) -> Tensor:
        if self._is_binary:
            scores = torch.cat([1 - scores if self._are_probabilities else 0 * scores, scores], dim=1)
        logits = scores.clamp(min=LEAST).log() if self._are_probabilities else scores
        return nn.functional.pad(logits, (0, 1), value=-1 / LEAST)[:, self.places].logsumexp(dim=2)


def _places(width: int, classes: Sequence[str], settings: AuditSettings) -> list[list[int]]:
    """For each class of the data, the model's outputs that count as it."""
    names = settings.classes or ()
    if names and len(names) != width:
        raise InputError(
            f'[audit]: "classes" names {len(names):,}, but the model has {count(width, "output")}. Name each.'
        )
    for name in set(settings.outputs) - set(classes):
        raise InputError(
            f'[audit]: "outputs" names {quoted(name)}, which the data lacks. {suggestion(name, classes)}'
        )

    def named(wanted: int | str) -> list[int]:
        if isinstance(wanted, int):
            return [wanted] * (0 <= wanted < width)
        # Failing the very name, one in another case, or among synonyms as in "tabby, tabby cat".
        return [at for at, name in enumerate(names) if name == wanted] or [
            at for at, name in enumerate(names) if _plain(wanted) in map(_plain, (name, *name.split(",")))
        ]

    for wanted in (each for own in settings.outputs.values() for each in own if not named(each)):
        hint = (
            suggestion(wanted, [word.strip() for name in names for word in name.split(",")])
            if names and isinstance(wanted, str)
            else f"Give a number from 0 to {width - 1}."
        )
        raise InputError(f"[audit]: the model has no output {quoted(str(wanted))}. {hint}")
    places = [
        sorted({at for each in settings.outputs.get(name, (name,)) for at in named(each)}) for name in classes
    ]
    if all(places):
        return places
    if not any(places) and width == len(classes):
        return [[at] for at in range(width)]
    lacking = [name for name, own in zip(classes, places, strict=True) if not own]
    raise InputError(
        f"The model has {count(width, 'output')} and the data {count(len(classes), 'class', 'classes')}, "
        f"and no output is known to stand for {some_quoted(lacking)}. Under [audit], name the outputs in "
        "classes, or say in outputs which count as each class."
    )


def _plain(name: str) -> str:
    return name.replace("_", " ").strip().casefold()
