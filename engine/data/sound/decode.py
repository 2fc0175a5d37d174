"""One sound file, through libsndfile."""

import io
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
LARGEST_TERM = 1000
"""Of the ratio between two rates. The filter grows with it."""


def header_of(content: bytes) -> tuple[int, int, int]:
    """The rate, the samples and the channels."""
    import soundfile

    with soundfile.SoundFile(io.BytesIO(content)) as file:
        return file.samplerate, file.frames, file.channels


def decoded(content: bytes, rate: float) -> Samples:
    """The mean of its channels, at this rate."""
    import soundfile

    channels, own = soundfile.read(io.BytesIO(content), dtype="float32", always_2d=True)
    if not channels.size or not np.isfinite(channels).all():
        raise ValueError("it holds no sound")
    samples: Samples = channels.mean(axis=1)
    if own == rate:
        return samples
    from scipy.signal import resample_poly  # It takes a second.

    ratio = Fraction(rate / own).limit_denominator(LARGEST_TERM)
    return resample_poly(samples, ratio.numerator, ratio.denominator).astype(np.float32)


def fitted(samples: Samples, length: int) -> Samples:
    """In the middle of so much silence or, if it is longer, its loudest stretch. Its pitch never changes."""
    if (spare := length - len(samples)) >= 0:
        return np.pad(samples, (spare // 2, spare - spare // 2))
    energy = np.r_[0, np.square(samples, dtype=np.float64).cumsum()]
    return samples[(first := int((energy[length:] - energy[:-length]).argmax())) : first + length]
