"""Which columns of a row make up a series or an image, and in which channels."""

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass

from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.words import name_key

_STEP_LAST = re.compile(r"(?P<stem>.*?)(?P<step>[0-9]{1,20})[\])]?")
_STEP_FIRST = re.compile(r"[A-Za-z]*_?(?P<step>[0-9]{1,20})[\W_]*+(?P<stem>[^\W\d_].*)")
_SHORTEST_RUN = 3


@dataclass(frozen=True)
class Layout:
    order: list[int]
    """Positions among the names, channel after channel."""
    channels: tuple[str, ...]
    """As written; empty where the names show no numbered runs."""


def numbered_runs(names: Sequence[str]) -> Layout:
    """Recognise t0, t1, ... and acc_x_0, acc_y_0, acc_x_1, ..., in whatever order the columns stand."""
    layouts = [_runs(names, form) for form in (_STEP_LAST, _STEP_FIRST)]
    # "t5_ch2" can be read both ways; there are more steps than channels.
    best = min(layouts, key=lambda layout: (-len(layout.order), len(layout.channels)))
    return best if len(best.order) > len(names) / 2 else Layout(list(range(len(names))), ())


def _runs(names: Sequence[str], form: re.Pattern[str]) -> Layout:
    runs: dict[str, dict[int, int]] = {}
    stems: dict[str, str] = {}
    for position, name in enumerate(names):
        if found := form.fullmatch(name):
            key = name_key(found["stem"].strip("_-. "))
            stems.setdefault(key, found["stem"])
            runs.setdefault(key, {})[int(found["step"])] = position
    longest = max(map(len, runs.values()), default=0)
    full = {key: run for key, run in runs.items() if len(run) == longest >= _SHORTEST_RUN}
    # Names such as -2, 0.5 or 2024-01-31 are times, whose last digits count nothing.
    if any(re.search(r"(^-|\d[-.,:/])$", stem) for stem in stems.values()):
        return Layout([], ())
    order = [run[step] for run in full.values() for step in sorted(run)]
    return Layout(order, tuple(stems[key] for key in full))


def channel_names(stems: Sequence[str], channels: int) -> tuple[str, ...]:
    """Names that a formula can use."""
    names = tuple(re.sub(r"\W+", "_", stem).strip("_") for stem in stems)
    usable = all(name.isidentifier() and not keyword.iskeyword(name) for name in names)
    if usable and len(set(names)) == len(names) == channels > 1:
        return names
    return tuple(f"c{index}" for index in range(channels))


def steps_per_channel(columns: int, channels: int, reading: Reading) -> int:
    if columns % channels:
        fix = "Give it the training data's columns." if reading.schema else 'Correct "channels" or "types".'
        raise reading.error(
            f"its {columns:,} columns of values do not divide into {channels} channels. {fix}"
        )
    return columns // channels
