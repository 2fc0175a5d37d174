"""With no symmetry named, a table's columns are the candidates."""

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.environments import compared_environments
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.spec.experiment import MOST_SYMMETRIES, Experiment
from asymmetry.engine.spec.experiment_file import validated
from asymmetry.engine.symmetries.kind import free_name

THE_REST = "the other columns"
BINS = 8


def wants_candidates(experiment: Experiment, schema: Schema) -> bool:
    """Whether, given environments, it would search a table without naming a symmetry."""
    return experiment.environments.search and not experiment.symmetry and schema.modality.has_columns


def with_candidates(experiment: Experiment, dataset: Dataset) -> Experiment:
    environments = compared_environments(dataset)[1]
    if environments is None or not wants_candidates(experiment, dataset.schema):
        return experiment
    names = [column.name for column in dataset.schema.columns]
    chosen, rest = names, []
    if len(names) > MOST_SYMMETRIES:
        telling = most_telling(dataset.train.x, dataset.train.labels, environments)[: MOST_SYMMETRIES - 1]
        chosen = [names[at] for at in sorted(telling)]
        rest = [name for name in names if name not in chosen]
    candidates: dict[str, list[str]] = {}
    for name, columns in [*((name, [name]) for name in chosen), *([(THE_REST, rest)] if rest else [])]:
        candidates[free_name(name, candidates)] = columns
    symmetries = [
        {"name": name, "kind": "columns", "columns": columns} for name, columns in candidates.items()
    ]
    return validated(Experiment, {**dict(experiment), "symmetry": symmetries})


def most_telling(
    x: NDArray[np.float32], labels: NDArray[np.int64], environments: NDArray[np.int64]
) -> list[int]:
    """The columns, by what each says alone about the label within the environments, beyond chance."""

    def association(column: NDArray[np.float32]) -> float:
        ranks = np.unique(column, return_inverse=True)[1]
        cuts = np.unique(np.quantile(ranks, np.arange(1, BINS) / BINS))
        counts = np.zeros((environments.max() + 1, BINS, labels.max() + 1))
        np.add.at(counts, (environments, np.searchsorted(cuts, ranks), labels), 1)
        by_bin, by_label = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
        expected = by_bin * by_label / by_bin.sum(axis=1, keepdims=True).clip(min=1)
        freedom = (((by_bin > 0).sum(axis=1) - 1).clip(min=0) * ((by_label > 0).sum(axis=2) - 1)).sum()
        return float((np.square(counts - expected) / expected.clip(min=1e-9)).sum() - freedom)

    return sorted(range(x.shape[1]), key=lambda at: -association(x[:, at]))
