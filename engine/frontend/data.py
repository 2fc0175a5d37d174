"""Reading the user's data, and what was understood of it."""

from asymmetry.engine.data.cell_text import cell_text
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.environments import large_enough
from asymmetry.engine.data.failures import DamagedImages, LoadError
from asymmetry.engine.data.fingerprint import fingerprint
from asymmetry.engine.data.formats import SUFFIXES, format_named, format_of
from asymmetry.engine.data.load import load_new
from asymmetry.engine.data.manifest import Manifest
from asymmetry.engine.data.outline import Outline, SourceColumn, Trace
from asymmetry.engine.data.schema import Column, Schema
from asymmetry.engine.data.spec import IN_MEMORY, DataKind, DataSpec
from asymmetry.engine.data.thumbnails import as_rgb, curve_heights, is_picture, shrunk, spectrogram
from asymmetry.engine.runs.sources import dataset_of, located, read_code

__all__ = [
    "IN_MEMORY",
    "SUFFIXES",
    "Column",
    "DamagedImages",
    "DataKind",
    "DataSpec",
    "Dataset",
    "LoadError",
    "Manifest",
    "Outline",
    "Schema",
    "SourceColumn",
    "Trace",
    "as_rgb",
    "cell_text",
    "curve_heights",
    "dataset_of",
    "fingerprint",
    "format_named",
    "format_of",
    "is_picture",
    "large_enough",
    "load_new",
    "located",
    "read_code",
    "shrunk",
    "spectrogram",
]
