"""A dataset, split and on the device."""

from dataclasses import dataclass, replace
from typing import Self

from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.environments import compared_environments
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.split import split
from asymmetry.engine.data.tensors import Labelled, as_array
from asymmetry.engine.stats.arrays import Codes
from asymmetry.engine.stats.shift import Sites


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

    @classmethod
    def of(cls, dataset: Dataset, validation_share: float, seed: int, device: str) -> Self:
        kept, held_out = split(dataset.train, validation_share, seed)
        environments, places = compared_environments(dataset)
        examples = replace(dataset.train, environments=places)
        train, validation, test = (
            Labelled.of(part, device, dataset.schema.amount) if part is not None and len(part) else None
            for part in (examples.take(kept), examples.take(held_out), dataset.test)
        )
        assert train is not None
        groups, held = (
            None if examples.groups is None else examples.groups[each] for each in (kept, held_out)
        )
        return cls(dataset.schema, train, validation, test, kept, held_out, groups, held, environments)

    def sites_of(self, examples: Labelled, groups: Codes | None) -> Sites:
        assert examples.environments is not None
        values = None if examples.values is None else as_array(examples.values)
        labels, places = examples.y.cpu().numpy(), examples.environments.cpu().numpy()
        return Sites(labels, values, places, groups, len(self.environments))
