"""Making examples of named arrays, whichever file they came from."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from asymmetry.engine.data import limits
from asymmetry.engine.data.array_names import Shapes, choose_arrays, find_array
from asymmetry.engine.data.images.pixels import prepare_pixels
from asymmetry.engine.data.phrases import dimensions, quoted
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.series import prepare_series
from asymmetry.engine.data.spec import DataKind
from asymmetry.engine.data.tables.cells import Notation, WordCollector, listed_missing
from asymmetry.engine.data.tables.examples import read_table
from asymmetry.engine.data.tables.table import Block, Table
from asymmetry.engine.data.text import decode
from asymmetry.engine.data.words import Words

Load = Callable[[str], NDArray[Any]]
_BLOCK_VALUES = 250_000
_MOST_LIKELY_COLUMNS = 64
_MOST_LIKELY_CHANNELS = 16


def read_arrays(shapes: Shapes, load: Load, reading: Reading) -> Batch:
    x_name, y_name = choose_arrays(shapes, reading)
    shape = _with_example_axis(shapes[x_name], reading)
    if not 1 < len(shape) < 5 or not math.prod(shape):
        raise reading.error(
            f"the array {quoted(x_name)} is {dimensions(shapes[x_name])}. Examples are N × columns, "
            "N × channels × steps, or images of N × height × width, with or without channels."
        )
    kind = reading.choose_kind(*_possible_kinds(shape, reading))
    names = {"label": y_name} if y_name else {}
    for key in ("group", "environment"):
        if (given := getattr(reading.spec, key)) and not reading.schema:
            names[key] = find_array(given, key, shapes, reading)
    columns = {key: _one_per_example(load, name, shapes, shape[0], reading) for key, name in names.items()}
    with reading.stage(0, 0.5):
        x = load(x_name).reshape(shape)
    if x.dtype.kind not in "biuf" and not (kind == "table" and x.dtype.kind in "USO"):
        raise reading.error(
            f"the array {quoted(x_name)} holds {x.dtype}, not real numbers. Save it as floats."
        )

    if kind == "table":
        return _as_table(x, {names[key]: column for key, column in columns.items()}, names, reading)
    batch = (
        _as_series(x, reading) if kind == "series" else prepare_pixels(_channels_first(x, reading), reading)
    )
    words = {key: _words(column, reading) for key, column in columns.items()}
    batch.labels, batch.groups = words.get("label"), words.get("group")
    batch.environments = words.get("environment")
    return batch


def _with_example_axis(shape: tuple[int, ...], reading: Reading) -> tuple[int, ...]:
    if schema := reading.schema:
        one = schema.shape
        singles = {one, (*one[1:], one[0]), one[1:] if one[0] == 1 else one}
        is_plain_image = schema.kind == "images" and len(shape) == 2 and shape[1] != math.prod(one)
        as_many = one[0] == 1 and len(one) > 1 and shape[1:] == one[1:]
        if reading.purpose == "predict" and (shape in singles or is_plain_image) and not as_many:
            return (1, *shape)
        if len(shape) == 2 and len(one) > 1 and shape[1] == math.prod(one):
            return (shape[0], *one)
    return (*shape, 1) if len(shape) == 1 else shape


def _possible_kinds(shape: tuple[int, ...], reading: Reading) -> list[DataKind]:
    """The likeliest first."""
    if len(shape) == 4:
        return ["images"]
    if len(shape) == 3:
        low, high = sorted(shape[1:])
        like_images = (low == high > 3) or (low > _MOST_LIKELY_CHANNELS and high <= 3 * low)
        # Symmetries that fit just these two act on channels, and these images would have only one.
        needs_channels = set(reading.kinds) == {"images", "series"}
        return ["images", "series"] if like_images and not needs_channels else ["series", "images"]
    kinds: list[DataKind] = ["table", "series"] if shape[1] <= _MOST_LIKELY_COLUMNS else ["series", "table"]
    return [*kinds, "images"] if math.isqrt(shape[1]) ** 2 == shape[1] >= 16 else kinds


def _one_per_example(load: Load, name: str, shapes: Shapes, examples: int, reading: Reading) -> pa.Array:
    shape = shapes[name]
    if math.prod(shape) != examples and (len(shape) != 2 or shape[0] != examples):
        raise reading.error(
            f"the array {quoted(name)} is {dimensions(shape)}, but there are {examples:,} examples. It needs "
            "one value for each, and the examples must lie along their array's first axis."
        )
    with reading.stage(0, 0.02):
        values = load(name).reshape(examples, -1)
    if values.dtype.kind not in "biufUSO":
        raise reading.error(f"the array {quoted(name)} holds {values.dtype}. Save it as numbers or text.")
    if values.shape[1] == 1:
        return _arrow(values[:, 0])
    if values.dtype.kind in "USO" or not (((values == 1).sum(1) == 1) & ((values != 0).sum(1) == 1)).all():
        raise reading.error(f"the array {quoted(name)} has several values for each example. It needs one.")
    reading.note(f"The array {quoted(name)} is one-hot: each example has the position of its 1.")
    return _arrow(values.argmax(axis=1))


def _arrow(values: NDArray[Any]) -> pa.Array:
    if values.dtype.kind in "iuf":
        return pa.array(values.astype(np.float32) if values.dtype == np.float16 else values)
    cells = (decode(cell)[0] if isinstance(cell, bytes) else str(cell) for cell in values.tolist())
    return pa.array(list(cells), pa.string())


def _words(column: pa.Array, reading: Reading) -> Words:
    collector = WordCollector(Notation(missing=listed_missing(reading)))
    for start in range(0, len(column), _BLOCK_VALUES // 10):
        reading.check()
        collector.add(column.slice(start, _BLOCK_VALUES // 10))
    return collector.finish()


def _as_table(x: NDArray[Any], extra: dict[str, pa.Array], names: dict[str, str], reading: Reading) -> Batch:
    """As a table, the columns get types and ranges, and can be matched with those of a CSV file."""
    limits.check_count(x.shape[1], limits.MOST_COLUMNS, reading.name, "columns")
    x = x.view(np.uint8) if x.dtype == bool else x

    def blocks() -> Iterator[Block]:
        step = max(500, _BLOCK_VALUES // x.shape[1])
        for start in range(0, len(x), step):
            part = x[start : start + step]
            columns = [*map(_arrow, part.T), *(column.slice(start, step) for column in extra.values())]
            yield Block(columns, np.arange(len(part)) + start + 1, (start + len(part)) / len(x))

    header = [f"x{index}" for index in range(x.shape[1])]
    if schema := reading.schema:
        # Training's arrays beside x, or its label column, are not among these values.
        others = {schema.label, reading.spec.group, reading.spec.environment}
        orders = (
            [c.name for c in schema.columns],
            [name for name in schema.file_columns if name not in others],
        )
        header = next((order for order in orders if len(order) == x.shape[1]), [])
        if not header:
            raise reading.error(
                f"its examples have {x.shape[1]:,} columns, and training had {schema.shape[0]:,}."
            )
        header += [schema.label or "y"] * len(extra)
    else:
        header += extra
        reading.spec = reading.spec.model_copy(update=names)
    batch = read_table(
        Table(header, blocks, Notation(missing=listed_missing(reading)), Path()), reading, "table"
    )
    if not schema:
        batch.schema = batch.schema.model_copy(update={"had_header": False})
    return batch


def _as_series(x: NDArray[Any], reading: Reading) -> Batch:
    limits.check_bytes(4 * x.size, reading.name)
    if x.ndim == 2:
        channels = reading.schema.shape[0] if reading.schema else reading.spec.channels or 1
        if x.shape[1] % channels:
            raise reading.error(
                f"its {x.shape[1]:,} values an example do not divide into {channels} channels."
            )
        x = x.reshape(len(x), channels, -1)
    elif x.shape[2] != x.shape[1] and x.shape[2] == (
        reading.schema.shape[0]
        if reading.schema and x.shape[1] != reading.schema.shape[0]
        else None
        if reading.schema
        else reading.spec.channels or 1
    ):
        reading.note("Read the array as examples × steps × channels.")
        x = x.transpose(0, 2, 1)
    elif x.shape[1] > x.shape[2] and not reading.schema and not reading.spec.channels:
        reading.note(
            f"Read the array as {x.shape[1]:,} channels of {x.shape[2]:,} steps. If its channels come last, "
            f"set channels = {x.shape[2]}."
        )
    reading.guesses["channels"] = x.shape[1]
    return prepare_series(x.astype(np.float32, copy=False), reading)


def _channels_first(x: NDArray[Any], reading: Reading) -> NDArray[Any]:
    if x.ndim == 2:
        side = math.isqrt(x.shape[1])
        return x.reshape(len(x), 1, side, side)
    if x.ndim == 3:
        return x[:, None]
    known = reading.schema.shape[0] if reading.schema else reading.spec.channels
    first, last = x.shape[1], x.shape[3]
    channels_last = known == last != first if known in (first, last) else last < first
    return x.transpose(0, 3, 1, 2) if channels_last else x
