"""The labels, groups and environments that come with new data, if any do."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha1
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.phrases import count, some_quoted
from asymmetry.engine.data.batches import read_batch
from asymmetry.engine.data.dataset import NewData
from asymmetry.engine.data.images.levels import level_of
from asymmetry.engine.data.reading import Batch, InMemory, Progress, Reading
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.spec import DataSpec
from asymmetry.engine.data.words import Words, as_number, found_in, match, merge, tidy

SMALLEST_IMAGE = 8


@dataclass(frozen=True)
class Annotations:
    """Of the examples that have a label which the model can give, in the order of a test set."""

    rows: NDArray[np.int64]
    """Where each stands among the new examples."""
    labels: NDArray[Any]
    """Places among the classes, or a numeric label's values."""
    groups: Words | None = None
    environments: Words | None = None


def annotations_of(
    source: Path | InMemory,
    new: NewData,
    schema: Schema,
    spec: DataSpec,
    progress: Progress | None = None,
    cancel: CancelToken | None = None,
) -> tuple[Annotations | None, list[str]]:
    """With notes on what was left out. `new` is what `load_new` made of the source, which is now read as
    a test set: so labels are found wherever a run would find them."""
    cancel = cancel or CancelToken()
    reading = Reading(source.name, spec, "test", schema, progress=progress, cancel=cancel)
    if (batch := _labelled(source, reading)) is None or batch.labels is None:
        return None, []
    if (rows := _rows_of(batch.x, new, cancel)) is None:
        return None, []
    labels, unknown = _understood(batch.labels, schema)
    known, notes = ~np.isnan(labels), []
    if unknown:
        sizes = batch.labels.counts()
        notes.append(
            f"{count(sum(sizes[each] for each in unknown), 'example has', 'examples have')} a label that is "
            f"{'no number' if schema.amount else 'no class of this model'}: {some_quoted(unknown)}. "
            "The report card leaves such examples out."
        )
    if not known.any():
        return None, notes
    if unlabelled := len(new.x) - len(rows):
        why = "with no label" + ", or in a train folder" * _is_tree(source)
        why += ", or marked for training" * bool(schema.split_column)
        notes.append(f"The report card leaves out {count(unlabelled, 'example')} {why}.")
    if batch.groups or batch.environments:
        groups, environments = (each and _merged(each, spec) for each in (batch.groups, batch.environments))
    elif new.names and _is_tree(source):
        names = [new.names[at] for at in rows]
        groups, environments = (
            _in_paths(names, each, batch.labels) for each in (spec.group, spec.environment)
        )
    else:
        groups, environments = origins_in(source, schema, spec, cancel)
    groups, environments = (
        each.take(known) if each and len(each.codes) == len(rows) else None for each in (groups, environments)
    )
    labels = labels[known] if schema.amount else labels[known].astype(np.int64)
    return Annotations(rows[known], labels, groups, environments), notes


def origins_in(
    source: Path | InMemory, schema: Schema, spec: DataSpec, cancel: CancelToken
) -> tuple[Words | None, Words | None]:
    """The group and the environment of each labelled example, where the source has those that `spec` names.
    Only training data is searched for them, so it is read as that."""
    small = {"image_size": SMALLEST_IMAGE} if schema.modality.has_pixels else {}
    for unused in ({}, {"environment": None}, {"group": None}):
        asked = spec.model_copy(update={"kind": schema.kind, **small, **unused})
        if not (asked.group or asked.environment) or not all(getattr(spec, key) for key in unused):
            continue
        if batch := _labelled(source, Reading(source.name, asked, cancel=cancel)):
            groups, environments = (
                each and _merged(each, spec) for each in (batch.groups, batch.environments)
            )
            return groups, environments
    return None, None


def _labelled(source: Path | InMemory, reading: Reading) -> Batch | None:
    """None where it cannot be read with labels, which is no fault in data that is only to be predicted."""
    try:
        batch = read_batch(source, reading)
    except (InputError, OSError):
        return None
    if batch.labels is None or not (keep := batch.labels.codes >= 0).any():
        return None
    return batch if keep.all() else batch.take(keep)


def _rows_of(labelled: NDArray[Any], new: NewData, cancel: CancelToken) -> NDArray[np.int64] | None:
    """A test set leaves out what has no label, and sorts its files. None where its values are other ones,
    as when a series without a label has lost a step to it."""

    def key(example: NDArray[Any]) -> bytes:
        cancel.check()
        return sha1(example.tobytes(), usedforsecurity=False).digest()

    by_name = None if new.origins else new.names
    if not by_name and np.array_equal(labelled, new.x, equal_nan=True):
        return np.arange(len(labelled))
    order = sorted(range(len(new.x)), key=by_name.__getitem__) if by_name else range(len(new.x))
    waiting = defaultdict(list)
    for row in reversed(order):
        waiting[key(new.x[row])].append(row)
    try:
        return np.array([waiting[key(each)].pop() for each in labelled], np.int64)
    except IndexError:
        return None


def _understood(labels: Words, schema: Schema) -> tuple[NDArray[np.float64], list[str]]:
    """Each example's class or value, with NaN for the spellings that are neither; and those spellings."""
    words = list(labels.counts())
    meant: dict[str, float] = (
        {word: float(number) for word in words if (number := as_number(word)) is not None}
        if schema.amount
        else dict(match(words, schema.classes))
    )
    values = np.array([meant.get(word, np.nan) for word in labels.spellings], np.float64)
    return values[labels.codes], [word for word in words if word not in meant]


def _merged(words: Words, spec: DataSpec) -> Words:
    names, code_of = merge(words.counts(), spec.match_case)
    return Words(names, words.recode(code_of).astype(np.int32))


def _is_tree(source: Path | InMemory) -> bool:
    return isinstance(source, Path) and (source.is_dir() or source.suffix.lower() == ".zip")


def _in_paths(names: Sequence[str], pattern: str | None, labels: Words) -> Words | None:
    """What the training data's pattern or folder level finds in these paths, if it finds something in all."""
    if not pattern:
        return None
    level = level_of(pattern)

    def word_of(name: str, label: str) -> str | None:
        parts = name.split("/")
        at = next((at for at, each in enumerate(parts[:-1]) if tidy(each) == label), 0)
        if level:
            place = at - 1 if level == 1 else at + 1
            return parts[place] if 0 <= place < len(parts) - 1 else None
        return found_in("/".join(parts[at:]), re.compile(pattern))

    try:
        words = Words.of(map(word_of, names, (labels.spellings[code] for code in labels.codes)))
    except re.error:  # It named a column of the training table.
        return None
    return words if (words.codes >= 0).all() else None
