"""An example from the user's data for each symmetry, which the answer shows."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.symmetries.symmetry import Property, Symmetry
from asymmetry.engine.training.problem import Problem

CANDIDATES, DRAWS = 16, 8


def illustrations(problem: Problem) -> dict[str, NDArray[Any]]:
    """Each is a pair of examples."""
    x = problem.data.train.sample(CANDIDATES).inputs()
    generator = torch.Generator(x.device).manual_seed(problem.experiment.seed)
    return {
        name: _pair(symmetry, x, generator).cpu().numpy()
        for name, symmetry in problem.hypotheses.symmetries.items()
    }


def _pair(symmetry: Symmetry, x: Tensor, generator: torch.Generator) -> Tensor:
    """An example and the draw that changes it most; for a property, examples with little and much of it."""
    if isinstance(symmetry, Property):
        values = symmetry.measure(x)[:, 0].nan_to_num()
        return torch.stack([x[values.argmin()], x[values.argmax()]])
    drawn = torch.stack([symmetry.sample(x, generator) for _ in range(DRAWS)])
    distances = (drawn - x).nan_to_num().flatten(2).abs().sum(dim=2)
    draw, example = divmod(int(distances.argmax()), len(x))
    return torch.stack([x[example], drawn[draw, example]])
