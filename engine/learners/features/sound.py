"""Features of sound that need no download."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.sound.spectra import fourier, frame_and_hop, mel_bands
from asymmetry.engine.learners.features.featurizer import Calibrated, in_chunks
from asymmetry.engine.learners.features.series import DilatedKernels, kernel_shares

BANDS, CEPSTRA = 40, 20
SAMPLES_AT_ONCE = 2**18
RANGE, SILENCE = 1e-5, 1e-16
"""Of power: the share of an example's peak below which all is alike, and the least for any example."""


def band_powers(x: Tensor, waves: Tensor, bands: Tensor, hop: int) -> Tensor:
    """From examples x 1 x samples to examples x bands x frames. The matrices are those of `spectra`."""

    def powers(some: Tensor) -> Tensor:
        frames = functional.pad(some[:, 0], (len(waves) // 2,) * 2).unfold(1, len(waves), hop)
        real, imaginary = (frames @ waves).chunk(2, dim=2)
        return ((real.square() + imaginary.square()) @ bands).transpose(1, 2)

    return in_chunks(powers, x, SAMPLES_AT_ONCE // x.shape[2])


def spectrogram_matrices(schema: Schema) -> dict[str, Tensor]:
    assert schema.rate
    size, hop = frame_and_hop(schema.rate)
    bands = mel_bands(size, schema.rate, min(BANDS, size // 4), schema.rate / 2)
    return {"waves": torch.tensor(fourier(size)), "bands": torch.tensor(bands), "hop": torch.ones(hop)}


def log_powers(powers: Tensor) -> Tensor:
    """Padding and faint hiss look alike. A gain still adds to every value, so that it can be seen."""
    return (powers + RANGE * powers.amax(dim=(1, 2), keepdim=True) + SILENCE).log()


def mean_by_loudness(frames: Tensor, powers: Tensor) -> Tensor:
    """Of examples x features x frames. Silence has no say, and soft sounds nearly as much as loud ones."""
    weights = (powers.sum(dim=1, keepdim=True) + SILENCE) ** 0.25
    return (frames * weights).sum(dim=2) / weights.sum(dim=2)


class SpectrogramKernels(Calibrated):
    """Fixed convolution kernels on the mel cepstrum; and each band's usual level, spread and peak."""

    @classmethod
    def calibration(
        cls, x: Tensor, schema: Schema, size: int, generator: torch.Generator
    ) -> dict[str, Tensor]:
        tensors = spectrogram_matrices(schema)
        bands = tensors["bands"].shape[1]
        angles = np.pi * np.outer(np.arange(min(CEPSTRA, bands)), np.arange(bands) + 0.5) / bands
        tensors["cosines"] = torch.tensor(np.cos(angles), dtype=torch.float32)
        powers = band_powers(x, tensors["waves"], tensors["bands"], len(tensors["hop"]))
        return tensors | DilatedKernels.calibration(
            tensors["cosines"] @ log_powers(powers), schema, size, generator
        )

    def __call__(self, views: Tensor) -> Tensor:
        tensors = self.tensors
        powers = band_powers(views, tensors["waves"], tensors["bands"], len(tensors["hop"]))
        levels = log_powers(powers)
        usual = mean_by_loudness(levels, powers)
        spread = mean_by_loudness((levels - usual[:, :, None]).abs(), powers)
        shapes = kernel_shares(tensors["cosines"] @ levels, tensors)
        return torch.cat([shapes, usual, spread, levels.amax(dim=2)], dim=1)
