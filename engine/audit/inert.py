"""Symmetries that change nothing in some data, as hue does in grey photographs."""

from collections.abc import Sequence

from asymmetry.engine.audit.preview import varied_examples
from asymmetry.engine.core.lazy import torch
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.symmetries.kind import Context, Kind
from asymmetry.engine.symmetries.symmetry import Transformations, differ_from_first

EXAMPLES, DRAWS = 64, 8


def without_inert(kinds: Sequence[Kind], dataset: Dataset) -> list[Kind]:
    """The window imports this module before torch has loaded."""
    from asymmetry.engine.data.tensors import as_float

    x = as_float(torch.as_tensor(varied_examples(dataset.train, EXAMPLES).x))
    generator = torch.Generator().manual_seed(0)

    def changes_something(kind: Kind) -> bool:
        symmetry = kind.build(Context(dataset.schema))
        return not isinstance(symmetry, Transformations) or any(
            differ_from_first(torch.stack([x, symmetry.sample(x, generator)])).any() for _ in range(DRAWS)
        )

    return list(filter(changes_something, kinds))
