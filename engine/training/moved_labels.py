"""Solves a blend for a numeric label that moves. Each view is then an example, with a label of its own."""

from collections.abc import Sequence

import torch
from torch import Tensor

from asymmetry.engine.learners.features.featurizer import Featurizer
from asymmetry.engine.learners.heads.blend import Blend
from asymmetry.engine.learners.heads.solver import FITTED_VIEWS, Heads, Solution, Solver
from asymmetry.engine.symmetries.label_map import LabelMap
from asymmetry.engine.training.previews import ALL, Answers

ROWS = 4000
"""Each example gives one view to learn from, and more where that makes fewer than this."""
TAIL, WILD = 0.01, 3.0
"""A moved label is clipped so many times the range between its tails beyond them."""
FEWEST_KEPT, WORTH_A_REFIT = 100, 0.75


class CarryingLabelMap(Featurizer):
    """For rows that end in their label map. Their features then end in it too."""

    def __init__(self, inner: Featurizer) -> None:
        self._inner, self.shape = inner, (inner.shape[0] + 2,)

    def __call__(self, views: Tensor) -> Tensor:
        return torch.column_stack([self._inner(views[:, :-2]), views[:, -2:]])


def _parted(carrying: Tensor) -> tuple[Tensor, LabelMap]:
    return carrying[..., :-2], LabelMap(carrying[..., -2], carrying[..., -1])


def mapped_answers(blends: Sequence[Blend]) -> Answers:
    """Each view's label is taken back to its example."""

    def answers(carrying: Tensor, fold: int) -> Tensor:
        views, label_map = _parted(carrying)
        by_view = blends[fold](views.flatten(0, 1)).reshape(len(views), -1)
        return label_map.back(by_view).mean(dim=0)[:, None]

    return answers


def solved_with_moved_labels(solver: Solver, carrying: Tensor, values: Tensor, folds: Tensor) -> Solution:
    """The features are views x examples, and carry the label map.

    Noise that does not shrink with the label is blown up where an example is scaled up. So the examples that
    are scaled up most are left out, for as long as the errors show that they do more harm than good.
    """
    views, label_map = _parted(carrying)
    moved, factors = label_map.forth(values), label_map.factor.abs().mean(dim=0)
    kept = factors.argsort(stable=True)
    while True:
        blends, outputs = _blends(solver, views, moved, folds, kept.sort().values), torch.empty_like(values)
        answers = mapped_answers(blends)
        for fold in set(folds.tolist()):
            outputs[folds == fold] = answers(carrying[:, folds == fold], fold)[:, 0]
        count = _worth_keeping((factors * (outputs - values).abs())[kept])
        if count > WORTH_A_REFIT * len(kept):
            return Solution(blends, outputs[:, None], answers(carrying[:, :FITTED_VIEWS], ALL))
        kept = kept[:count]


def _worth_keeping(errors: Tensor) -> int:
    """How many of the first give the most precise mean."""
    counts = torch.arange(1, len(errors) + 1, device=errors.device)
    fewest = min(FEWEST_KEPT, len(errors))
    return fewest + int((errors.cumsum(dim=0) / counts**1.5)[fewest - 1 :].argmin())


def _blends(solver: Solver, views: Tensor, moved: Tensor, folds: Tensor, kept: Tensor) -> list[Blend]:
    count = len(views)
    taken = min(count, max(1, ROWS // len(kept)))
    places = torch.arange(taken * len(kept), device=folds.device)
    examples = kept[places // taken]
    chosen = (examples + places % taken * count // taken) % count
    y = moved[chosen, examples, None]
    low, high = y.quantile(y.new_tensor([TAIL, 1 - TAIL])).tolist()
    y = y.clamp(low - WILD * (high - low), high + WILD * (high - low)) if high > low else y
    size = float(y.abs().amax()) or 1.0
    heads = solver.label_heads(views[chosen, examples], y / size, folds[examples], examples)
    heads = Heads(heads.by_member, size * heads.weights)
    sizes = torch.tensor(list(solver.members.values()), device=views.device)
    return [
        Blend({"label": heads.without(fold)}, sizes, views.new_ones(())) for fold in range(solver.folds + 1)
    ]
