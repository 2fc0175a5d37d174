"""Sound files, and folders of them."""

import io
import re
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import resample_poly

from asymmetry.assets.script.common import About, Examples, Refusal
from asymmetry.assets.script.folders import files_at


def read(path: Path, about: About) -> Examples:
    """A longer sound has several windows, which share its name."""
    if not (files := files_at(path, tuple(about["preprocessing"]["endings"]))):
        other = "this script reads only sound files and folders of them"
        raise Refusal("there are no sounds in it" if path.is_dir() else other)
    x, names = list[NDArray[Any]](), list[str]()
    for name, file in files.items():
        try:
            windows = prepared(*decoded(file.read_bytes(), about), about)
        except Exception as error:  # Decoders raise all manner of errors on a damaged file.
            raise Refusal(f"the sound {name!r} cannot be read ({error})") from error
        x += windows
        names += [name] * len(windows)
    return np.stack(x)[:, None], names


def decoded(content: bytes, about: About) -> tuple[NDArray[np.float32], int]:
    with soundfile.SoundFile(io.BytesIO(content)) as file:
        is_unmeasured = file.format == "MP3" and not re.search(rb"\0{7}(Xing|Info)", content)
        if not (is_unmeasured and about["preprocessing"]["to_the_end"]):
            return file.read(dtype="float32", always_2d=True), file.samplerate
    import miniaudio  # libsndfile would stop at a guess of the length.

    sound = miniaudio.mp3_read_f32(content)
    return np.asarray(sound.samples, np.float32).reshape(-1, sound.nchannels), sound.sample_rate


def prepared(channels: NDArray[np.float32], rate: int, about: About) -> list[NDArray[Any]]:
    """From samples x channels to windows of one channel, at the model's rate and length."""
    if not channels.size or not np.isfinite(channels).all():
        raise ValueError("it holds no sound")
    ratio, length = Fraction(about["preprocessing"]["rate"] / rate).limit_denominator(1000), about["shape"][1]
    samples = resample_poly(channels.mean(axis=1), ratio.numerator, ratio.denominator).astype(np.float32)
    if (spare := length - len(samples)) >= 0:
        return [np.pad(samples, (spare // 2, spare - spare // 2))]
    if not about["preprocessing"]["cuts_longer"]:
        energy = np.r_[0, np.square(samples, dtype=np.float64).cumsum()]
        return [samples[int((energy[length:] - energy[:-length]).argmax()) :][:length]]
    many = int(np.ceil(len(samples) / length - 0.1))
    starts = np.linspace(0, -spare, many).astype(int) if many > 1 else [-spare // 2]
    windows = [samples[start : start + length] for start in starts]
    loudest = max(each.std() for each in windows)
    return [each for each in windows if each.std() >= 0.01 * loudest]
