"""Extremely randomised trees (Geurts and others). scikit-learn grows them, and they predict as tensors."""

import math
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.learners.features.featurizer import in_chunks

DEEPEST, VALUES_IN_A_TREE = 48, 100_000
IN_A_LEAF = 3
"""Trees are shared. Leaves of one example, laid over each other, would give that example back."""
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
    x: Tensor,
    y: Tensor,
    folds: Tensor,
    count: int,
    cancel: CancelToken,
    trees: int,
    seed: int,
    examples: Tensor | None = None,
) -> list[nn.Module]:
    """As `ridge_heads`. `y` is one column of numbers, or an indicator for each class. There is one forest,
    each of whose trees leaves out a fold, so its predictions out of fold cost no further tree. Where
    rows are views, `examples` says whose. A tree then sees one view of each, or those could fill a leaf."""
    examples = torch.arange(len(x)) if examples is None else examples
    inputs, targets, places, owners = (each.cpu().numpy() for each in (x, y, folds, examples))
    seeds = np.random.default_rng(seed).integers(2**31, size=(count, math.ceil(trees / count)))

    def without(fold: int) -> list[Any]:
        rows = places != fold if (places != fold).any() else places == fold
        return _grown(inputs[rows], targets[rows], owners[rows], seeds[fold].tolist(), cancel)

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        by_fold = cancel.wait_for(lambda: list(pool.map(without, range(count))))
    whole = [tree for own in by_fold for tree in own]
    return [_as_forest(each, y.shape[1]).to(x.device) for each in (*by_fold, whole)]


def _grown(
    x: NDArray[Any], y: NDArray[Any], owners: NDArray[Any], seeds: list[int], cancel: CancelToken
) -> list[Any]:
    from sklearn import config_context  # Slow to import.
    from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

    # Each tree would say so of a small table. Catching warnings for a while is not safe on several threads.
    warnings.filterwarnings("ignore", "The number of unique classes is greater", module=r"sklearn\.tree")
    settings = {
        "max_depth": DEEPEST,
        "min_samples_leaf": max(IN_A_LEAF, math.ceil(y.size / VALUES_IN_A_TREE)),
        "max_features": min(math.ceil(x.shape[1] / 2), 4 * math.isqrt(x.shape[1])),
    }
    kind, labels = (
        (ExtraTreeRegressor, y[:, 0]) if y.shape[1] == 1 else (ExtraTreeClassifier, y.argmax(axis=1))
    )
    trees, x = [], np.asfortranarray(x)
    with config_context(skip_parameter_validation=True):
        for seed in seeds:
            cancel.check()
            tree = kind(random_state=seed, **settings)
            trees.append(tree.fit(x, labels, sample_weight=_one_view_each(owners, seed), check_input=False))
    return trees


def _one_view_each(owners: NDArray[Any], seed: int) -> NDArray[Any]:
    """As weights. A tree does not count the rows that weigh nothing."""
    order, weights = np.random.default_rng(seed).permutation(len(owners)), np.zeros(len(owners))
    chosen = np.full(owners.max() + 1, -1)
    chosen[owners[order]] = order
    weights[chosen[chosen >= 0]] = 1
    return weights


def _as_forest(trees: list[Any], outputs: int) -> Forest:
    grown = [each.tree_ for each in trees]
    roots = np.cumsum([0, *(each.node_count for each in grown)])
    children = np.concatenate([np.column_stack([each.children_left, each.children_right]) for each in grown])
    children = np.where(
        children < 0, np.arange(roots[-1])[:, None], children + np.repeat(roots[:-1], np.diff(roots))[:, None]
    )
    values = np.zeros((roots[-1], outputs), np.float32)
    for tree, own in zip(trees, np.split(values, roots[1:-1]), strict=True):
        own[:, getattr(tree, "classes_", [0])] = tree.tree_.value[:, 0]
    values[children[:, 0] != np.arange(roots[-1])] = 0  # Beside a leaf's value, they would tell its size.
    return Forest(
        columns=torch.as_tensor(np.concatenate([each.feature for each in grown]).clip(min=0)).int(),
        thresholds=torch.as_tensor(np.concatenate([each.threshold for each in grown])).float(),
        branches=torch.as_tensor(children.ravel()).int(),
        values=torch.as_tensor(values),
        roots=torch.as_tensor(roots[:-1]).int(),
        depth=torch.tensor(max(each.max_depth for each in grown)),
    )
