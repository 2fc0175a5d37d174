"""A dataset, split and on the device."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.environments import compared_environments
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.split import goes_in_turn, parts_of, validation_split
from asymmetry.engine.data.tensors import Labelled, as_array
from asymmetry.engine.stats.arrays import Codes
from asymmetry.engine.stats.shift import Sites

FOLDS_BESIDE_VALIDATION, MOST_LEFT_OUT = 4, 8


@dataclass(frozen=True)
class Pool:
    """The training and validation examples together, in random order. The latter are fold 0."""

    examples: Labelled
    rows: Codes
    """Where each stands in the dataset."""
    groups: Codes | None
    folds: int

    def units(self, places: Codes) -> Codes:
        """What counts as one observation: a group or, without any, an example."""
        return self.rows[places] if self.groups is None else self.groups[places]


@dataclass(frozen=True)
class Splits:
    schema: Schema
    train: Labelled
    validation: Labelled | None
    test: Labelled | None
    """For reports alone."""
    rows: Codes
    """Where each training example stands in the dataset."""
    validation_rows: Codes
    groups: Codes | None
    """Of the training examples."""
    validation_groups: Codes | None
    environments: tuple[str, ...]
    """Those that are compared: none, or at least two."""
    _examples: Examples
    _seed: int
    _in_turn: bool
    is_by_environment: bool = False

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        validation_share: float,
        seed: int,
        device: str,
        merged: Codes | None = None,
        *,
        in_turn: bool = True,
    ) -> Self:
        """`merged` are groups that also keep copies together, and stand in for the user's."""
        grouped = dataset.train.regrouped(merged)
        kept, held_out = validation_split(grouped, validation_share, seed, in_turn=in_turn)
        environments, places = compared_environments(dataset)
        examples = replace(grouped, environments=places)
        train, validation, test = (
            Labelled.of(part, device, dataset.schema.amount) if part is not None and len(part) else None
            for part in (examples.take(kept), examples.take(held_out), dataset.test)
        )
        assert train is not None
        groups, held = (
            None if examples.groups is None else examples.groups[each] for each in (kept, held_out)
        )
        return cls(
            dataset.schema,
            train,
            validation,
            test,
            kept,
            held_out,
            groups,
            held,
            environments,
            examples,
            seed,
            in_turn and goes_in_turn(grouped, validation_share),
        )

    def by_environment(self) -> Self:
        """The same, with an environment, or a few of many, for each fold of the pool."""
        return replace(self, is_by_environment=True)

    @cached_property
    def pool(self) -> Pool:
        if self._in_turn and self.groups is not None:
            parts = [np.flatnonzero(self.groups == each) for each in np.unique(self.groups)]
        else:
            parts = list(
                parts_of(
                    self.train.y.cpu().numpy(),
                    self.groups,
                    FOLDS_BESIDE_VALIDATION,
                    self._seed,
                    in_stretches=self._examples.in_stretches,
                )
            )
        folds, rows = (
            np.zeros(len(self._examples), np.int64),
            np.random.default_rng(self._seed).permutation(len(self._examples)),
        )
        for fold, part in enumerate(parts, 1):
            folds[self.rows[part]] = fold
        if self.is_by_environment and self._examples.environments is not None:
            folds = np.unique(self._examples.environments, return_inverse=True)[1] % MOST_LEFT_OUT
        shuffled, device = self._examples.take(rows), self.train.device
        examples = replace(
            Labelled.of(shuffled, device.type, self.schema.amount),
            folds=torch.as_tensor(folds[rows], device=device),
        )
        groups = shuffled.environments if self.is_by_environment else shuffled.groups
        return Pool(examples, rows, groups, 1 + int(folds.max()))

    def sites_of(self, examples: Labelled, groups: Codes | None) -> Sites:
        assert examples.environments is not None
        values = None if examples.values is None else as_array(examples.values)
        labels, places = examples.y.cpu().numpy(), examples.environments.cpu().numpy()
        return Sites(labels, values, places, groups, len(self.environments))
