"""What the usual names of columns say about them. Each pattern is for a name in plain lower-case words."""

import re
from collections.abc import Iterable

from asymmetry.engine.data.labels import LABEL_NAMES
from asymmetry.engine.data.tables.profile import Profile

_NUMBERED = r"( ?(id|no|nr|num|number|name|index|idx|code))?"
_UNIT = r"( ?(in )?(s|secs?|seconds|[mµun]s|millis|(milli|micro|nano)seconds|min|minutes|h|hours|days|utc))?"

TIMES = (
    re.compile(rf"(\w+ )?(time( ?(stamps?|steps?|points?))?|date ?time){_UNIT}( elapsed)?"),
    re.compile(rf"(t|ts|elapsed|secs?|seconds( elapsed)?|ms|millis|(milli|micro|nano)seconds|zeit){_UNIT}"),
    re.compile(rf"(step|frame|tick|sample|measurement|cycle|date|day){_NUMBERED}"),
)
"""The surest first."""
RECORDING = re.compile(rf"(recording|rec|trial|(time ?)?series|sequence|seq|take|clip){_NUMBERED}")
"""Such a column makes recordings of the rows even where there is no time."""
MAYBE_RECORDING = re.compile(
    rf"(session|segment|run|rep|repetition|file|record|episode|track|trip|experiment|instance|case|unit)"
    rf"{_NUMBERED}|(sample|example|gesture|window|signal) ?id|id"
)
PERSON = re.compile(
    rf"(subject|subj|patient|speaker|participant|person|user|wearer|volunteer|animal|athlete){_NUMBERED}|pid"
)
DEVICE = re.compile(rf"(device|site){_NUMBERED}")
LABEL = re.compile(
    rf"({'|'.join(each for each in LABEL_NAMES if each != 'y')}|activity|exercise|gesture|action|movement|"
    rf"motion|behaviou?r|category|diagnosis|condition|state|fault|word|digit|emotion|species){_NUMBERED}"
)
CHANNEL_NAME = re.compile(rf"(channel|variable|axis|signal|sensor|kind|dim|dimension|feature){_NUMBERED}")
"""Of a column that says which channel a row's one value belongs to."""
NUMBERED_CHANNEL = re.compile(r"(ch|chan|channel|eeg|emg|ecg|lead|electrode|sensor) ?\d+")


def is_named(name: str, pattern: re.Pattern[str]) -> bool:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()
    return bool(pattern.fullmatch(words))


def named(profiles: Iterable[Profile], *patterns: re.Pattern[str]) -> list[Profile]:
    """Those of the first pattern first."""
    every = list(profiles)
    found = {each.index: each for pattern in patterns for each in every if is_named(each.name, pattern)}
    return list(found.values())
