"""Centring and scaling of inputs, learnt from training data and saved with the weights."""

import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    """Each column or channel to mean 0 and deviation 1. Missing values stay missing."""

    centre: Tensor
    scale: Tensor

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__()
        broadcast = (shape[0], *[1] * (len(shape) - 1))
        self.register_buffer("centre", torch.zeros(broadcast))
        self.register_buffer("scale", torch.ones(broadcast))

    def calibrate(self, x: Tensor, *, together: bool = False) -> None:
        """`together` keeps the channels' relative sizes, as the colours of an image need."""
        values = x.flatten()[None] if together else x.transpose(0, 1).flatten(1)
        values = values.where(values.isfinite(), torch.nan)
        centre = values.nanmean(dim=1).nan_to_num()
        deviation = (values - centre[:, None]).square().nanmean(dim=1).sqrt().nan_to_num()
        varies = deviation > 1e-6 * centre.abs()
        scale = deviation.where(varies, centre.abs().clamp(min=1))
        self.centre.copy_(centre.reshape(-1, *self.centre.shape[1:]))
        self.scale.copy_(scale.reshape(-1, *self.scale.shape[1:]))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.centre) / self.scale
