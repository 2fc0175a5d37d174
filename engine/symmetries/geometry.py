"""Rotations and circular shifts, shared by several kinds, with their canonical forms."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from asymmetry.engine.lazy import torch

if TYPE_CHECKING:
    from torch import Tensor

TINY = 1e-12


def rotation_draws(dimensions: int) -> int:
    return 1 if dimensions == 2 else 3


def rotations(u: Tensor, dimensions: int) -> Tensor:
    """N rotation matrices of the plane or of space, uniform where `u` is."""
    if dimensions == 2:
        cos, sin = (2 * math.pi * u[:, 0]).cos(), (2 * math.pi * u[:, 0]).sin()
        return torch.stack([cos, -sin, sin, cos], dim=1).reshape(-1, 2, 2)
    near, far, turn = (1 - u[:, 0]).sqrt(), u[:, 0].sqrt(), 2 * math.pi * u[:, 1:]
    w = far * turn[:, 1].cos()
    axis = torch.stack([near * turn[:, 0].sin(), near * turn[:, 0].cos(), far * turn[:, 1].sin()], dim=1)
    identity = torch.eye(3, device=u.device).expand(len(u), 3, 3)
    cross = torch.linalg.cross(identity, axis[:, None].expand(-1, 3, -1))
    result: Tensor = identity + 2 * w[:, None, None] * cross + 2 * cross @ cross
    return result


def in_own_frame(points: Tensor) -> Tensor:
    """N x P x D points, in axes that turn with them: the first where the long ones point."""
    first = _main_direction(points)
    if points.shape[2] == 2:
        axes = [first, torch.stack([-first[:, 1], first[:, 0]], dim=1)]
    else:
        second = _main_direction(_across(points, first))
        # Where the points lie on one line, `second` is rounding noise and must not lean on `first`.
        second = _unit(_across(second[:, None], first)[:, 0])
        axes = [first, second, torch.linalg.cross(first, second)]
    along = points @ first[:, :, None]
    framed = torch.cat([along, _across(points, first) @ torch.stack(axes[1:], dim=2)], dim=2)
    # What is zero in theory must be zero, or a network would scale the rounding noise up to a signal.
    return framed * (framed.abs() > 1e-5 * along.abs().amax(dim=1, keepdim=True))


def roll_each(x: Tensor, shifts: Tensor, dim: int) -> Tensor:
    """Rolls each example along `dim` by its own number of places."""
    size = x.shape[dim]
    source = (torch.arange(size, device=x.device) - shifts[:, None]) % size
    shape = [len(x), *[1] * (x.ndim - 1)]
    shape[dim] = size
    return x.gather(dim, source.reshape(shape).expand_as(x))


def centred_on_peak(x: Tensor, dim: int) -> Tensor:
    """Rolls each example along `dim` until the peak of its smoothed energy is in the middle."""
    size = x.shape[dim]
    deviation = x - x.mean(dim=tuple(range(2, x.ndim)), keepdim=True)
    energy = deviation.square().movedim(dim, 1).flatten(2).sum(dim=2)
    angle = torch.arange(size, device=x.device) * (2 * math.pi / size)
    # The window is lopsided and has a step, so that a mirror-symmetric signal still has one clear peak.
    window = (3 * angle.cos()).exp() * (1.5 - angle / (2 * math.pi))
    smoothed = torch.fft.irfft(torch.fft.rfft(energy) * torch.fft.rfft(window), n=size)
    return roll_each(x, size // 2 - smoothed.argmax(dim=1), dim)


def _unit(vectors: Tensor) -> Tensor:
    return vectors / vectors.square().sum(dim=-1, keepdim=True).sqrt().clamp(min=TINY)


def _across(points: Tensor, direction: Tensor) -> Tensor:
    return points - (points @ direction[:, :, None]) * direction[:, None]


def _main_direction(points: Tensor) -> Tensor:
    # Points that balance each other are common; preferring later ones keeps rounding from choosing.
    preference = 1 + 0.137 * torch.linspace(0, 1, points.shape[1], device=points.device).square()
    weights = points.square().sum(dim=2) * preference
    weights = weights / weights.amax(dim=1, keepdim=True).clamp(min=TINY**2)
    return _unit((weights[:, :, None] * points).sum(dim=1))
