"""Many sound files to one array."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import median_low
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import count, some
from asymmetry.engine.data import limits
from asymmetry.engine.data.failures import report_damaged
from asymmetry.engine.data.file_labels import FileLabels
from asymmetry.engine.data.labels import kept_labels
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.recordings.windows import Window, cut_whole, usual_length, window_for
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.sound.decode import Samples, decoded, fitted, header_of

Fetch = Callable[[str], bytes]
Outcome = TypeVar("Outcome")
USUAL_RATE, RATES = 16_000, (1000, 384_000)
SHORTEST_SECONDS, LONGEST_SECONDS, WINDOW_SECONDS = 0.1, 10, 3
MOST_WINDOW_SECONDS = 30


def read_clips(files: FileLabels, fetch: Fetch, reading: Reading) -> Batch:
    reading.choose_kind("sound")
    words = files.words()  # Before decoding, which takes long, so that a slip in a pattern shows at once.
    sounds = _Sounds(files.names, fetch, reading)
    to_the_end = reading.schema.to_the_end if reading.schema else True
    with reading.stage(0, 0.2):
        rates, samples, channels = np.array(
            list(sounds.each(partial(header_of, to_the_end=to_the_end))), np.int64
        ).T
    rate = _rate(rates.tolist(), reading)
    lengths = np.ceil(samples * rate / rates).astype(np.int64)
    limits.check_bytes(4 * int(lengths.sum()), reading.name, 'Set a lower "rate", or use a part of the data.')
    if mixed := int((channels > 1).sum()):
        reading.note(f"Mixed the channels of {count(mixed, 'sound')} into one.")
    batch = _examples(
        sounds.each(lambda content: decoded(content, rate, to_the_end)), lengths, rate, sounds.names, reading
    )
    kept = np.isin(np.arange(len(files.names)), list(sounds.damaged), invert=True)
    labels = (every := words.get("label")) and kept_labels(every, kept, reading)
    groups, environments = ((each := words.get(key)) and each.take(kept) for key in ("group", "environment"))
    names = None if batch.origins or reading.purpose != "predict" else tuple(files.names)
    return replace(batch, labels=labels, groups=groups, environments=environments, names=names)


def from_array(x: NDArray[Any], reading: Reading) -> Batch:
    """Examples x samples, or examples x channels x samples, from -1 to 1 or as 16-bit whole numbers."""
    if not (given := reading.schema.rate if reading.schema else reading.spec.rate):
        raise reading.error('an array does not say how many samples make a second of sound. Set "rate".')
    limits.check_bytes(4 * x.size, reading.name)
    if not np.isfinite(x).all():
        raise reading.error("a sample is missing or infinite. Fill it with 0.")
    rate, scale = _rate([round(given)], reading), 2**15 if x.dtype == np.int16 else 1
    sounds = (np.atleast_2d(each).mean(axis=0, dtype=np.float32) / scale for each in x)
    lengths = np.full(len(x), x.shape[-1])
    return _examples(sounds, lengths, rate, lambda: [str(at + 1) for at in range(len(x))], reading)


def from_rows(x: NDArray[Any], channels: tuple[str, ...], reading: Reading) -> Batch:
    raise reading.error("a table holds no sound. Give a sound file, or a folder of them.")


class _Sounds:
    """Goes through the files that can be read, and then reports all that cannot."""

    def __init__(self, names: Sequence[str], fetch: Fetch, reading: Reading) -> None:
        self._names, self._fetch, self._reading = names, fetch, reading
        self.damaged: dict[int, str] = {}

    def names(self) -> list[str]:
        return [name for at, name in enumerate(self._names) if at not in self.damaged]

    def each(self, work: Callable[[bytes], Outcome]) -> Iterator[Outcome]:
        before = len(self.damaged)
        for at, name in enumerate(self._names):
            self._reading.advance(at / len(self._names))
            if at in self.damaged:
                continue
            try:
                outcome = work(self._fetch(name))
            except MemoryError:
                raise
            except Exception as error:  # Decoders and zips raise all manner of errors on a damaged file.
                reason = getattr(error, "error_string", None) or getattr(error, "strerror", None) or error
                self.damaged[at] = str(reason).rstrip(".")
            else:
                yield outcome
        if len(self.damaged) > before:
            report_damaged(self.damaged, self._names, "sound", self._reading)


def _rate(rates: Sequence[int], reading: Reading) -> float:
    given = reading.schema.rate if reading.schema else reading.spec.rate
    rate = reading.guesses["rate"] = round(given or min(USUAL_RATE, median_low(rates)))
    if not RATES[0] <= rate <= RATES[1]:
        raise reading.error(f'sound needs {RATES[0]:,} to {RATES[1]:,} samples a second. Correct "rate".')
    if others := [each for each in rates if each != rate]:
        listed = some(f"{each:,}" for each in sorted(set(others)))
        reading.note(f"Resampled {count(len(others), 'sound')} from {listed} to {rate:,} samples a second.")
    return rate


def _examples(
    sounds: Iterable[Samples],
    lengths: NDArray[np.int64],
    rate: float,
    names: Callable[[], Sequence[str]],
    reading: Reading,
) -> Batch:
    """`names` are known once all sounds are decoded, as damaged ones may be skipped."""
    are_long = np.median(lengths) > LONGEST_SECONDS * rate
    window = window_for(reading, round(WINDOW_SECONDS * rate) if are_long else None)
    schema = reading.schema or _schema(lengths, rate, window, reading)
    if window:
        whole = [each[None] for each in sounds]
        return cut_whole(whole, names(), window, schema, reading)
    length, done = schema.shape[1], 0
    limits.check_bytes(4 * len(lengths) * length, reading.name, 'Set a smaller "length" or "rate".')
    x = np.empty((len(lengths), 1, length), np.float32)
    for done, samples in enumerate(sounds, 1):
        x[done - 1, 0] = fitted(samples, length)
    if longer := int((lengths > length).sum()):
        reading.note(
            f"Kept only the loudest {length / rate:.3g} s of {count(longer, 'longer sound')}."
            + ' Set "length" to keep more, or "window" to cut them up.' * (not reading.schema)
        )
    return Batch(schema, x[:done])


def _schema(lengths: NDArray[np.int64], rate: float, window: Window | None, reading: Reading) -> Schema:
    shortest, longest = round(SHORTEST_SECONDS * rate), round(MOST_WINDOW_SECONDS * rate)
    usual = max(shortest, min(usual_length(lengths), round(LONGEST_SECONDS * rate)))
    key, length = ("window", window.steps) if window else ("length", reading.spec.length or usual)
    reading.guesses[key] = length
    if not shortest <= length <= longest:
        raise reading.error(
            f'"{key}" counts samples, of which {rate:,} make a second. Set it to between {shortest:,} and '
            f"{longest:,}."
        )
    stride = window.stride if window else None
    return Schema(
        kind="sound",
        shape=(1, length),
        classes=(),
        channels=("sound",),
        rate=rate,
        stride=stride,
        to_the_end=True,
    )
