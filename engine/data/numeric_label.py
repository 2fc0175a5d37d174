"""A label that is a number, and the ranges that the search sorts it into."""

import re
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import some_quoted
from asymmetry.engine.data import limits
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.schema import NumericLabel
from asymmetry.engine.data.words import Words, as_number, is_padded, lookalikes

_FEW_CLASSES = 20
_FEWEST_RANGES, _MOST_RANGES, _EXAMPLES_IN_A_RANGE = 3, 10, 60


def is_continuous(spellings: list[str], examples: int) -> bool:
    """Whether these labels measure a quantity."""
    numbers = [as_number(word) for word in spellings[: limits.MOST_CLASSES + 1]]
    if len(numbers) <= min(_FEW_CLASSES, max(examples // 2, 3)) or None in numbers:
        return False
    repeats = len(numbers) <= min(examples / 4, limits.MOST_CLASSES)
    has_leading_zeros = any(re.match(r"0[0-9]", word) for word in spellings[: len(numbers)])
    if has_leading_zeros or (repeats and lookalikes(spellings) and any(map(is_padded, spellings))):
        return False  # Codes, such as 007, or 1.10 beside 1.1.
    fractional = any(number is not None and number != number.to_integral_value() for number in numbers)
    return fractional or not repeats


def values_of(labels: Words, reading: Reading) -> NDArray[np.float64]:
    numbers = {word: as_number(word) for word in labels.counts()}
    if others := [word for word, number in numbers.items() if number is None]:
        raise reading.error(
            f"the label is read as a number, but holds {some_quoted(others)}. Correct those examples, or "
            'set label_type = "class".'
        )
    return np.array([float(numbers.get(word) or 0) for word in labels.spellings])[labels.codes]


def learn_numeric_label(values: NDArray[np.float64]) -> tuple[NumericLabel, tuple[str, ...]]:
    """Ranges that hold about as many examples each, and their names. Equal values share a range."""
    ranges = min(_MOST_RANGES, max(_FEWEST_RANGES, len(values) // _EXAMPLES_IN_A_RANGE))
    above_lowest = values[values > values.min()].min()
    cuts = np.unique(
        np.quantile(values, np.arange(1, ranges) / ranges, method="higher").clip(min=above_lowest)
    )
    places = np.searchsorted(cuts, values, side="right")
    means = np.bincount(places, weights=values) / np.bincount(places)
    numeric = NumericLabel(cuts=tuple(cuts), means=tuple(means), centre=values.mean(), scale=values.std())
    return numeric, _names(cuts)


def ranges_of(values: NDArray[np.float64], numeric: NumericLabel) -> NDArray[np.int64]:
    return np.searchsorted(numeric.cuts, values, side="right").astype(np.int64)


def _names(cuts: NDArray[np.float64]) -> tuple[str, ...]:
    spellings = (
        [str(float(f"{cut:.{digits}g}")).removesuffix(".0") for cut in cuts] for digits in range(3, 18)
    )
    ends = next(each for each in spellings if len(set(each)) == len(each))
    return f"under {ends[0]}", *(f"{low} to {high}" for low, high in pairwise(ends)), f"{ends[-1]} or more"
