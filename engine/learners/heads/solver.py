"""Fits the heads of a blend, and weighs them by what they predict out of fold."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha1

import torch
from scipy.optimize import nnls
from torch import Tensor, nn

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.tensors import as_array
from asymmetry.engine.learners.heads.blend import Blend, WeightedSum, in_usual_pose
from asymmetry.engine.learners.heads.forest import forest_heads
from asymmetry.engine.learners.heads.members import MEMBERS
from asymmetry.engine.learners.heads.ridge import ridge_heads
from asymmetry.engine.stats.temperature import stacking_weights

POSE_PAIRS = 1500
"""Each example gives one pair of views to the pose head, and more where that makes fewer than this."""
TREE_ROWS = 4000
"""Likewise for the views that pooled trees learn from."""
FITTED_VIEWS, FEWEST_FITTED = 8000, 100
REMEMBERED, VALUES_AT_ONCE = 8, 2**22


@dataclass(frozen=True)
class Solution:
    """All is on the CPU. `folds` and `outputs` are for the examples that had all their views."""

    blends: list[Blend]
    """One without each fold, and last that of all examples."""
    outputs: Tensor
    """Out of fold."""
    fitted_outputs: Tensor
    """Of the last blend, for the first of those examples."""
    label: Tensor
    """The label heads' sum out of fold, as views x examples x outputs."""
    pose: Tensor
    """Likewise, as views x examples."""


