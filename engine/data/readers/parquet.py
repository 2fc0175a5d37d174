"""Parquet tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from asymmetry.engine.core.phrases import some_quoted
from asymmetry.engine.data import limits
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.tables.cells import Notation, listed_missing
from asymmetry.engine.data.tables.examples import read_table
from asymmetry.engine.data.tables.lists import LONG
from asymmetry.engine.data.tables.table import SHOWN_ROWS, Block, Table, column_names

_BLOCK_CELLS = 250_000


def read(path: Path, reading: Reading) -> Batch:
    with opened(path, reading) as table:
        return read_table(table, reading)


@contextmanager
def opened(path: Path, reading: Reading) -> Iterator[Table]:
    with path.open("rb") as source:
        yield _table(source, path.parent, reading)


def read_stream(source: IO[bytes], folder: Path, reading: Reading) -> Batch:
    """Files that it names are looked for in `folder`."""
    return read_table(_table(source, folder, reading), reading)


def _table(source: IO[bytes], folder: Path, reading: Reading) -> Table:
    with reading.parsing("Parquet"):
        file = parquet.ParquetFile(source, buffer_size=1 << 16, pre_buffer=False)
        fields = list(file.schema_arrow)
    rows = file.metadata.num_rows
    limits.check_count(rows, limits.MOST_ROWS, reading.name, "rows")
    limits.check_count(len(fields), limits.MOST_COLUMNS, reading.name, "columns")
    limits.check_bytes(4 * rows * len(fields), reading.name)
    with reading.parsing("Parquet"):
        lengths = _list_lengths(file, [field.name for field in fields if _is_list_of_numbers(field.type)])
    plain = [field.name for field in fields if _is_plain(field.type) or lengths.get(field.name, 0) >= LONG]
    if others := sorted({field.name for field in fields} - set(plain)):
        reading.note(f"Left out {some_quoted(others)}, whose cells hold lists or bytes.")
    if not plain:
        raise reading.error("it has no column of numbers or text. Give each value a column of its own.")

    def blocks() -> Iterator[Block]:
        done, size = 0, max(20 if lengths else 500, _BLOCK_CELLS // (len(plain) + sum(lengths.values())))
        with reading.parsing("Parquet"):
            for part in file.iter_batches(size, columns=plain, use_threads=False):
                columns = [_numbers_or_text(column) for column in part.columns]
                if not done:
                    shown = zip(*(column[: SHOWN_ROWS - 1].to_pylist() for column in columns), strict=True)
                    cells = (tuple("" if cell is None else str(cell) for cell in row) for row in shown)
                    reading.outline.rows = (tuple(plain), *cells)
                done += part.num_rows
                yield Block(columns, np.arange(done - part.num_rows, done) + 1, done / max(1, rows))

    # pandas stores a frame's index under such a name.
    unnamed = frozenset(at for at, name in enumerate(plain) if name.startswith("__index_level_"))
    notation = Notation(reading.spec.decimal or ".", missing=listed_missing(reading))
    return Table(column_names(plain, reading), blocks, notation, folder, True, unnamed)


def _is_list_of_numbers(form: pa.DataType) -> bool:
    is_list = pa.types.is_list(form) or pa.types.is_large_list(form) or pa.types.is_fixed_size_list(form)
    return bool(is_list and (pa.types.is_integer(form.value_type) or pa.types.is_floating(form.value_type)))


def _list_lengths(file: parquet.ParquetFile, names: list[str]) -> dict[str, int]:
    """In the first row."""
    first = next(file.iter_batches(1, columns=names), None) if names else None
    return {name: len(cells[0] or ()) for name, cells in first.to_pydict().items()} if first else {}


def _is_plain(form: pa.DataType) -> bool:
    is_bytes = (
        pa.types.is_binary(form) or pa.types.is_large_binary(form) or pa.types.is_fixed_size_binary(form)
    )
    return not (is_bytes or pa.types.is_nested(form) or isinstance(form, pa.BaseExtensionType))


def _numbers_or_text(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if _is_list_of_numbers(column.type):
        return pc.binary_join(column.cast(pa.list_(pa.string())), " ")
    if pa.types.is_float16(column.type):
        return column.cast(pa.float32())
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column
    if pa.types.is_boolean(column.type):  # Spelt as pandas spells them in a CSV file.
        return pa.array(["False", "True"]).take(column.cast(pa.int8()))
    return column.cast(pa.string())
