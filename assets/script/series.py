"""Series, from .ts files, arrays, or the rows of a text table."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.assets.script.arrays import ARRAYS, load_array
from asymmetry.assets.script.by_name import model_columns
from asymmetry.assets.script.common import About, Examples, Refusal
from asymmetry.assets.script.text import TEXT, number, read_lines, read_rows


def read(path: Path, about: About) -> Examples:
    channels = about["shape"][0]
    raw: Iterable[NDArray[Any]]
    if path.suffix.lower() == ".ts":
        raw = from_ts(path)
    elif path.suffix.lower() in ARRAYS:
        x = load_array(path, about)
        raw = x = x[:, None] if x.ndim == 2 and channels == 1 < x.shape[1] else x
        if x.ndim == 3 and x.shape[2] == channels != x.shape[1]:
            raw = x.transpose(0, 2, 1)
        elif x.ndim != 3:
            raise Refusal("its array is not of examples x channels x steps")
    elif path.suffix.lower() in TEXT:
        rows, decimal = read_rows(path, about)
        rows = model_columns(rows, about)
        if len(rows[0]) == channels or 4 * len(rows[0]) < channels * about["shape"][1]:
            raise Refusal("its rows are far shorter than the series of training")
        values = ([number(cell, decimal, about) for cell in row] for row in rows)
        raw = (np.reshape(each, (channels, -1)) for each in values)
    else:
        raise Refusal("this script reads only .ts, .npy, .npz and text tables such as .csv")
    if not (examples := [prepared(series, about) for series in raw]):
        raise Refusal("there are no series in it")
    return np.stack(examples), []


def prepared(series: NDArray[Any], about: About) -> NDArray[Any]:
    """One series of channels x steps: without NaN at either end, without gaps, and at the model's length."""
    channels, length = about["shape"]
    if len(series) != channels:
        raise Refusal(f"a series has {len(series)} channels, and the model takes {channels}")
    if (np.abs(series.astype(np.float64)) > 3.4e38).any():
        raise Refusal("a value is infinite, or too large to compute with")
    x, span = np.zeros((channels, length), np.float32), np.flatnonzero(~np.isnan(series).all(axis=0))
    steps = min(length, span[-1] - span[0] + 1) if about["preprocessing"]["padded"] and len(span) else length
    for channel, values in enumerate(series.astype(np.float32)):
        if len(known := np.flatnonzero(~np.isnan(values))):
            own = np.interp(np.linspace(0, span[-1] - span[0], steps), known - span[0], values[known])
            x[channel] = own.astype(np.float32).mean(dtype=np.float64)
            x[channel, (length - steps) // 2 :][:steps] = own
    return x


def from_ts(path: Path) -> Iterator[NDArray[Any]]:
    tags: dict[str, bool] = {}
    for line in map(str.strip, read_lines(path)):
        if line.startswith("@"):
            tag, *values = line.lower().split()
            tags[tag] = values[:1] == ["true"]
        elif line and not line.startswith(("#", "%")):
            if "@data" not in tags:
                raise Refusal('values come before "@data"')
            parts = (re.sub(r"\([^()]*,([^(),]*)\)", r"\1", line) if tags.get("@timestamps") else line).split(
                ":"
            )
            if (tags.get("@classlabel") or tags.get("@targetlabel")) and parts[1:] and "," not in parts[-1]:
                parts.pop()
            cells = [part.replace("?", "nan").split(",") for part in parts]
            series = np.full((len(cells), max(map(len, cells))), np.nan)
            try:
                for row, values in zip(series, cells, strict=True):
                    row[: len(values)] = [float(value.strip() or "nan") for value in values]
            except ValueError as error:
                raise Refusal(f"a value is not a number ({error})") from error
            yield series
