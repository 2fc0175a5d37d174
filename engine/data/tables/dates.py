"""Dates and times of day, as people write them."""

import re
from contextlib import suppress
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Times = NDArray[np.float64]
DAY = 86_400

_STAMP = (
    r"^(?P<day>.*?)(?:(?:^|[ ,_]+(?:at )?|t)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d{1,9}))?)? ?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<east>\d\d):?(?P<more>\d\d)?)?(?P<year> \d{4})?)?$"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = re.compile(rf"(?<![a-z])({'|'.join(_MONTHS)})(uary|ruary|ch|il|e|y|ust|t|t?ember|ober)?(?![a-z])")
_FILLER = re.compile(r"\b((mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|of)\b|(?<=\d)(st|nd|rd|th)")
_IN_DIGITS = re.compile(r"(\d{1,4}) ?([-/.:]) ?(\d\d?)(?: ?\2 ?(\d{1,4}))?")
_YEARS = range(1678, 2262)
"""Those whose nanoseconds fit 64 bits."""
_EPOCH = date(1970, 1, 1)


def seconds_in(text: pa.Array, day_first: bool) -> Times:
    """Since 1970 or, for a time of day, since midnight. NaN for a cell that is neither."""
    text = pc.utf8_trim_whitespace(text)
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            text[:32].cast(pa.timestamp("ns", zone))  # A cast that fails is slow.
            nanoseconds = text.cast(pa.timestamp("ns", zone)).cast(pa.int64())
            return np.asarray(nanoseconds.to_numpy(zero_copy_only=False) / 1e9)
    parts = _parts(text)

    def number(digits: pa.Array) -> NDArray[np.int64]:
        return np.asarray(pc.utf8_lpad(digits, 1, "0").cast(pa.int64()))

    def is_(name: str, word: str) -> NDArray[np.bool_]:
        return np.asarray(pc.equal(parts[name], word))

    hour, minute, second, east, more = (
        number(parts[name]) for name in ("hour", "minute", "second", "east", "more")
    )
    hour = np.where(is_("half", ""), hour, hour % 12 + 12 * is_("half", "p"))
    minutes = 60 * hour + minute - (60 * east + more) * np.where(is_("sign", "-"), -1, 1)
    spelt = parts["day"].dictionary_encode()
    days = np.array([day_of(each, day_first) if each else 0 for each in spelt.dictionary.to_pylist()], float)
    days = np.where(is_("day", "") & is_("hour", ""), np.nan, days[spelt.indices.to_numpy()])
    fraction = number(pc.utf8_rpad(parts["fraction"], 9, "0")) / 1e9
    return np.asarray(days * DAY + 60 * minutes + second + fraction)


def days_in(text: pa.Array) -> list[str]:
    """The different days that these cells name, without their times."""
    return list(filter(None, _parts(pc.utf8_trim_whitespace(text))["day"].unique().to_pylist()))


def day_of(written: str, day_first: bool) -> int | None:
    """Counted from 1970. `written` is in lower case, and needs at least a year and a month."""
    written = _FILLER.sub(" ", written).strip(" ,.")
    if named := _MONTH.search(written):
        rest = f"{written[: named.start()]} {written[named.end() :]}"
        if not (found := re.fullmatch(r"\W*(?:(\d{4})(?:\W+(\d\d?))?|(\d\d?)\W+(\d\d|\d{4}))\W*", rest)):
            return None
        year, month, day = found[1] or found[4], str(_MONTHS.index(named[1]) + 1), found[2] or found[3] or "1"
    elif not (found := _IN_DIGITS.fullmatch(written)):
        return None
    elif len(found[1]) == 4 and (found[4] or found[2] != "."):
        year, month, day = found[1], found[3], found[4] or "1"
    elif len(year := found[4] or "") in (2, 4) and found[2] != ":":
        day, month = (found[1], found[3]) if day_first else (found[3], found[1])
    else:
        return None
    full = int(year) if len(year) == 4 else 1969 + (int(year) - 69) % 100
    with suppress(ValueError):
        return (date(full, int(month), int(day)) - _EPOCH).days if full in _YEARS else None
    return None


def _parts(text: pa.Array) -> dict[str, pa.Array]:
    """Each is empty where a cell lacks it."""
    found = pc.extract_regex(pc.utf8_lower(text), _STAMP)
    parts = {field.name: each.fill_null("") for field, each in zip(found.type, found.flatten(), strict=True)}
    return parts | {"day": pc.binary_join_element_wise(parts["day"], parts["year"], "")}
