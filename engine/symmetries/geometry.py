"""Rotations and circular shifts, shared by several kinds, with their canonical forms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from asymmetry.engine.core.lazy import torch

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
    return _of_quaternions(w, axis)


def in_own_frame(points: Tensor) -> Tensor:
    """N x P x D points, in axes that turn with them: the first where the long ones point."""
    points = points.permute(2, 1, 0).contiguous()  # With the examples last, sums of two or three are fast.
    first = _main_direction(points)
    across = _across(points, first)
    if points.shape[0] == 2:
        others = [torch.stack([-first[1], first[0]])]
    else:
        # Where the points lie on one line, their direction across is rounding noise, and must not lean.
        second = _unit(_across(_main_direction(across), first))
        others = [second, first.roll(-1, 0) * second.roll(1, 0) - first.roll(1, 0) * second.roll(-1, 0)]
    along = (points * first).sum(dim=0)
    framed = torch.stack([along, *((across * axis).sum(dim=0) for axis in others)])
    # What is zero in theory must be zero, or a network would scale the rounding noise up to a signal.
    return (framed * (framed.abs() > 1e-5 * along.abs().amax(dim=0))).permute(2, 1, 0)


def roll_each(x: Tensor, shifts: Tensor, dim: int) -> Tensor:
    """Rolls each example along `dim` by its own number of places."""
    size = x.shape[dim]
    source = (torch.arange(size, device=x.device) - shifts[:, None]) % size
    shape = [x.shape[0], *[1] * (x.ndim - 1)]
    shape[dim] = size
    return x.gather(dim, source.reshape(shape).expand_as(x))


def centred_on_peak(x: Tensor, dim: int) -> Tensor:
    """Rolls each example along `dim` until the peak of its smoothed energy is in the middle."""
    return roll_each(x, x.shape[dim] // 2 - _peak(x, dim), dim)


def with_peak_of(x: Tensor, others: Tensor, dims: Sequence[int]) -> Tensor:
    """Rolls each example until its peak is where that of another one is."""
    for dim in dims:
        x = roll_each(x, _peak(others, dim) - _peak(x, dim), dim)
    return x


def _peak(x: Tensor, dim: int) -> Tensor:
    size = x.shape[dim]
    deviation = x - x.mean(dim=tuple(range(2, x.ndim)), keepdim=True)
    energy = deviation.square().movedim(dim, 1).flatten(2).sum(dim=2)
    angle = torch.arange(size, device=x.device) * (2 * math.pi / size)
    # The window is lopsided and has a step, so that a mirror-symmetric signal still has one clear peak.
    window = (3 * angle.cos()).exp() * (1.5 - angle / (2 * math.pi))
    smoothed = torch.fft.irfft(torch.fft.rfft(energy) * torch.fft.rfft(window), n=size)
    peaks: Tensor = smoothed.argmax(dim=1)
    return peaks


def _unit(vectors: Tensor) -> Tensor:
    return vectors / vectors.square().sum(dim=0).sqrt().clamp(min=TINY)


def _across(points: Tensor, direction: Tensor) -> Tensor:
    return points - (points * direction).sum(dim=0) * direction


def _main_direction(points: Tensor) -> Tensor:
    """From D x P x N points, D x 1 x N."""
    # Points that balance each other are common; preferring later ones keeps rounding from choosing.
    preference = 1 + 0.137 * torch.linspace(0, 1, points.shape[1], device=points.device).square()
    weights = points.square().sum(dim=0) * preference[:, None]
    weights = weights / weights.amax(dim=0).clamp(min=TINY**2)
    return _unit((weights * points).sum(dim=1, keepdim=True))


def small_rotations(u: Tensor, dimensions: int, degrees: float) -> Tensor:
    """By up to this angle either way, which the first draw sets. In space, the others set the axis."""
    if dimensions == 2:
        return rotations((2 * u - 1) * degrees / 360, 2)
    half, height, turn = (2 * u[:, 0] - 1) * math.radians(degrees) / 2, 2 * u[:, 1] - 1, 2 * math.pi * u[:, 2]
    radius = (1 - height.square()).clamp(min=0).sqrt()
    axis = torch.stack([radius * turn.cos(), radius * turn.sin(), height], dim=1)
    return _of_quaternions(half.cos(), half.sin()[:, None] * axis)


def rotation_invariants(vectors: Tensor) -> Tensor:
    """From N x sensors x D x T, the channels that no common rotation changes.

    They are each sensor's length; its parts along and across the first sensor's mean, which for an
    accelerometer is gravity; its part along the first sensor at that moment; and, for the part across, how it
    lies to the first sensor's and to the directions in which each sensor mostly moves.
    """

    def length(each: Tensor) -> Tensor:
        return each.square().sum(dim=2, keepdim=True).sqrt()

    # A mean of about zero has no direction, and must not lend one to rounding noise.
    floor = 1e-2 * length(vectors[:, :1]).mean(dim=3, keepdim=True) + TINY
    mean, first = vectors[:, :1].mean(dim=3, keepdim=True), vectors[:, :1]
    down = mean / (length(mean) + floor)
    along = (vectors * down).sum(dim=2, keepdim=True)
    across = vectors - along * down
    channels = [length(vectors), along, length(across)]
    for other in (across[:, :1], across[:, -1:]):
        spread = other @ other.mT
        spread = spread / (other.square().sum(dim=(2, 3), keepdim=True) + TINY)
        channels.append(length(spread @ across))
    channels.append((vectors[:, 1:] * first / (length(first) + floor)).sum(dim=2, keepdim=True))
    channels.append((across[:, 1:] * across[:, :1]).sum(dim=2, keepdim=True))
    if vectors.shape[2] == 3:
        cross = across[:, :1].roll(-1, 2) * across[:, 1:].roll(1, 2) - across[:, :1].roll(1, 2) * across[
            :, 1:
        ].roll(-1, 2)
        channels.append((cross * down).sum(dim=2, keepdim=True))
    return torch.cat(channels, dim=1)[:, :, 0]


def _of_quaternions(w: Tensor, axis: Tensor) -> Tensor:
    identity = torch.eye(3, device=w.device).expand(w.shape[0], 3, 3)
    cross = torch.linalg.cross(identity, axis[:, None].expand(-1, 3, -1))
    result: Tensor = identity + 2 * w[:, None, None] * cross + 2 * cross @ cross
    return result
