"""Reordering the channels of an image or a series."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.lazy import torch
from asymmetry.engine.symmetries.kind import Channels, Context, Kind
from asymmetry.engine.symmetries.symmetry import Transformations, all_orders, cyclic_group

if TYPE_CHECKING:
    from torch import Tensor


class PermuteChannels(Kind):
    """Reorders the channels: an image's colours, or a series' sensors."""

    fits = ("images", "series")
    kind: Literal["permute_channels"] = "permute_channels"
    channels: Channels = ()
    """The channels that can change places; all, where none is named."""
    cyclic: bool = False
    """Only shift them round, as from red to green to blue, in place of every order."""

    def build(self, context: Context) -> Transformations:
        chosen = context.tensor(context.channels(self.channels))
        count = len(chosen)
        if count < 2:
            raise InputError("There is only one channel, so there is nothing to reorder. Remove it.")
        places = torch.arange(count, device=context.device)

        def reorder(x: Tensor, orders: Tensor) -> Tensor:
            examples = torch.arange(x.shape[0], device=x.device)[:, None]
            return x.index_copy(1, chosen, x[examples, chosen[orders]])

        def strength(x: Tensor) -> Tensor:
            values = x.index_select(1, chosen).flatten(2)
            # The slope separates channels that hold the same values in different places.
            slope = torch.linspace(1, 1.01, values.shape[2], device=x.device).sqrt()
            return ((values.square() + 0.01 * values) * slope).sum(dim=2)

        def strongest_first(x: Tensor) -> Tensor:
            if not self.cyclic:
                return reorder(x, strength(x).argsort(dim=1, descending=True, stable=True))
            # The next channel breaks a tie, as in a yellow image, whose red and green are the same.
            key = strength(x)
            key = key + 0.01 * key.roll(-1, dims=1)
            return reorder(x, (key.argmax(dim=1, keepdim=True) + places) % count)

        if self.cyclic:
            return cyclic_group(
                lambda x: reorder(x, places.roll(1).expand(x.shape[0], -1)), count, strongest_first
            )
        return all_orders(reorder, count, strongest_first)
