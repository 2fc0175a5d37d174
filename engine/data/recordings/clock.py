"""Time stamps as numbers."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from asymmetry.engine.data.tables.cells import Notation, parse_numbers

Times = NDArray[np.float64]
FORMS = "a number, a date such as 2024-03-01 12:00:00.25, or a time of day"


def times_in(column: pa.Array, notation: Notation) -> Times | int:
    """Numbers as they are, dates in seconds, and NaN for a missing cell. Or else the place of a bad cell."""
    parsed = parse_numbers(column, notation)
    if parsed.is_text is None:
        return np.where(np.isinf(parsed.numbers), np.nan, parsed.numbers)
    if not np.isnan(parsed.numbers).all():
        return int(parsed.is_text.argmax())
    text = pc.utf8_trim_whitespace(pc.if_else(pa.array(parsed.is_text), column, None))
    if (seconds := _seconds(text)) is not None:
        return seconds
    return next((at for at in range(len(text)) if _seconds(text[at : at + 1]) is None), 0)


def _seconds(text: pa.Array) -> Times | None:
    for spelt in _spellings(text):
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                spelt[:32].cast(pa.timestamp("ns", zone))  # A cast that fails is slow.
                nanoseconds = spelt.cast(pa.timestamp("ns", zone)).cast(pa.int64())
                return np.asarray(nanoseconds.to_numpy(zero_copy_only=False) / 1e9)
    return None


def _spellings(text: pa.Array) -> Iterator[pa.Array]:
    """Arrow reads ISO dates alone, so a time of day gets a day."""
    yield text
    yield pc.replace_substring_regex(
        pc.replace_substring_regex(text, r"^(\d:)", r"0\1"), r"^(\d\d:)", r"1970-01-01 \1"
    )
