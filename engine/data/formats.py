"""The forms of data that can be read. A reader is imported only when a file needs it."""

import re
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.modalities.modality import FILES, Format
from asymmetry.engine.data.modalities.registry import MODALITIES
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.unread import advice_on

if TYPE_CHECKING:
    from asymmetry.engine.data.tables.table import Table

_READERS = "asymmetry.engine.data.readers"
FOLDER = Format("Folder", FILES, ())
IDX = Format("idx", f"{_READERS}.idx_pair", ("-ubyte", "-ubyte.gz", ".idx", ".idx.gz"))
JSON = Format("JSON", f"{_READERS}.json_table", (".json", ".jsonl", ".ndjson", ".labels"))
TABLES = (
    Format("Text table", f"{_READERS}.delimited", (".csv", ".tsv", ".tab", ".txt", ".data", ".dat")),
    Format("ARFF", f"{_READERS}.arff", (".arff",)),
    Format("Workbook", f"{_READERS}.workbook", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")),
    Format("Parquet", f"{_READERS}.parquet", (".parquet", ".pq")),
    JSON,
)
FORMATS = (
    *TABLES,
    Format("NumPy arrays", f"{_READERS}.npz", (".npz", ".npy")),
    Format("HDF5", f"{_READERS}.hdf5", (".h5", ".hdf5", ".hdf")),
    Format("MATLAB", f"{_READERS}.matlab", (".mat",)),
    Format("Zip", FILES, (".zip",)),
    *(form for modality in MODALITIES.values() for form in modality.formats),
    IDX,
)
SUFFIXES = tuple(suffix for form in FORMATS for suffix in form.suffixes)
"""For a file dialog, put a star before each."""


def format_named(name: str) -> Format | None:
    name = name.lower()
    found = next((form for form in FORMATS if name.endswith(form.suffixes)), None)
    return found or (IDX if re.search(r"[-.]idx\d(-\w+)?(\.gz)?$", name) else None)


def opened_table(path: Path, reading: Reading) -> "AbstractContextManager[Table]":
    """Of a file in one of the TABLES."""
    opened: AbstractContextManager[Table] = import_module(format_of(path).reader).opened(path, reading)
    return opened


def format_of(path: Path) -> Format:
    if path.is_dir():
        return FOLDER
    if not path.is_file():
        raise InputError(f"There is no file or folder at {path}. Check the path.")
    if path.stat().st_size == 0:
        raise InputError(f"{path.name} is empty. Save or download it again.")
    if form := format_named(path.name):
        return form
    raise InputError(
        advice_on(path.name)
        or f"{path.name} is not a form of data that can be read. Use a table (.csv, .xlsx, .parquet, .json), "
        "a folder or .zip of images, recordings or sounds, series (.ts), arrays (.npz, .h5, .mat) or idx."
    )
