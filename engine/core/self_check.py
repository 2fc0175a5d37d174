"""A few steps of the work that runs do, on a device and on the CPU. They must come out alike."""

import torch
from torch import Tensor
from torch.nn import functional

from asymmetry.engine.core.memory import laid_out_for_convolution

TOLERANCE = 2e-4
"""Of a tensor's largest value. The rounding of single precision stays well within it."""
SHAPES = {"images": (8, 3, 12, 12), "first": (16, 3, 3, 3), "second": (16, 16, 3, 3), "head": (16, 4)}


def disagreement(device: str) -> float:
    """The largest relative difference in the outputs and gradients. A device that cannot work raises."""
    with torch.inference_mode(False), torch.enable_grad():
        pairs = zip(_outcomes("cpu"), _outcomes(device), strict=True)
        misses = torch.stack([(ours - theirs).abs().max() / ours.abs().max() for ours, theirs in pairs])
    return float(misses.nan_to_num(torch.inf).max())


def _outcomes(device: str) -> list[Tensor]:
    generator = torch.Generator().manual_seed(0)
    images, *weights = (
        torch.randn(shape, generator=generator).to(device).requires_grad_() for shape in SHAPES.values()
    )
    first, second, head = weights
    order = torch.arange(3, device=device)
    x = laid_out_for_convolution(images.index_copy(1, order, images.index_select(1, order.flip(0))))
    for kernel in (first, second):
        x = functional.conv2d(x, kernel, stride=2, padding=1)
        x = functional.silu(functional.batch_norm(x, None, None, training=True))
    outputs = x.mean(dim=(2, 3)) @ head
    loss = functional.cross_entropy(outputs, torch.arange(len(outputs), device=device) % outputs.shape[1])
    return [each.detach().cpu() for each in (outputs, *torch.autograd.grad(loss, weights))]
