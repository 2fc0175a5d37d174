"""Bringing series to one length, with no gaps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import count, some
from asymmetry.engine.data import limits
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.recordings.windows import centred, cut_whole, usual_length, window_for
from asymmetry.engine.data.schema import Schema

Series = NDArray[np.float32]


def prepare_series(raw: Series | Sequence[Series], reading: Reading, channels: tuple[str, ...] = ()) -> Batch:
    """Each of `raw` is channels x steps; NaN at either end is padding. An array is reused where it can be."""
    schema, width = reading.schema, len(raw[0])
    if schema and width != schema.shape[0]:
        raise reading.error(
            f"its series have {count(width, 'channel')}, but the training data's have {schema.shape[0]}."
        )
    spans, has_gaps = _survey(raw, reading)
    lengths = spans[:, 1] - spans[:, 0]
    if (lengths == 0).any() and reading.purpose != "predict":
        raise reading.error("this series has no values. Remove it.", f"example {(lengths == 0).argmax() + 1}")
    names = channels or tuple(f"c{index}" for index in range(width))
    if has_gaps.any():
        reading.note(
            f"Filled the gaps in {count(int(has_gaps.sum()), 'series', 'series')} by linear interpolation."
        )
    if window := window_for(reading):
        whole = [_resampled(each[:, a:b], max(1, b - a)) for each, (a, b) in zip(raw, spans, strict=True)]
        learnt = Schema(
            kind="series", shape=(width, window.steps), classes=(), channels=names, stride=window.stride
        )
        return cut_whole(whole, [str(at + 1) for at in range(len(raw))], window, schema or learnt, reading)
    length = schema.shape[1] if schema else reading.spec.length or usual_length(lengths)
    pads = schema.padded if schema else not reading.spec.length and bool((lengths != length).any())
    if length < 2:
        raise reading.error('its series have a single step. Read it as a table, with kind = "table".')
    reading.guesses["length"] = length
    limits.check_bytes(4 * len(raw) * width * length, reading.name, 'Set a smaller "length".')

    in_place = isinstance(raw, np.ndarray) and raw.shape[2] == length and raw.flags.c_contiguous
    x = raw if isinstance(raw, np.ndarray) and in_place else np.empty((len(raw), width, length), np.float32)
    untidy = has_gaps | (lengths != length)
    empty = []
    for index in np.flatnonzero(untidy).tolist() if in_place else range(len(raw)):
        reading.advance(index / len(raw))
        series = raw[index][:, spans[index, 0] : spans[index, 1]]
        if untidy[index] and np.isnan(series).all(axis=1).any():
            empty.append(index + 1)
        steps = min(length, max(1, series.shape[1])) if pads else length
        x[index] = centred(_resampled(series, steps), length) if untidy[index] else series

    if (padded := pads & (lengths < length)).any():
        reading.note(
            f"Padded {_of_steps(lengths[padded])} to {length:,} steps, so that each keeps its duration."
            + ' Set "length" to stretch them instead.' * (not schema)
        )
    if (resampled := (lengths != length) & ~padded).any():
        reading.note(
            f"Resampled {_of_steps(lengths[resampled])}, not counting padding, to {length:,} steps by "
            "linear interpolation."
        )
    if empty:
        reading.warn(f"A channel with no value at all was set to zero, in example {some(empty)}.")
    learnt = Schema(kind="series", shape=(width, length), classes=(), channels=names, padded=pads)
    return Batch(schema or learnt, x)


def _of_steps(lengths: NDArray[np.int64]) -> str:
    low, high = lengths.min(), lengths.max()
    return f"{len(lengths):,} series of {f'{low:,} to ' * bool(high > low)}{count(int(high), 'step')}"


def _survey(raw: Series | Sequence[Series], reading: Reading) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Where each series starts and ends, and whether it has a gap in between."""
    spans, has_gaps = np.zeros((len(raw), 2), np.int64), np.zeros(len(raw), bool)
    step = max(1, 1_000_000 // max(1, raw[0].size)) if isinstance(raw, np.ndarray) else 1
    for start in range(0, len(raw), step):
        reading.check()
        part = raw[start : start + step] if isinstance(raw, np.ndarray) else raw[start][None]
        if (infinite := np.isinf(part)).any():
            example, channel, at = np.argwhere(infinite)[0]
            raise reading.error(
                "this value is infinite, or too large to compute with. Correct it, or make it NaN.",
                f"example {start + example + 1}, channel {channel + 1}, step {at + 1}",
            )
        known = ~np.isnan(part)
        if not part.shape[2]:
            continue
        any_known = np.asarray(known.any(axis=1))
        first = any_known.argmax(axis=1)
        end = np.where(any_known.any(axis=1), part.shape[2] - any_known[:, ::-1].argmax(axis=1), 0)
        spans[start : start + step] = np.column_stack([first, end])
        has_gaps[start : start + step] = known.sum(axis=(1, 2)) < (end - first) * part.shape[1]
    return spans, has_gaps


def _resampled(series: Series, length: int) -> Series:
    result = np.zeros((len(series), length), np.float32)
    wanted = np.linspace(0, series.shape[1] - 1, length)
    for channel, values in enumerate(series):
        if len(known := np.flatnonzero(~np.isnan(values))):
            result[channel] = np.interp(wanted, known, values[known])
    return result


def from_array(x: NDArray[Any], reading: Reading) -> Batch:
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
        reading.guess(
            f"Read the array as {x.shape[1]:,} channels of {x.shape[2]:,} steps. If its channels come last, "
            f"set channels = {x.shape[2]}."
        )
    reading.guesses["channels"] = x.shape[1]
    with np.errstate(over="ignore"):  # Infinite values are reported later, with their place.
        x = x.astype(np.float32, copy=False)
    return prepare_series(x, reading)


def from_rows(x: NDArray[Any], channels: tuple[str, ...], reading: Reading) -> Batch:
    """`x` is examples x channels x steps."""
    return prepare_series(x, reading, channels)
