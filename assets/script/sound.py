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

CLUTTER = ("__macosx", "__pycache__", "@eadir")


def read(path: Path, about: About) -> Examples:
    endings = tuple(about["preprocessing"]["endings"])
    if not (path.is_dir() or path.name.lower().endswith(endings)):
        raise Refusal("this script reads only sound files and folders of them")
    folder = path if path.is_dir() else path.parent
    found = names_in(path, {path.resolve()}) if path.is_dir() else [path.name]
    if not (names := sorted(name for name in found if name.lower().endswith(endings))):
        raise Refusal("there are no sounds in it")
    x = np.empty((len(names), *about["shape"]), np.float32)
    for at, name in enumerate(names):
        try:
            x[at] = prepared(*decoded((folder / name).read_bytes(), about), about)
        except Exception as error:  # Decoders raise all manner of errors on a damaged file.
            raise Refusal(f"the sound {name!r} cannot be read ({error})") from error
    return x, names


def names_in(folder: Path, above: set[Path]) -> list[str]:
    names = []
    for entry in folder.iterdir():
        if entry.name.startswith(".") or entry.name.lower() in CLUTTER:
            continue
        if not entry.is_dir():
            names.append(entry.name)
        elif entry.resolve() not in above:  # A link may lead back up.
            names += [f"{entry.name}/{name}" for name in names_in(entry, above | {entry.resolve()})]
    return names


def decoded(content: bytes, about: About) -> tuple[NDArray[np.float32], int]:
    with soundfile.SoundFile(io.BytesIO(content)) as file:
        is_unmeasured = file.format == "MP3" and not re.search(rb"\0{7}(Xing|Info)", content)
        if not (is_unmeasured and about["preprocessing"]["to_the_end"]):
            return file.read(dtype="float32", always_2d=True), file.samplerate
    import miniaudio  # libsndfile would stop at a guess of the length.

    sound = miniaudio.mp3_read_f32(content)
    return np.asarray(sound.samples, np.float32).reshape(-1, sound.nchannels), sound.sample_rate


def prepared(channels: NDArray[np.float32], rate: int, about: About) -> NDArray[Any]:
    """From samples x channels to one channel, at the model's rate and length."""
    if not channels.size or not np.isfinite(channels).all():
        raise ValueError("it holds no sound")
    ratio, length = Fraction(about["preprocessing"]["rate"] / rate).limit_denominator(1000), about["shape"][1]
    samples = resample_poly(channels.mean(axis=1), ratio.numerator, ratio.denominator).astype(np.float32)
    if (spare := length - len(samples)) >= 0:
        return np.pad(samples, (spare // 2, spare - spare // 2))
    energy = np.r_[0, np.square(samples, dtype=np.float64).cumsum()]
    return samples[(first := int((energy[length:] - energy[:-length]).argmax())) : first + length]