class Solver:
    """One for a run. Hypotheses share many heads, so it remembers the last few."""

    def __init__(self, folds: int, seed: int, cancel: CancelToken) -> None:
        self._folds, self._seed, self._cancel = folds, seed, cancel
        self._heads: OrderedDict[bytes, list[nn.Module]] = OrderedDict()

    def solve(
        self,
        members: Mapping[str, int],
        observed: Tensor,
        views: Tensor,
        y: Tensor,
        folds: Tensor,
        trees: int,
    ) -> Solution:
        """`members` has the number of each one's features. `observed` is examples x features, and `views` is
        views x examples x features, for the first examples or all. `y` is as for `forest_heads`."""
        sizes, count = list(members.values()), views.shape[1]
        grows = [trees * MEMBERS[name].grows_trees for name in members]
        as_observed, by_view = torch.split(observed, sizes, dim=1), torch.split(views, sizes, dim=2)
        heads = {
            "label": {at: self._fitted(each, y, folds, grows[at]) for at, each in enumerate(as_observed)}
        }
        weights = {
            "label": _weights(_out_of_fold(heads["label"], [each[None] for each in as_observed], folds)[0], y)
        }
        y, folds, posed_weight = y[:count], folds[:count], torch.ones(())
        label = _out_of_fold(heads["label"], by_view, folds) @ weights["label"]
        outputs, pose = label[0], torch.zeros(label.shape[:2])
        if len(views) > 1:
            # Where the observed view is not among the views, it is put before them.
            first = [] if torch.equal(views[0], observed[:count]) else [observed[None, :count]]
            rivals = torch.split(torch.cat([*first, views]) if first else views, sizes, dim=2)
            heads["pose"] = {
                at: self._pose_heads(each, folds) for at, each in enumerate(rivals) if not grows[at]
            }
            poses = _out_of_fold(heads["pose"], rivals, folds)[:, :, 0]
            weights["pose"] = _weights(poses.transpose(0, 1), torch.eye(len(poses))[:1].expand(count, -1))
            pose = poses[len(first) :] @ weights["pose"]
            heads["pooled"] = {
                at: self._pooled_heads(each, y, folds, grows[at]) for at, each in enumerate(by_view)
            }
            answers = torch.cat(
                [
                    in_usual_pose(label, pose)[:, :, None],
                    _out_of_fold(heads["pooled"], by_view, folds, pooled=True)[0],
                ],
                dim=2,
            )
            mix = _weights(answers, y)
            outputs, posed_weight, weights["pooled"] = answers @ mix, mix[0].clone(), mix[1:].clone()
        blends = [
            Blend(
                {
                    role: WeightedSum({at: each[fold] for at, each in own.items()}, weights[role])
                    for role, own in heads.items()
                },
                torch.tensor(sizes),
                posed_weight,
            )
            for fold in range(self._folds + 1)
        ]
        some = torch.split(
            views[:, : max(FEWEST_FITTED, FITTED_VIEWS // len(views))],
            max(1, VALUES_AT_ONCE // views[:, 0].numel()),
            dim=1,
        )
        fitted = torch.cat([blends[-1].pooled(_on_views(blends[-1], each)) for each in some])
        return Solution(blends, outputs, fitted, label, pose)

    def corrections(self, offsets: Tensor, residuals: Tensor, folds: Tensor) -> Tensor:
        """What a linear head makes of the residuals out of fold, from how each example lies off its orbit."""
        heads = self._fitted(offsets, residuals, folds, intercept=False)
        return _out_of_fold({0: heads}, [offsets[None]], folds)[0, :, :, 0]

    def _pose_heads(self, views: Tensor, folds: Tensor) -> list[nn.Module]:
        """On differences from the observed view, in which what the example shows cancels."""
        others, examples = _pairs(len(views) - 1, len(folds), POSE_PAIRS)
        differences = views[0, examples] - views[1 + others, examples]
        return self._fitted(differences, torch.ones(len(examples), 1), folds[examples], intercept=False)

    def _pooled_heads(self, views: Tensor, y: Tensor, folds: Tensor, trees: int) -> list[nn.Module]:
        """A linear head's mean over the views is its answer for their mean. Trees must see the views."""
        if not trees:
            return self._fitted(views.mean(dim=0), y, folds)
        chosen, examples = _pairs(len(views), len(folds), TREE_ROWS)
        return self._fitted(views[chosen, examples], y[examples], folds[examples], trees)

    def _fitted(
        self, x: Tensor, y: Tensor, folds: Tensor, trees: int = 0, *, intercept: bool = True
    ) -> list[nn.Module]:
        digest = sha1(f"{x.shape} {trees}".encode(), usedforsecurity=False)
        for part in (*torch.split(x, 1024), y, folds):
            digest.update(part.contiguous().numpy().data)
        if (key := digest.digest()) not in self._heads:
            self._heads[key] = (
                forest_heads(x, y, folds, self._folds, self._cancel, trees, self._seed)
                if trees
                else ridge_heads(x, y, folds, self._folds, self._cancel, intercept=intercept)
            )
        self._heads.move_to_end(key)
        if len(self._heads) > REMEMBERED:
            self._heads.popitem(last=False)
        return self._heads[key]


def _pairs(views: int, examples: int, wanted: int) -> tuple[Tensor, Tensor]:
    """Places of views and of examples, spread evenly over both."""
    each = min(views, max(1, wanted // examples))
    turn, example = torch.arange(each).repeat_interleave(examples), torch.arange(examples).repeat(each)
    return (example + turn * views // each) % views, example


def _out_of_fold(
    heads: Mapping[int, Sequence[nn.Module]], views: Sequence[Tensor], folds: Tensor, *, pooled: bool = False
) -> Tensor:
    """Views x examples x outputs x members. If `pooled`, one mean stands for the views."""
    places = [(folds == fold).nonzero()[:, 0] for fold in sorted(set(folds.tolist()))]
    order, by_member = torch.cat(places).argsort(), []
    for member, own in heads.items():
        answers = [
            torch.cat([_on_views(own[int(folds[rows[0]])], some[:, rows]) for rows in places], dim=1)
            for some in torch.split(views[member], max(1, VALUES_AT_ONCE // views[member][0].numel()))
        ]
        by_view = torch.cat(answers)[:, order]
        by_member.append(by_view.mean(dim=0, keepdim=True) if pooled else by_view)
    return torch.stack(by_member, dim=3)


def _on_views(head: nn.Module, views: Tensor) -> Tensor:
    answers: Tensor = head(views.flatten(0, 1))
    return answers.reshape(*views.shape[:2], -1)


def _weights(answers: Tensor, y: Tensor) -> Tensor:
    """For examples x outputs x members."""
    if y.shape[1] == 1:
        return torch.as_tensor(nnls(as_array(answers[:, 0]), as_array(y[:, 0]))[0]).float()
    return torch.as_tensor(stacking_weights(as_array(answers), y.argmax(dim=1).numpy())).float()
