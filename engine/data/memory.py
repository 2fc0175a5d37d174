"""Arrays and data frames that are already in memory. They go through the same readers as files do."""

import io
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import parquet

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.arrays import read_arrays
from asymmetry.engine.data.readers.parquet import read_stream
from asymmetry.engine.data.reading import Batch, InMemory, Reading


def is_frame(x: Any) -> bool:
    return isinstance(x, Mapping) or hasattr(x, "columns")


def column_names(x: Any) -> list[str]:
    """None, for an array."""
    return [
        str(each)
        for each in (
            x if isinstance(x, Mapping) else getattr(x, "column_names", None) or getattr(x, "columns", ())
        )
    ]


def in_memory(name: str, x: Any, beside: Mapping[str, Any]) -> InMemory:
    """`x` is an array, or a frame of pandas, polars or Arrow, or a dict of columns. `beside` holds the label
    and the like, by name."""
    extra = {key: _array(values, key) for key, values in beside.items()}
    if not is_frame(x):
        arrays = {"x": _array(x, name), **extra}
        shapes = {key: each.shape for key, each in arrays.items()}
        # A copy, since a reader may prepare what it loaded in place.
        return InMemory(name, partial(read_arrays, shapes, lambda key: arrays[key].copy()))
    keys = x if isinstance(x, Mapping) else getattr(x, "column_names", None) or x.columns
    columns = {str(key): _array(x[key], str(key)) for key in keys} | extra
    for key, values in columns.items():
        if values.shape != next(iter(columns.values())).shape[:1]:
            raise InputError(
                f'{name}: "{key}" has the shape {values.shape}. Each column needs one value a row.'
            )
    return InMemory(name, partial(_read_columns, columns))


def _array(values: Any, name: str) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} is no array ({error}). Give all examples one shape.") from error


def _read_columns(columns: Mapping[str, NDArray[Any]], reading: Reading) -> Batch:
    stream = io.BytesIO()
    parquet.write_table(
        pa.table({name: _cells(each) for name, each in columns.items()}), stream, compression="none"
    )
    return read_stream(stream, Path.cwd(), reading)


def _cells(values: NDArray[Any]) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # Numbers and words mixed.
        return pa.array([None if each is None else str(each) for each in values.tolist()])
