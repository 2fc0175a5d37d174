"""The .ts format of the UCR and UEA time series archives."""

import re
from pathlib import Path

import numpy as np

from asymmetry.engine.core.phrases import count, quoted
from asymmetry.engine.data import limits
from asymmetry.engine.data.manifest import Manifest
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.series import Series, prepare_series
from asymmetry.engine.data.text_file import TextFile
from asymmetry.engine.data.words import Words, match, tidy

_STAMPED = re.compile(r"\([^()]*,([^(),]*)\)")


def read(path: Path, reading: Reading) -> Batch:
    reading.choose_kind("series")
    file = TextFile(path, reading)
    series: list[Series] = []
    labels: list[str] = []
    tags: dict[str, list[str]] = {}
    size = 0
    with file.open(), reading.stage(0, 0.9):
        for number, line in enumerate(map(str.strip, iter(file.line, "")), 1):
            reading.advance(file.share())
            if not line or line.startswith(("#", "%")):
                continue
            if line.startswith("@"):
                tag, *values = line.split()
                tags[tag.lower()] = values
                continue
            if "@data" not in tags:
                raise reading.error(
                    'values come before "@data". Check that this is a .ts file.', f"line {number}"
                )
            if _is_true(tags, "@timestamps"):
                line = _STAMPED.sub(r"\1", line)
                reading.note("The time stamps are not used: the steps count as evenly spaced.")
            channels = line.split(":")
            if _is_true(tags, "@classlabel") or _is_true(tags, "@targetlabel"):
                _take_label(channels, labels, reading, number)
            series.append(_values(channels, reading, number))
            if len(channels) != len(series[0]):
                raise reading.error(
                    f"this series has {count(len(channels), 'channel')}, but the first has {len(series[0])}. "
                    "Correct or remove it.",
                    f"line {number}",
                )
            size += series[-1].nbytes
            if len(series) % 256 == 0:
                limits.check_bytes(size, f"The first {len(series):,} series of {reading.name}")
    if not series:
        raise reading.error('there are no series after "@data". Save or download it again.')

    batch = prepare_series(series, reading)
    batch.manifest = Manifest.numbered(len(series))
    if labels:
        batch.manifest = batch.manifest.having("label", "label", words := Words.of(labels))
        _note_undeclared(words, tags.get("@classlabel", [])[1:], reading)
    return batch


def _is_true(tags: dict[str, list[str]], tag: str) -> bool:
    return [value.lower() for value in tags.get(tag, [])[:1]] == ["true"]


def _take_label(channels: list[str], labels: list[str], reading: Reading, number: int) -> None:
    if len(channels) > 1 and "," not in channels[-1]:
        label = tidy(channels.pop())
        labels.append("" if label == "?" else label)
    elif reading.purpose == "predict":
        labels.append("")
    else:
        raise reading.error('this series does not end in ":" and its label. Add the label.', f"line {number}")


def _values(channels: list[str], reading: Reading, number: int) -> Series:
    cells = [channel.replace("?", "nan").split(",") for channel in channels]
    shape = len(cells), max(map(len, cells))
    if shape[0] * shape[1] > limits.MOST_LINE_CHARACTERS:  # Short channels are padded to the longest.
        limits.check_bytes(4 * shape[0] * shape[1], f"Line {number:,} of {reading.name}")
    series = np.full(shape, np.nan, np.float32)
    for row, values in zip(series, cells, strict=True):
        try:
            with np.errstate(over="ignore"):
                row[: len(values)] = [float(value.strip() or "nan") for value in values]
        except ValueError as error:
            value = str(error).rpartition(": ")[2].strip("'")
            raise reading.error(
                f'{quoted(value)} is not a number. Correct it, or write "?" for a missing value.',
                f"line {number}",
            ) from error
    return series


def _note_undeclared(labels: Words, declared: list[str], reading: Reading) -> None:
    known = match(labels.spellings, declared)
    if declared and (stray := [label for label in labels.spellings if label not in known]):
        reading.warn(f"The label {quoted(stray[0])} is not among those that the line @classLabel lists.")
