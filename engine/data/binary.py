"""Filling an array from a stream, a piece at a time, so that it can be stopped."""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import dimensions
from asymmetry.engine.data import limits

PIECE_BYTES = 1 << 22
_MOST_EXACT_COLUMNS = 64


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def allocate(shape: tuple[int, ...], dtype: np.dtype[Any], what: str) -> NDArray[Any]:
    """An empty array in this machine's byte order. Examples end up as float32, so they start as that, unless
    they may be a table's rows, whose offsets are taken off first."""
    is_large = len(shape) > 2 or (len(shape) == 2 and min(shape) > _MOST_EXACT_COLUMNS)
    dtype = np.dtype(np.float32) if dtype.kind == "f" and is_large else dtype.newbyteorder("=")
    limits.check_bytes(math.prod(shape) * dtype.itemsize, f"{what} ({dimensions(shape)})")
    return np.empty(shape, dtype)


def fill(
    array: NDArray[Any], stream: Readable, dtype: np.dtype[Any], advance: Callable[[float], None]
) -> None:
    flat = array.reshape(-1)
    step = max(1, PIECE_BYTES // dtype.itemsize)
    for start in range(0, flat.size, step):
        advance(start / flat.size)
        size = min(step, flat.size - start) * dtype.itemsize
        raw = stream.read(size)
        if len(raw) < size:
            raise EOFError("it is cut short")
        with np.errstate(over="ignore"):  # Infinite values are reported later, with their place.
            flat[start : start + step] = np.frombuffer(raw, dtype)
