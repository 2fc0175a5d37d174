"""Networks of one shape, trained side by side."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from asymmetry.engine.learners.networks.network import Network


class Stack(nn.Module):
    """Small layers cost more to call than to compute, so networks that are made of them become one, whose
    batch is the members' batches in turn. Their own weights are then views of its weights, and stay current.
    Convolutions gain nothing by that, and take turns."""

    def __init__(self, networks: Sequence[Network]) -> None:
        super().__init__()
        self._merged = _merged(networks) if len(networks) > 1 else None
        self._apart = nn.ModuleList([] if self._merged else networks)

    def forward(self, encoded: Tensor) -> Tensor:
        """From members x examples x what `Network.encoded` gives, to members x examples x outputs."""
        if self._merged:
            return self._merged.decided(encoded.flatten(0, 1)).reshape(*encoded.shape[:2], -1)
        members = (each for each in self._apart if isinstance(each, Network))
        return torch.stack([network.decided(each) for network, each in zip(members, encoded, strict=True)])


class _Linears(nn.Module):
    def __init__(self, layers: Sequence[nn.Linear]) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.stack([each.weight.detach().T for each in layers]))
        self.bias = nn.Parameter(torch.stack([each.bias.detach()[None] for each in layers]))
        for layer, weight, bias in zip(layers, self.weight.detach(), self.bias.detach(), strict=True):
            layer.weight.data, layer.bias.data = weight.T, bias[0]

    def forward(self, x: Tensor) -> Tensor:
        members, inputs, _ = self.weight.shape
        return torch.baddbmm(self.bias, x.reshape(members, -1, inputs), self.weight).reshape(
            *x.shape[:-1], -1
        )


class _Embeddings(nn.Module):
    """Row 0 of each is padding."""

    def __init__(self, layers: Sequence[nn.Embedding]) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.stack([each.weight.detach() for each in layers]))
        self._firsts = (
            layers[0].num_embeddings * torch.arange(len(layers), device=self.weight.device)[:, None]
        )
        for layer, weight in zip(layers, self.weight.detach(), strict=True):
            layer.weight.data = weight

    def forward(self, rows: Tensor) -> Tensor:
        places = (rows.reshape(len(self.weight), -1) + self._firsts).reshape(rows.shape) * (rows > 0)
        return nn.functional.embedding(places, self.weight.flatten(0, 1), padding_idx=0)


def _merged(networks: Sequence[Network]) -> Network | None:
    learning = {
        name: layer for name, layer in networks[0].named_modules() if list(layer.parameters(recurse=False))
    }
    if not all(isinstance(layer, nn.Linear | nn.Embedding) for layer in learning.values()):
        return None
    merged = deepcopy(networks[0])
    for name, layer in learning.items():
        stacked = _Linears if isinstance(layer, nn.Linear) else _Embeddings
        parent, _, own = name.rpartition(".")
        layers = [each.get_submodule(name) for each in networks]
        setattr(merged.get_submodule(parent), own, stacked(layers))  # type: ignore[arg-type]
    return merged
