"""Many image files to one array."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import UnidentifiedImageError

from asymmetry.engine.core.phrases import count, some
from asymmetry.engine.data import limits
from asymmetry.engine.data.failures import DamagedImages
from asymmetry.engine.data.images.decode import Look, open_image, pixels
from asymmetry.engine.data.images.geometry import channel_names, choose_size, full_scale, note_resizing
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.schema import Schema

Fetch = Callable[[str], bytes]
"""The content of the file with this name."""
_SHOWN_FILES = 12
_SAMPLED_FILES = 200
_SIXTEEN_BITS = 65535.0


def fetch_file(path: Path) -> bytes:
    limits.check_bytes(path.stat().st_size, "it", "Scale it down", limits.MOST_IMAGE_BYTES)
    return path.read_bytes()


@dataclass
class _Seen:
    """What the images looked like, before they were made alike."""

    sizes: NDArray[np.int32]
    count: int = 0
    colour: bool = False
    all_deep: bool = True
    changes: Counter[str] = field(default_factory=Counter)

    @staticmethod
    def for_up_to(images: int) -> "_Seen":
        return _Seen(np.zeros((images, 2), np.int32))

    def add(self, look: Look) -> None:
        self.sizes[self.count] = look.size
        self.count += 1
        self.colour, self.all_deep = self.colour or look.colour, self.all_deep and look.deep

    def schema(self, images: int, reading: Reading) -> Schema:
        channels = 3 if self.colour else 1
        return Schema(
            kind="images",
            shape=(channels, *choose_size(self.sizes[: self.count], images, reading)),
            classes=(),
            channels=channel_names(channels),
            pixel_range=(0.0, 1.0) if self.all_deep else None,  # Raw values, until their range is known.
        )


def read_images(names: Sequence[str], fetch: Fetch, reading: Reading) -> tuple[Batch, NDArray[np.bool_]]:
    """The images, and which of `names` they are: damaged ones may be skipped."""
    limits.check_count(len(names), limits.MOST_IMAGES, reading.name, "images")
    reading.outline.files = tuple(names[:_SHOWN_FILES])
    damaged: dict[int, str] = {}
    # A sample nearly always gives the size and the channels that all would, and saves a pass over the files.
    schema = reading.schema or _sample(names, fetch, damaged, reading).schema(len(names), reading)
    if schema.shape[0] not in (1, 3):
        raise reading.error(
            f"the training images have {schema.shape[0]} channels. Give new ones as arrays too."
        )
    with reading.stage(0, 0.9):
        x, seen = _decode(names, fetch, schema, damaged, reading)
    _report(damaged, names, reading)
    if not reading.schema and (of_all := seen.schema(len(names), reading)) != schema:
        del x
        schema = of_all
        x, seen = _decode(names, fetch, schema, damaged, reading)
        _report(damaged, names, reading)

    note_resizing(seen.sizes[: seen.count], (schema.shape[1], schema.shape[2]), reading)
    for change, images in seen.changes.items():
        reading.note(change.format(count(images, "image")))
    if not reading.schema and schema.pixel_range:
        schema = schema.model_copy(update={"pixel_range": _scale_to_own_range(x, reading)})
    kept = np.ones(len(names), bool)
    kept[list(damaged)] = False
    return Batch(schema, x, names=tuple(names) if reading.purpose == "predict" else None), kept


def _sample(names: Sequence[str], fetch: Fetch, damaged: dict[int, str], reading: Reading) -> _Seen:
    seen = _Seen.for_up_to(_SAMPLED_FILES)
    for index in np.random.default_rng(0).permutation(len(names)).tolist():
        reading.advance(0)
        try:
            seen.add(open_image(fetch(names[index]))[1])
        except Exception as error:  # Decoders raise all manner of errors on a damaged file.
            damaged[index] = _reason(error)
        if seen.count == _SAMPLED_FILES:
            break
    if not seen.count:
        _report(damaged, names, reading)
    return seen


def _decode(
    names: Sequence[str], fetch: Fetch, schema: Schema, damaged: dict[int, str], reading: Reading
) -> tuple[NDArray[Any], _Seen]:
    channels, height, width = schema.shape
    dtype = np.dtype(np.uint8 if schema.pixel_range is None else np.float32)
    shape = (len(names), *schema.shape)
    limits.check_bytes(math.prod(shape) * dtype.itemsize, reading.name, 'Set a smaller "image_size".')
    x, seen = np.empty(shape, dtype), _Seen.for_up_to(len(names))
    for index, name in enumerate(names):
        reading.advance(index / len(names))
        if index in damaged:
            continue
        try:
            image, look = open_image(fetch(name))
            values = pixels(image, look, channels, (height, width))
        except Exception as error:
            damaged[index] = _reason(error)
            continue
        x[seen.count] = _scaled(values, image.mode == "F", schema, bool(reading.schema))
        seen.add(look)
        applies = {
            "Put {} with transparency on white.": look.transparent,
            "Turned {} upright, as the EXIF data says.": look.turned,
            "Used only the first frame of {}.": look.frames,
            "Reduced {} from 16 bits or more to 8, like the others.": look.deep and not schema.pixel_range,
            "Made {} grey, like the training images.": look.colour and channels == 1,
            "Gave {} in grey three equal channels, like those in colour.": not look.colour and channels == 3,
        }
        if any(applies.values()):
            seen.changes.update(change for change, applied in applies.items() if applied)
    return x[: seen.count], seen


def _scaled(values: NDArray[Any], is_float: bool, schema: Schema, range_known: bool) -> NDArray[Any]:
    if values.dtype == np.uint8:
        if schema.pixel_range is None:
            return values
        return np.asarray(values / np.float32(255))
    if schema.pixel_range is None:
        top = _SIXTEEN_BITS if not is_float or values.max() > 255 else 255.0 if values.max() > 1.5 else 1.0
        return np.asarray(np.rint(np.clip(values / top, 0, 1) * 255))
    low, high = schema.pixel_range
    if range_known and not is_float and high <= 255 < values.max():
        low, high = 0.0, _SIXTEEN_BITS
    return np.asarray((values - low) / (high - low))


def _scale_to_own_range(x: NDArray[Any], reading: Reading) -> tuple[float, float]:
    """A 12-bit camera fills only the bottom of a 16-bit file."""
    low, high = min(0.0, float(x.min())), float(x.max())
    high = full_scale(high) if high > 1.5 else 1.0
    x -= low
    x /= high - low
    reading.note(f"Scaled the pixel values from {low:g} to {high:g} onto 0 to 1.")
    return low, high


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError):
        raise error
    if isinstance(error, UnidentifiedImageError):
        return "not an image"
    if isinstance(error, FileNotFoundError):
        return "no such file"
    return getattr(error, "strerror", None) or str(error) or "damaged"


def _report(damaged: dict[int, str], names: Sequence[str], reading: Reading) -> None:
    if not damaged:
        return
    listing = some((f"{names[index]} ({damaged[index]})" for index in sorted(damaged)), 10)
    images = count(len(damaged), "image")
    # A prediction for every input, in order, cannot skip any.
    can_skip = reading.purpose != "predict" and len(damaged) < len(names)
    if can_skip and reading.spec.skip_damaged:
        reading.note(f"Skipped {images} that cannot be read: {listing}.")
        return
    fix = "Replace or remove " + ("them" if len(damaged) > 1 else "it")
    raise DamagedImages(
        f"{reading.name}: {images} cannot be read: {listing}. {fix}"
        + (", or set skip_damaged = true." if can_skip else "."),
        [names[index] for index in sorted(damaged)],
    )
