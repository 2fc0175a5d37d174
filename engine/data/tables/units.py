"""Numbers as spreadsheets show them: 12.5%, $1,234.50, (300), 20 °C."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from asymmetry.engine.data.tables.cells import Notation, parse_numbers

_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪฿₫₴₦₱]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr\.?|zł|Kč"
_SHOWN = re.compile(
    rf"(?P<open>[-+−(]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-−(]?)"
    r"(?P<digits>\d(?:[\d.,'’ ]*\d)?|[.,]\d+|[-–])"
    rf" ?(?P<after>%|{_CURRENCY}|°[CF]?|[A-Za-zµ][A-Za-z/²³]{{0,4}})? ?(?P<close>[-)]?)"
)
_LONGEST = 40
PERCENT = "%"


class Shown(NamedTuple):
    digits: str
    """With their sign, and with their marks as written."""
    unit: str


def shown(cell: str) -> Shown | None:
    """None for a plain number, and for what is no number."""
    if cell.lstrip("-").replace(".", "").isdigit():
        return None
    if len(cell) > _LONGEST or not (found := _SHOWN.fullmatch(" ".join(cell.split()))):
        return None
    start, before, inner, digits, after, close = found.groups("")
    sign, unit = (start + inner + close).replace("−", "-").removeprefix("+"), before or after
    if (before and after) or sign not in ("", "-", "()") or not (unit or close):
        return None
    if digits in "-–":  # Accountants' zero.
        return Shown("0", unit) if is_currency(unit) else None
    if close == "-" and digits.isdigit() and not unit:  # A school mark.
        return None
    return Shown("-" * bool(sign) + digits, unit)


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def is_measure(unit: str) -> bool:
    """Then a number without it may mean something else. Money often has its sign in the first row only."""
    return bool(unit) and not is_currency(unit)


def units_of(words: Iterable[str]) -> Counter[str]:
    return Counter(each.unit for each in map(shown, words) if each)


def values_in(words: Iterable[str], unit: str, notation: Notation) -> NDArray[np.float64]:
    """NaN for a word that is no number in this unit. 5% is 0.05, as a workbook stores it."""
    fitting = {unit} if is_measure(unit) else {unit, ""}
    digits = [each.digits if each and each.unit in fitting else "" for each in map(shown, words)]
    return parse_numbers(pa.array(digits, pa.string()), notation).numbers / (100 if unit == PERCENT else 1)
