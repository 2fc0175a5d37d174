"""Extremely randomised trees (Geurts and others). scikit-learn grows them, and they predict as tensors."""

import math
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.learners.features.featurizer import in_chunks

DEEPEST, VALUES_IN_A_TREE, TREES_OF_A_FOLD = 48, 100_000, 50
UNSEEN_SHARE = 0.02
"""Is spread over all classes, so that a class that no tree votes for is not impossible."""


class Forest(nn.Module):
    """Gives log probabilities, or with one output its mean. A leaf is its own child."""

    columns: Tensor
    thresholds: Tensor
    branches: Tensor
    values: Tensor
    roots: Tensor
    depth: Tensor

    def __init__(self, **tensors: Tensor) -> None:
        super().__init__()
        for name in ("columns", "thresholds", "branches", "values", "roots", "depth"):
            self.register_buffer(name, tensors[name])
        self._depth = min(DEEPEST, int(self.depth))

    def forward(self, features: Tensor) -> Tensor:
        means = in_chunks(self._means, features, 2**16 // len(self.roots))
        outputs = means.shape[1]
        return means if outputs == 1 else ((1 - UNSEEN_SHARE) * means + UNSEEN_SHARE / outputs).log()

    def _means(self, features: Tensor) -> Tensor:
        shape = features.shape[0], self.roots.shape[0]
        nodes = self.roots.expand(shape).flatten()
        for _ in range(self._depth):
            cells = features.gather(1, self.columns.index_select(0, nodes).reshape(shape).long()).flatten()
            nodes = self.branches.index_select(
                0, 2 * nodes + (cells > self.thresholds.index_select(0, nodes)).int()
            )
        return self.values.index_select(0, nodes).reshape(*shape, -1).mean(dim=1)


def forest_heads(
    x: Tensor, y: Tensor, folds: Tensor, count: int, cancel: CancelToken, trees: int, seed: int
) -> list[nn.Module]:
    """As `ridge_heads`. `y` is one column of numbers, or an indicator for each class. The folds' forests only
    judge the last, which has all the `trees`."""
    sizes, threads = [min(trees, TREES_OF_A_FOLD)] * count + [trees], torch.get_num_threads()
    return [
        cancel.wait_for(partial(_grown, x[folds != fold], y[folds != fold], size, seed, threads))
        for fold, size in enumerate(sizes)
    ]


def _grown(x: Tensor, y: Tensor, trees: int, seed: int, threads: int) -> Forest:
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor  # Slow to import.

    settings = {
        "max_depth": DEEPEST,
        "min_samples_leaf": math.ceil(y.numel() / VALUES_IN_A_TREE),
        "max_features": min(math.ceil(x.shape[1] / 2), 4 * math.isqrt(x.shape[1])),
        "random_state": seed,
        "n_jobs": threads if x.numel() * trees > 10**6 else 1,
    }
    if y.shape[1] == 1:
        forest, outputs = ExtraTreesRegressor(trees, **settings).fit(x.numpy(), y[:, 0].numpy()), [0]
    else:
        forest = ExtraTreesClassifier(trees, **settings).fit(x.numpy(), y.argmax(dim=1).numpy())
        outputs = forest.classes_
    grown = [each.tree_ for each in forest.estimators_]
    roots = np.cumsum([0, *(each.node_count for each in grown)])
    children = np.concatenate([np.column_stack([each.children_left, each.children_right]) for each in grown])
    children = np.where(
        children < 0, np.arange(roots[-1])[:, None], children + np.repeat(roots[:-1], np.diff(roots))[:, None]
    )
    values = np.zeros((roots[-1], y.shape[1]), np.float32)
    values[:, outputs] = np.concatenate([each.value[:, 0] for each in grown])
    return Forest(
        columns=torch.as_tensor(np.concatenate([each.feature for each in grown]).clip(min=0)).int(),
        thresholds=torch.as_tensor(np.concatenate([each.threshold for each in grown])).float(),
        branches=torch.as_tensor(children.ravel()).int(),
        values=torch.as_tensor(values),
        roots=torch.as_tensor(roots[:-1]).int(),
        depth=torch.tensor(max(each.max_depth for each in grown)),
    )
