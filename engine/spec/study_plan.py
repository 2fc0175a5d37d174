"""The experiments of a study. Needs no torch."""

import math
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

from asymmetry.engine.core.errors import InputError, suggestion
from asymmetry.engine.core.settings import Settings
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.spec.experiment_file import validated

TABLES = ("search", "training", "environments", "data")
MOST_RUNS = 1000
FORM = "Write a setting and its values, as in search.score=evidence,published."


def planned(
    experiment: Experiment, seeds: int = 1, vary: Mapping[str, Sequence[Any]] | None = None
) -> list[Experiment]:
    """Every combination of the values in `vary`, with each of the seeds from the experiment's own."""
    vary = vary or {}
    runs = seeds * math.prod(map(len, vary.values()))
    if not 1 <= runs <= MOST_RUNS:
        raise InputError(
            f"The study would have {runs:,} runs. Choose seeds and values for 1 to {MOST_RUNS:,}."
        )
    settings = [_changed(experiment, zip(vary, values, strict=True)) for values in product(*vary.values())]
    return [
        validated(Experiment, dict(each) | {"seed": experiment.seed + offset})
        for each in settings
        for offset in range(seeds)
    ]


def parse_variations(texts: Iterable[str]) -> dict[str, list[Any]]:
    """From texts such as training.width=32,64."""
    vary: dict[str, list[Any]] = {}
    for text in texts:
        key, _, listing = (part.strip() for part in text.partition("="))
        if not listing.strip(", "):
            raise InputError(f'"{text}" gives no values. {FORM}')
        values = vary.setdefault(key, [])
        values += [each for each in _values(listing) if each not in values]
    return vary


def _values(listing: str) -> list[Any]:
    """As in TOML, but words need no quotes."""
    try:
        return list(tomllib.loads(f"values = [{listing}]")["values"])
    except (ValueError, RecursionError):
        words = [word.strip() for word in listing.split(",") if word.strip()]
        return words if len(words) == 1 else [value for word in words for value in _values(word)]


def _changed(experiment: Experiment, changes: Iterable[tuple[str, Any]]) -> Experiment:
    tables: dict[str, Settings] = {table: getattr(experiment, table) for table in TABLES}
    known = [f"{table}.{key}" for table, settings in tables.items() for key in type(settings).model_fields]
    for name, value in changes:
        table, _, key = name.partition(".")
        if name not in known:
            raise InputError(f'There is no setting "{name}" to vary. {suggestion(name, known)}')
        is_list = key in ("methods", "penalty_weights", "truth", "missing")
        value = [value] if is_list and not isinstance(value, list | tuple) else value
        try:
            tables[table] = validated(
                type(tables[table]), tables[table].model_dump(exclude_none=True) | {key: value}
            )
        except InputError as error:
            raise InputError(f"{name} cannot be varied so. {error}") from None
    return validated(Experiment, dict(experiment) | tables)
