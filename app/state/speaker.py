"""Playing one sound at a time, without holding up the window."""

from collections.abc import Generator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.frontend.system import InputError


class Speaker:
    def __init__(self) -> None:
        self._device: Any = None

    def play(self, samples: NDArray[Any], rate: float) -> None:
        import miniaudio

        self.stop()
        next(pieces := _pieces(np.clip(samples, -1, 1).astype(np.float32)))
        # Without a list, it would fall back on a device that plays nothing.
        audible = [each for each in miniaudio.Backend if each != miniaudio.Backend.NULL]
        try:
            self._device = miniaudio.PlaybackDevice(
                miniaudio.SampleFormat.FLOAT32, nchannels=1, sample_rate=round(rate), backends=audible
            )
            self._device.start(pieces)
        except miniaudio.MiniaudioError as error:
            self.stop()
            raise InputError("No sound can be played. Check that a speaker is connected.") from error

    def stop(self) -> None:
        if self._device:
            self._device.close()
        self._device = None


def _pieces(samples: NDArray[np.float32]) -> Generator[bytes, int, None]:
    """The device asks for so many samples at a time, and gets silence after the last."""
    done, wanted = 0, (yield b"")
    while True:
        piece, done = samples[done : done + wanted], done + wanted
        wanted = yield np.pad(piece, (0, wanted - len(piece))).tobytes()
