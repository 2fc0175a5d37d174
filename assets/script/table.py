"""Rows of numbers and categories."""

import math
import re
import sys
import unicodedata
from collections import Counter
from decimal import Decimal
from pathlib import Path

import numpy as np

from asymmetry.assets.script.arrays import ARRAYS, load_array
from asymmetry.assets.script.by_name import model_columns
from asymmetry.assets.script.common import About, Examples, Refusal
from asymmetry.assets.script.text import TEXT, is_missing, number, read_rows, tidy

DITTO_MARKS = ('"', '""', "''", "”", "“", "„", "〃", '-"-', "-„-", "-//-", "ditto", "dito", "do.")


def read(path: Path, about: About) -> Examples:
    columns, how = about["columns"], about["preprocessing"]
    if path.suffix.lower() in ARRAYS and not about["vocabulary"]:
        x = load_array(path, about).astype(np.float64)
        if x.shape[1:] != (len(columns),) or (np.abs(x) > 3.4e38).any():
            raise Refusal(f"its array is not of rows of {len(columns)} finite numbers")
        return np.where(np.isin(x, how["missing_numbers"]), np.nan, x - how["offsets"]).astype(np.float32), []
    if path.suffix.lower() not in TEXT:
        raise Refusal("this script reads only text tables such as .csv and, for numbers alone, .npy and .npz")
    rows, decimal = read_rows(path, about)
    cells = list(zip(*model_columns(rows, about), strict=True))
    # A dash that stands for a missing number stands for a missing category in the same file.
    among_numbers = {c for at, each in enumerate(columns) if each["type"] == "number" for c in cells[at]}
    gaps = {cell for cell in among_numbers if cell.lower() in how["missing_among_numbers"]}
    codes = Codes(about, decimal, gaps - set(about["vocabulary"]))
    x = np.empty((len(cells[0]), len(columns)), np.float32)
    for at, column in enumerate(columns):
        try:
            is_category = column["type"] == "category"
            value_of = {c: codes.of(c) if is_category else number(c, decimal, about) for c in set(cells[at])}
        except Refusal as refusal:
            raise Refusal(f"in the column {column['name']!r}, {refusal}") from None
        x[:, at] = [value_of[cell] - how["offsets"][at] for cell in cells[at]]
    if unknown := sorted(codes.unknown)[:5]:
        print(f"Note: Categories that training never saw count as missing: {unknown}.", file=sys.stderr)
    return x, []


class Codes:
    """A category's position in the vocabulary: as it is written, or else as the only word of its meaning."""

    def __init__(self, about: About, decimal: str, gaps: set[str]) -> None:
        self.about, self.decimal, self.gaps, self.unknown = about, decimal, gaps, set[str]()
        self.exact = {word: code for code, word in enumerate(about["vocabulary"])}
        counts = Counter(map(meaning, self.exact))
        self.loose = {meaning(word): code for word, code in self.exact.items() if counts[meaning(word)] == 1}

    def of(self, cell: str) -> float:
        if is_missing(word := tidy(cell), self.about) or word in self.gaps:
            return math.nan
        if word in DITTO_MARKS and word not in self.exact:
            raise Refusal(f"{word} is a ditto mark")
        if re.fullmatch(r"[-+]?[0-9]\.[0-9]+[eE][-+][0-9]{2}", word):
            word = f"{float(word):.15g}"
        elif self.decimal == "," and re.fullmatch(r"-?[0-9]+,[0-9]+", word):
            word = word.replace(",", ".")
        if math.isnan(code := self.exact.get(word, self.loose.get(meaning(word), math.nan))):
            self.unknown.add(word)
        return code


def meaning(word: str) -> str | Decimal:
    """Equal for "1" and "1.0", and for "Male", "male" and "male."."""
    word = unicodedata.normalize("NFKC", word)
    if len(word) < 64 and re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", word):
        return Decimal(word)
    return (word.removesuffix(".") or word).casefold()
