"""From any model's outputs for the views of held-out examples, to what the test needs."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.stats.contrast import Contrast, Orbits
from asymmetry.engine.stats.costs import SMOOTHING


def smoothed(log_probs: Tensor) -> Tensor:
    return ((1 - SMOOTHING) * log_probs.exp() + SMOOTHING / log_probs.shape[-1]).log()


def off_centre(by_view: Tensor, pose: Tensor) -> Tensor:
    """How the observed view differs from the mean of the views, each weighted by its probability."""
    return by_view[0] - torch.einsum("ve,vef->ef", pose, by_view)


def contrast_of(
    labels: Tensor, pose: Tensor, ignoring: Tensor, changes: Sequence[Tensor], moved: Tensor, seen: Tensor
) -> Contrast:
    """`labels` and `pose` are the log probabilities of each view's classes, and the logits of the views."""
    # A symmetric example's own copies say nothing of what occurs.
    rivals = moved.clone()
    rivals[0] = True
    classes = nn.functional.one_hot(labels.argmax(dim=2), labels.shape[2]).float()
    orbits = Orbits(
        doubt=as_array(-pose.masked_fill(~rivals, -math.inf).log_softmax(dim=0)[0]),
        chance=as_array(rivals.sum(dim=0).log()),
        changed=as_array((classes[1:] if len(classes) > 1 else classes).mean(dim=0)),
        moved=moved.any(dim=0).cpu().numpy(),
        seen=seen.any(dim=0).cpu().numpy(),
    )
    return Contrast(as_array(labels[0]), as_array(ignoring), tuple(map(as_array, changes)), orbits)
