"""Whether the variation that a symmetry describes occurs in the data at all."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from asymmetry.engine.models.invariant import transformations_in
from asymmetry.engine.symmetries.symmetry import Transformations
from asymmetry.engine.training.evaluate import best_scale
from asymmetry.engine.training.optimiser import Optimiser
from asymmetry.engine.training.problem import Problem
from asymmetry.engine.training.tensors import Labelled, as_float

STEPS_PER_SYMMETRY, FEWEST_STEPS = 60, 150
HELD_OUT_PAIRS, PAIRS_IN_A_BATCH = 1024, 128


def occurrences(problem: Problem, fitted: Labelled, held_out: Labelled) -> dict[str, float]:
    """One network learns to tell an observed example from a transformed copy, with an output for each
    symmetry. Its held-out loss over ln 2 is 0 where it always can, and 1 where it never can."""
    symmetries = {
        name: each for name, each in transformations_in(problem.symmetries).items() if not each.always_occurs
    }
    if not symmetries:
        return {}
    plain, device = problem.plain_class, problem.context.device
    schedule, seed = problem.search_schedule(plain), problem.experiment.seed
    network = plain.network_type.seeded(
        plain.schema.model_copy(update={"classes": tuple(symmetries)}), plain.spec.width, seed
    ).to(device)
    network.calibrate(as_float(fitted.sample(1024).x))
    generator = torch.Generator(device).manual_seed(seed)

    def margins(examples: Labelled, pairs: int) -> tuple[Tensor, Tensor]:
        """How much likelier the observed view seems, and whether the views differ: symmetries x pairs."""
        problem.cancel.check()
        x = as_float(examples.x[torch.randint(len(examples), (pairs,), generator=generator, device=device)])
        views = _views(x, symmetries, generator)
        energies = network(views.flatten(0, 2)).reshape(*views.shape[:3], -1).diagonal(dim1=1, dim2=3)
        differ = (views[0].nan_to_num() != views[1].nan_to_num()).flatten(2).any(dim=2)
        return (energies[0] - energies[1]).T, differ

    steps = problem.experiment.search.steps or max(FEWEST_STEPS, STEPS_PER_SYMMETRY * len(symmetries))
    optimiser = Optimiser(list(network.parameters()), schedule.learning_rate, steps, weight_decay=0.05)
    for _ in range(steps):
        margin, differ = margins(fitted, max(8, schedule.batch_size // (2 * len(symmetries))))
        optimiser.step((torch.nn.functional.softplus(-margin) * differ).mean())

    network.eval()
    with torch.no_grad():
        batches = [margins(held_out, PAIRS_IN_A_BATCH) for _ in range(HELD_OUT_PAIRS // PAIRS_IN_A_BATCH)]
    margin, differ = (torch.cat(parts, dim=1) for parts in zip(*batches, strict=True))
    return {name: _confusion(margin[row][differ[row]]) for row, name in enumerate(symmetries)}


def _views(x: Tensor, symmetries: Mapping[str, Transformations], generator: torch.Generator) -> Tensor:
    """(observed, transformed) x symmetries x examples. Cropped corners must not give a copy away."""
    pairs = [
        (x, each.sample(x, generator), each.focus or (lambda view: view)) for each in symmetries.values()
    ]
    return torch.stack(
        [torch.stack([focus(observed), focus(copy)]) for observed, copy, focus in pairs], dim=1
    )


def _confusion(margins: Tensor) -> float:
    if not len(margins):  # Every example is its own copy.
        return 1.0
    logits = torch.stack([margins, torch.zeros_like(margins)], dim=1)
    observed = torch.zeros(len(margins), dtype=torch.long, device=margins.device)
    loss = torch.nn.functional.cross_entropy(logits * best_scale(logits, observed), observed)
    return min(1.0, float(loss) / math.log(2))
