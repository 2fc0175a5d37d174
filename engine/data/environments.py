"""Which environments are large enough to compare, and what a user should know about them."""

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import count, quoted, some, some_quoted
from asymmetry.engine.data.dataset import Dataset

FEWEST_EXAMPLES, MOST_COMPARED = 30, 32
MOST_WARNINGS = 3


def compared_environments(dataset: Dataset) -> tuple[tuple[str, ...], NDArray[np.int64] | None]:
    """Their names, and each example's place among them. All other examples share the place after the last."""
    compared = large_enough(dataset)
    if dataset.train.environments is None or len(compared) < 2:
        return (), None
    places = np.full(len(dataset.environments), len(compared))
    places[compared] = np.arange(len(compared))
    return tuple(dataset.environments[at] for at in compared), places[dataset.train.environments]


def environment_warnings(dataset: Dataset) -> list[str]:
    names, sizes, compared = dataset.environments, _sizes(dataset), large_enough(dataset)
    if len(names) == 1:
        return [f"Every example is from the environment {quoted(names[0])}, so none can be compared."]
    if names and len(compared) < 2:
        return [
            f"Fewer than two environments have {FEWEST_EXAMPLES} examples, so none can be compared, and all "
            "are pooled. Merge them into larger ones, or bring more examples."
        ]
    warnings = []
    if small := [
        f"{quoted(name)} ({sizes[at]})" for at, name in enumerate(names) if sizes[at] < FEWEST_EXAMPLES
    ]:
        warnings.append(
            f"{count(len(small), 'environment has', 'environments have')} fewer than {FEWEST_EXAMPLES} "
            f"examples: {some(small)}. Those examples are trained on, but not compared with the others."
        )
    if len(names) - len(small) > MOST_COMPARED:
        warnings.append(f"Only the {MOST_COMPARED} largest environments are compared. All are trained on.")
    if names and dataset.train.groups is not None and len(np.unique(dataset.train.groups)) <= len(names):
        warnings.append(
            "There are no more groups than environments, so whole environments are held out, and few are "
            'left to compare. Unless that is meant, remove "group".'
        )
    if dataset.schema.amount is None:
        warnings += _missing_classes(dataset, compared)
    return warnings


def _sizes(dataset: Dataset) -> NDArray[np.int64]:
    codes = dataset.train.environments
    return np.bincount(np.zeros(0, int) if codes is None else codes, minlength=len(dataset.environments))


def large_enough(dataset: Dataset) -> NDArray[np.int64]:
    """The codes of the environments that would be compared."""
    sizes = _sizes(dataset)
    largest = np.argsort(-sizes, kind="stable")[:MOST_COMPARED]
    return np.sort(largest[sizes[largest] >= FEWEST_EXAMPLES])


def _missing_classes(dataset: Dataset, compared: NDArray[np.int64]) -> list[str]:
    warnings = []
    for code in compared:
        present = set(np.unique(dataset.train.labels[dataset.train.environments == code]).tolist())
        if missing := [name for at, name in enumerate(dataset.schema.classes) if at not in present]:
            warnings.append(
                f"The environment {quoted(dataset.environments[code])} has no example of "
                f"{some_quoted(missing)}, so it cannot expose a shortcut to that."
            )
    if (more := len(warnings) - MOST_WARNINGS) > 0:
        warnings[MOST_WARNINGS:] = [
            f"{count(more, 'more environment lacks', 'more environments lack')} a class."
        ]
    return warnings
