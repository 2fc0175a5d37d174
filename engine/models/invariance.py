"""Measures how invariant a model is."""

from collections.abc import Iterable, Mapping
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.errors import InputError, suggestion
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.symmetries.symmetry import Property, Symmetry, Transformations, per_example
from asymmetry.engine.training.evaluate import logits_of, standard_amounts
from asymmetry.engine.training.tensors import as_float

SPLICES = 24


def invariance_error(
    model: InvariantModel,
    x: NDArray[Any] | Tensor,
    symmetries: Iterable[str] | None = None,
    *,
    trials: int = 4,
    seed: int = 0,
    cancel: CancelToken | None = None,
) -> float | None:
    """The largest total variation distance, 0 to 1, between predictions for `x` and for equivalent examples.
    For a numeric label it is the largest difference, in standard deviations of the label.

    `symmetries` names those whose join is tried; by default, all that the model ignores. The result is None
    where no other equivalent example was found, which can happen with properties.
    """
    known = model.model_class.symmetries
    names = (
        [name for name in known if name not in model.model_class.spec.edges]
        if symmetries is None
        else [*symmetries]
    )
    for name in set(names) - set(known):
        raise InputError(f'The model knows no symmetry "{name}". {suggestion(name, known)}')
    x = as_float(torch.as_tensor(x, device=model.device))
    generator = torch.Generator(model.device).manual_seed(seed)
    before = logits_of(model, x, cancel)
    distances = []
    for _ in range(trials):
        moved = equivalent_examples(x, names, known, generator)
        if not names or not torch.equal(moved.nan_to_num(), x.nan_to_num()):
            distances.append(float(_distances(model, before, logits_of(model, moved, cancel)).max()))
    return max(distances, default=None)


def _distances(model: InvariantModel, before: Tensor, after: Tensor) -> Tensor:
    if amount := model.model_class.schema.amount:
        return (standard_amounts(after, amount) - standard_amounts(before, amount)).abs()
    return (after.softmax(dim=1) - before.softmax(dim=1)).abs().sum(dim=1) / 2


def equivalent_examples(
    x: Tensor, names: list[str], symmetries: Mapping[str, Symmetry], generator: torch.Generator
) -> Tensor:
    """A random member of each example's equivalence class under the join of the named symmetries."""
    order = torch.randperm(len(names), generator=generator, device=x.device).tolist()
    for name in (names[position] for position in order):
        symmetry = symmetries[name]
        if isinstance(symmetry, Transformations):
            x = symmetry.sample(x, generator)
        else:
            kept = [
                each
                for other, each in symmetries.items()
                if isinstance(each, Property) and other not in names
            ]
            x = _spliced(x, kept, generator)
    return x


def _spliced(x: Tensor, kept: list[Property], generator: torch.Generator) -> Tensor:
    """A property names no transformation. So copy in stretches of other examples, if `kept` still agree."""
    size = x[0].numel()
    places = torch.arange(size, device=x.device).reshape(x.shape[1:])
    values = [each.measure(x).nan_to_num() for each in kept]
    donors = x.roll(1, dims=0)
    for _ in range(SPLICES):
        ends = torch.randint(size, (2, len(x)), generator=generator, device=x.device)
        stretch = (places >= per_example(ends.amin(dim=0), x)) & (places <= per_example(ends.amax(dim=0), x))
        proposal = torch.where(stretch, donors, x)
        agrees = torch.ones(len(x), dtype=torch.bool, device=x.device)
        for each, value in zip(kept, values, strict=True):
            agrees &= (each.measure(proposal).nan_to_num() == value).all(dim=1)
        x = torch.where(per_example(agrees, x), proposal, x)
    return x
