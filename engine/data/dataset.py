"""Loaded data, and what was understood while reading it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.data.outline import Outline
from asymmetry.engine.data.schema import Schema


@dataclass(frozen=True)
class Examples:
    """`x` is N x schema.shape.

    Tables are float32 in their own units; a category is its index in the vocabulary, and a missing cell or
    an unknown category is NaN. Series are float32 with no NaN. Images are uint8, or float32 of about 0 to 1.
    """

    x: NDArray[Any]
    y: NDArray[np.int64] | None = None
    groups: NDArray[np.int64] | None = None
    environments: NDArray[np.int64] | None = None
    values: NDArray[np.float64] | None = None
    """A numeric label's values; `y` is then the range that each lies in."""
    in_stretches: bool = False
    """The groups are no part of the data, but stretches of its time, numbered from first to last."""

    def __len__(self) -> int:
        return len(self.x)

    @property
    def labels(self) -> NDArray[np.int64]:
        if self.y is None:
            raise ValueError("These examples have no labels.")
        return self.y

    def label_text(self, schema: Schema, position: int) -> str:
        return (
            schema.classes[self.labels[position]] if self.values is None else f"{self.values[position]:.6g}"
        )

    def regrouped(self, groups: NDArray[np.int64] | None) -> "Examples":
        """With these groups, if any, in place of its own."""
        return self if groups is None else replace(self, groups=groups)

    def take(self, indices: NDArray[np.int64]) -> "Examples":
        y, groups, environments = (
            None if values is None else values[indices] for values in (self.y, self.groups, self.environments)
        )
        values = None if self.values is None else self.values[indices]
        return Examples(self.x[indices], y, groups, environments, values, self.in_stretches)


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    train: Examples
    test: Examples | None = None
    notes: tuple[str, ...] = ()
    """Everything that was left out, merged or retyped, a sentence each."""
    guesses: dict[str, Any] = field(default_factory=dict)
    """The reading options that apply to this source, by their key in `[data]`, with the values used."""
    outline: Outline = field(default_factory=Outline)
    """What the source holds, for showing it and for correcting the guesses."""
    environments: tuple[str, ...] = ()
    """The name of each code in `train.environments`."""

    def split_as(self, schema: Schema) -> "Dataset":
        """For going on with a run that had this schema, and may have held out dated rows singly."""
        if schema.stretches or not self.schema.stretches:
            return self
        return replace(
            self,
            schema=self.schema.model_copy(update={"stretches": None}),
            train=replace(self.train, groups=None, in_stretches=False),
            notes=tuple(each for each in self.notes if not each.startswith(self.schema.stretches.sentence)),
        )


@dataclass(frozen=True)
class Origins:
    """Where in its recording each example lies."""

    recordings: tuple[str, ...]
    """Their names. Each has at least one example."""
    of: NDArray[np.int64]
    """Each example's place among those."""
    starts: NDArray[np.float64] | None = None
    """Of windows, from the recording's first moment: in the units of its time or, without any, in steps."""

    def take(self, which: NDArray[Any]) -> "Origins":
        return Origins(self.recordings, self.of[which], None if self.starts is None else self.starts[which])

    def names(self) -> tuple[str, ...]:
        whole = [self.recordings[at] for at in self.of.tolist()]
        if self.starts is None:
            return tuple(whole)
        return tuple(f"{name} at {start:.10g}" for name, start in zip(whole, self.starts, strict=True))

    def means(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """For each recording, of its examples' probabilities or amounts."""
        totals = np.zeros((len(self.recordings), *values.shape[1:]))
        np.add.at(totals, self.of, values)
        return np.asarray((totals.T / np.bincount(self.of, minlength=len(totals))).T)


@dataclass(frozen=True)
class NewData:
    """Examples to predict, in the order of their file."""

    x: NDArray[Any]
    names: tuple[str, ...] | None = None
    """For files and recordings, the name of each."""
    notes: tuple[str, ...] = ()
    origins: Origins | None = None

    def answered(self, outputs: NDArray[Any], schema: Schema) -> tuple[NDArray[Any], Origins | None]:
        """A model of whole recordings gives one answer for each, however many windows a long one took."""
        if schema.stride or self.origins is None or self.origins.starts is None:
            return outputs, self.origins
        whole = Origins(self.origins.recordings, np.arange(len(self.origins.recordings)))
        return self.origins.means(outputs).astype(outputs.dtype), whole
