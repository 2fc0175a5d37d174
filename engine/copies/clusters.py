"""From pairs of examples to groups that a split can keep whole."""

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.dataset import Examples
from asymmetry.engine.data.split import Indices, split

FEWEST_GROUPS = 3
"""One to validate on, one to hold out in the search, and one to learn from."""
STRETCHES = 20


def clusters_of(count: int, *pairs: Indices) -> Indices:
    """The connected components, numbered from 0."""
    return connected_components(_graph(count, np.concatenate(pairs)), directed=False)[1].astype(np.int64)


def pairs_within(groups: Indices) -> Indices:
    """Enough pairs to connect each group."""
    _, firsts, places = np.unique(groups, return_index=True, return_inverse=True)
    return np.column_stack([firsts[places], np.arange(len(groups))])


def in_stretches(count: int, overlaps: Indices) -> Indices:
    """Pairs that connect consecutive windows, where whole recordings are too few to split."""
    graph = _graph(count, overlaps)
    # This order keeps neighbours in the graph together, and so follows each recording from end to end.
    places = np.argsort(reverse_cuthill_mckee(csr_array(graph + graph.T), symmetric_mode=True))
    return pairs_within(clusters_of(count, overlaps) * STRETCHES + places * STRETCHES // count)


def can_be_split(labels: Indices, groups: Indices, share: float, seed: int) -> bool:
    """Whether most examples are of classes with enough groups, and some can be held out twice over."""
    in_class = np.bincount(np.unique(np.column_stack([labels, groups]), axis=0)[:, 0])
    if (in_class[labels] >= FEWEST_GROUPS).mean() <= 0.5 or np.bincount(groups).max() > len(groups) / 2:
        return False
    examples = Examples(labels, labels, groups)
    try:
        split(examples.take(split(examples, share, seed)[0]), share, seed)
    except InputError:
        return False
    return True


def _graph(count: int, pairs: Indices) -> csr_array:
    return coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(count, count)).tocsr()
