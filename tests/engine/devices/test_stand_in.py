"""The stand-in is worth only as much as it catches."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch.nn import functional

from stand_in_device import DeviceFault

FAULTS = {
    "sum": lambda x: x + torch.ones(3),
    "product": lambda x: x @ torch.ones(3, 3),
    "convolution": lambda x: functional.conv1d(x[None], torch.ones(1, 3, 1)),
    "gather": lambda x: x.gather(1, torch.zeros(3, 1, dtype=torch.long)),
    "selection": lambda x: x.index_select(0, torch.tensor([1])),
    "joining": lambda x: torch.cat([x, torch.ones(1, 3)]),
    "stacking": lambda x: torch.stack([x.sum(), torch.ones(())]),
    "choice": lambda x: torch.where(torch.ones(3, dtype=torch.bool), x, x),
    "index on the GPU": lambda x: torch.ones(3)[x[0].long()],
    "assignment": lambda x: x.__setitem__(x[0].long(), torch.ones(3, 3)),
    "in place": lambda x: torch.ones(()).add_(x.sum()),
    "layer": lambda x: torch.nn.Linear(3, 1)(x),
    "view": lambda x: x.T[1:] * torch.ones(3),
    "deep copy": lambda x: deepcopy(x) + x.cpu(),
    "generator of the CPU": lambda x: torch.rand(3, generator=torch.Generator(), device=x.device),
    "generator of the GPU": lambda x: torch.rand(3, generator=torch.Generator(x.device)),
    "numpy": lambda x: x.numpy(),
    "array": lambda x: np.asarray(x),
    "gradient": lambda x: torch.autograd.grad(x.requires_grad_().sum(), x)[0] + torch.ones(3),
    "another GPU": lambda x: x.to("cuda"),
    "double": lambda x: x.double(),
    "doubles from numpy": lambda x: torch.as_tensor(np.ones(3), device=x.device),
    "channels last": lambda x: functional.conv2d(
        x.expand(2, 3, 3, 3).contiguous(memory_format=torch.channels_last), x.new_ones(1, 3, 1, 1)
    ),
}
WAITS = {
    "item": lambda x: x.sum().item(),
    "truth": lambda x: bool(x.any()),
    "list": lambda x: x.tolist(),
    "download": lambda x: x.cpu(),
    "upload": lambda x: x.new_tensor([1, 2]),
    "rows": lambda x: x[np.arange(2)],
    "mask": lambda x: x[x > 0],
    "nonzero": lambda x: x.nonzero(),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_it_refuses_what_a_gpu_refuses(mps, fault):
    with pytest.raises(DeviceFault):
        FAULTS[fault](torch.ones(3, 3, device="mps"))


@pytest.mark.parametrize("wait", WAITS)
def test_it_records_each_wait(cuda, wait):
    WAITS[wait](torch.ones(3, 3, device="cuda"))
    assert cuda.waits


def test_it_allows_what_a_gpu_allows_and_gives_the_cpu_s_values(cuda):
    layer, x = torch.nn.Linear(3, 2), torch.rand(4, 3)
    moved, there = deepcopy(layer).to("cuda"), x.to("cuda")
    cuda.waits.clear()
    outputs = moved(there) * torch.tensor(2.0)
    outputs.sum().backward()
    assert not cuda.waits and outputs.device.type == moved.weight.grad.device.type == "cuda"
    assert x.device.type == "cpu" and torch.equal(outputs.cpu(), 2 * layer(x))
