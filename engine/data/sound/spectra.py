"""The matrices of a spectrogram. Products with them run on any device, and in any exported program."""

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
FRAME_SECONDS, HOP_SECONDS = 0.025, 0.01
_LINEAR_MELS, _KNEE, _MELS_AN_OCTAVE = 15, 1000, 27 / np.log2(6.4)


def frame_and_hop(rate: float) -> tuple[int, int]:
    return round(FRAME_SECONDS * rate), round(HOP_SECONDS * rate)


def hann(size: int) -> NDArray[np.float64]:
    return np.hanning(size + 1)[:-1]


def fourier(size: int) -> Matrix:
    """Takes a frame to the real parts of its windowed spectrum, and then the imaginary ones."""
    spectra = np.fft.rfft(np.diag(hann(size)))
    return np.hstack([spectra.real, spectra.imag]).astype(np.float32)


def mel_bands(size: int, rate: float, bands: int, highest: float) -> Matrix:
    """Frequencies x bands: triangles of equal area, evenly spaced on Slaney's scale up to `highest` Hz."""
    top = _LINEAR_MELS * min(1, highest / _KNEE) + _MELS_AN_OCTAVE * max(0, np.log2(highest / _KNEE))
    mels = np.linspace(0, top, bands + 2)
    edges = _KNEE * np.where(
        mels < _LINEAR_MELS, mels / _LINEAR_MELS, 2 ** ((mels - _LINEAR_MELS) / _MELS_AN_OCTAVE)
    )
    hertz = np.fft.rfftfreq(size, 1 / rate)
    triangles = [np.interp(hertz, edges[at : at + 3], [0, 2, 0]) for at in range(bands)]
    return np.asarray(np.transpose(triangles) / (edges[2:] - edges[:-2]), np.float32)


def decibels(samples: NDArray[np.float32], rate: float, bands: int, count: int) -> Matrix:
    """Bands x so many evenly spaced frames, where a sine at full scale has about 0."""
    size, _ = frame_and_hop(rate)
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, size // 2), size)
    chosen = frames[np.linspace(0, len(frames) - 1, count).astype(int)] * hann(size)
    weights = mel_bands(size, rate, bands, rate / 2)
    power = np.abs(np.fft.rfft(chosen) * 4 / size) ** 2 @ (weights / weights.sum(axis=0).clip(min=1e-12))
    return np.asarray(10 * np.log10(power.T + 1e-12), np.float32)
