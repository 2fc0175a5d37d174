"""The columns of a plain table: the vocabulary of its categories, and the range of each."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from asymmetry.engine.data.phrases import count, quoted, some, some_quoted
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.schema import MOST_LEVELS, Column, Schema
from asymmetry.engine.data.tables.cells import MISSING_AMONG_NUMBERS
from asymmetry.engine.data.tables.convert import Cells
from asymmetry.engine.data.words import match, merge, respelt


def learn_columns(cells: Cells, names: Sequence[str], reading: Reading) -> Schema:
    """Fill in the categories' codes, and describe the columns."""
    counts: Counter[str] = Counter()
    for words in cells.categories.values():
        reading.check()
        counts.update(words.counts())
    vocabulary, code_of = merge(counts, reading.spec.match_case)
    if merged := respelt(code_of, vocabulary):
        reading.note(f"Read the categories {some(merged)}. To keep letter case apart, set match_case = true.")
    doubtful = [word for word in vocabulary if word.lower() in MISSING_AMONG_NUMBERS]
    if doubtful and reading.spec.missing is None:
        reading.note(
            f'Kept {some_quoted(doubtful)} as a category. If it means no value, list it under "missing".'
        )
    _fill_codes(cells, code_of, reading)
    _note_missing(cells, names, reading)
    columns = tuple(_describe(cells, at, name, reading) for at, name in enumerate(names))
    return Schema(kind="table", shape=(len(columns),), classes=(), columns=columns, vocabulary=vocabulary)


def apply_vocabulary(cells: Cells, schema: Schema, reading: Reading) -> None:
    """Fill in the codes that the categories had in training."""
    spellings = dict.fromkeys(word for words in cells.categories.values() for word in words.spellings)
    code_of = match(spellings, schema.vocabulary)
    if merged := respelt(code_of, schema.vocabulary):
        reading.note(f"Read the categories {some(merged)}.")
    unknown = [
        f"{quoted(word)} in {quoted(schema.columns[at].name)}"
        for at, words in cells.categories.items()
        for word in words.spellings
        if word not in code_of
    ]
    if unknown:
        reading.note(f"Categories that training never saw count as missing: {some(unknown)}.")
    _fill_codes(cells, code_of, reading)
    _note_missing(cells, [column.name for column in schema.columns], reading)


def _fill_codes(cells: Cells, code_of: dict[str, int], reading: Reading) -> None:
    for at, words in cells.categories.items():
        reading.check()
        codes = words.recode(code_of)
        cells.x[:, at] = codes
        cells.x[codes < 0, at] = np.nan


def _note_missing(cells: Cells, names: Sequence[str], reading: Reading) -> None:
    missing = np.isnan(cells.x)
    if total := int(np.count_nonzero(missing)):
        where = some_quoted(names[at] for at in np.flatnonzero(missing.any(axis=0)).tolist())
        reading.note(f"{count(total, 'cell is', 'cells are')} missing, in {where}. Their rows are kept.")
    if empty := int(np.count_nonzero(missing.all(axis=1))):
        reading.note(f"{count(empty, 'row has', 'rows have')} no value at all.")


def _describe(cells: Cells, at: int, name: str, reading: Reading) -> Column:
    reading.check()
    values = np.unique(cells.x[:, at])
    values = values[~np.isnan(values)]
    is_category = at in cells.categories
    has_levels = is_category or (len(values) <= MOST_LEVELS and (values == np.floor(values)).all())
    return Column(
        name=name,
        type="category" if is_category else "number",
        low=float(values[0]) if len(values) else 0.0,
        high=float(values[-1]) if len(values) else 0.0,
        levels=tuple(values.tolist()) if has_levels else (),
    )
