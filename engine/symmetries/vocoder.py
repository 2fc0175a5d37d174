"""Changing a sound's tempo and its pitch apart: a phase vocoder with locked phases (Laroche and Dolson)."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from asymmetry.engine.core.lazy import torch
from asymmetry.engine.data.sound.spectra import fourier
from asymmetry.engine.symmetries.kind import Context

if TYPE_CHECKING:
    from torch import Tensor

HOP_SECONDS, OVERLAP = 0.01, 4
FINER, REACH = 4, 8
"""A sound is read between its samples from one that is so much finer, by a filter that reaches so far."""
SAMPLES_AT_ONCE = 2**16
FAINT = 1e-6
"""Of the highest power. Below it, phases and peaks are rounding, which must not steer what follows."""
NEIGHBOURS = (1, 1.02, 1.04, 1.03, 1.01)
"""A frequency's peak is the strongest of so many around it. These weights settle ties."""


class Vocoder:
    """The sound's middle stays in place. Factors of 1 give it back as it was."""

    def __init__(self, context: Context) -> None:
        assert context.schema.rate
        self._length, self._hop = context.schema.shape[1], round(HOP_SECONDS * context.schema.rate)
        size, frames = OVERLAP * self._hop, -(-self._length // self._hop) + OVERLAP - 1
        waves = torch.tensor(fourier(size))
        # Each frequency but the first and the last stands for two, and the squared windows add up to 1.5.
        counts = torch.tensor([1, *[2] * (size // 2 - 1), 1] * 2)
        self._waves, self._back = context.tensor(waves), context.tensor((waves * counts).T / (1.5 * size))
        self._middle = self._length // 2
        starts = (torch.arange(frames) - OVERLAP + 1) * self._hop
        self._centres = context.tensor(starts + size // 2 - self._middle)
        self._within = context.tensor(torch.arange(size + self._hop) - size // 2 - self._hop)
        self._offsets = context.tensor(torch.arange(-REACH, REACH + 1)[:, None] - torch.arange(FINER) / FINER)

    def __call__(self, x: Tensor, tempo: Tensor, pitch: Tensor) -> Tensor:
        """Each factor is one number for each example."""
        if torch.compiler.is_exporting() or x.device.type != "cpu":
            return self._changed(x, tempo, pitch)
        parts = (torch.split(each, max(1, SAMPLES_AT_ONCE // self._length)) for each in (x, tempo, pitch))
        return torch.cat([self._changed(*each) for each in zip(*parts, strict=True)])

    def _changed(self, x: Tensor, tempo: Tensor, pitch: Tensor) -> Tensor:
        centres = self._middle + tempo[:, None, None] * self._centres[:, None]
        frames = self._read(x, centres, pitch)
        real, imaginary = (frames[:, :, self._hop :] @ self._waves).chunk(2, dim=2)
        lead_real, lead_imaginary = (frames[:, 1:, : -self._hop] @ self._waves).chunk(2, dim=2)
        powers = real.square() + imaginary.square()
        faint = FAINT * powers.amax(dim=(1, 2), keepdim=True) + 1e-30
        # A frame is turned until what came just before it agrees with the last frame that was played.
        turns = torch.atan2(
            imaginary[:, :-1] * lead_real - real[:, :-1] * lead_imaginary,
            real[:, :-1] * lead_real + imaginary[:, :-1] * lead_imaginary + faint,
        )
        angles = _locked(torch.nn.functional.pad(turns, (0, 0, 1, 0)), powers + faint)
        cos, sin = angles.cos(), angles.sin()
        played = torch.cat([real * cos - imaginary * sin, real * sin + imaginary * cos], dim=2) @ self._back
        parts, count = played.chunk(OVERLAP, dim=2), played.shape[1] - OVERLAP + 1
        added = torch.stack([each.narrow(1, OVERLAP - 1 - at, count) for at, each in enumerate(parts)]).sum(
            dim=0
        )
        return added.flatten(1)[:, None, : self._length]

    def _read(self, x: Tensor, centres: Tensor, pitch: Tensor) -> Tensor:
        """Examples x frames x samples, each frame with a hop before it, read `pitch` times as fast."""
        cutoff = (1 / pitch).clamp(max=1)[:, None, None]
        angles = math.pi * cutoff * self._offsets + 1e-6
        taps = cutoff * angles.sin() / angles * (math.pi / 2 / (REACH + 1) * self._offsets).cos().square()
        around = torch.nn.functional.pad(x[:, 0], (REACH, REACH)).unfold(1, 2 * REACH + 1, 1)
        fine = torch.nn.functional.pad((around.contiguous() @ taps).flatten(1), (2, 2))
        # Whole places apart from fractions, which single precision would blur far into a sound.
        ahead = FINER * pitch[:, None, None] * self._within
        before = ((FINER * centres + 2).round() + ahead.floor()).clamp(0, fine.shape[1] - 2).long().flatten(1)
        first, second = fine.gather(1, before), fine[:, 1:].gather(1, before)
        shape = (-1, centres.shape[1], ahead.shape[2])
        return first.reshape(shape).lerp(second.reshape(shape), ahead - ahead.floor())


def _locked(turns: Tensor, powers: Tensor) -> Tensor:
    """Each frequency takes the angle of its peak: that of the frame before, and its turn. Doubling the span
    of frames each time adds those up in few steps."""
    bins, frames = torch.arange(powers.shape[2], device=powers.device), powers.shape[1]
    reach, weights = len(NEIGHBOURS) // 2, torch.tensor(NEIGHBOURS, device=powers.device)
    around = torch.nn.functional.pad(powers, (reach, reach)).unfold(2, len(NEIGHBOURS), 1)
    follows = (around * weights).argmax(dim=3) + bins - reach
    angles = turns.gather(2, follows)
    for span in (2**power for power in range((frames - 1).bit_length())):
        later = follows[:, span:]
        angles = torch.cat([angles[:, :span], angles[:, span:] + angles[:, :-span].gather(2, later)], dim=1)
        follows = torch.cat([follows[:, :span], follows[:, :-span].gather(2, later)], dim=1)
    return angles
