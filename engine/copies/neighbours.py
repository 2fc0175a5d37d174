"""Nearest neighbours, at a cost that grows about linearly."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.extmath import randomized_svd

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.split import Indices
from asymmetry.engine.data.tensors import spread_rows

Points = NDArray[np.float32]
Distances = NDArray[np.float64]

CELL, CELLS_OF_A_POINT = 500, 3
SEARCHED_WHOLE = 4 * CELL * CELLS_OF_A_POINT
DIMENSIONS, SAMPLE = 48, 2000


def nearest_others(
    points: Points, views: Iterable[Points], asked: Indices, count: int, cancel: CancelToken
) -> tuple[Distances, Indices]:
    """For each point that is `asked` about: the `count` others with the nearest views, the nearest first.

    Each of `views` has a row for each point. Where too few are found, the distance is infinite.
    """
    basis = _principal_axes(points)
    queries = points[asked] if basis is None else points[asked] @ basis
    cells = _Cells(points if basis is None else points @ basis)
    distances, others = np.full((len(asked), count), np.inf), np.full((len(asked), count), -1)
    for whole in views:
        view = whole if basis is None else whole @ basis
        for rows, members in cells.meetings(queries, view):
            cancel.check()
            index = NearestNeighbors(n_neighbors=min(count + 1, len(members)), algorithm="brute")
            near, places = index.fit(view[members]).kneighbors(queries[rows])
            near = np.where(members[places] == asked[rows, None], np.inf, near)
            distances[rows], others[rows] = _nearest_once(
                np.hstack([distances[rows], near]), np.hstack([others[rows], members[places]]), count
            )
    return distances, others


def _principal_axes(points: Points) -> Points | None:
    if points.shape[1] <= DIMENSIONS or len(points) <= SAMPLE:
        return None
    sample = points[spread_rows(len(points), SAMPLE)]
    axes: Points = randomized_svd(sample - sample.mean(axis=0), DIMENSIONS, n_iter=2, random_state=0)[2]
    return axes.T


def _nearest_once(distances: Distances, others: Indices, count: int) -> tuple[Distances, Indices]:
    """An example that is near in several views counts once."""
    order = np.lexsort((distances, others))
    distances, others = np.take_along_axis(distances, order, 1), np.take_along_axis(others, order, 1)
    distances[:, 1:][others[:, 1:] == others[:, :-1]] = np.inf
    order = distances.argsort(axis=1, kind="stable")[:, :count]
    return np.take_along_axis(distances, order, 1), np.take_along_axis(others, order, 1)


class _Cells:
    """An inverted file. A point is listed in several cells, so that no border parts it from its copy."""

    def __init__(self, points: Points) -> None:
        self._centres, count = None, len(points) // CELL
        if len(points) > SEARCHED_WHOLE:
            sample = points[spread_rows(len(points), 40 * count)]
            means = KMeans(count, init="random", n_init=1, max_iter=8, random_state=0).fit(sample)
            # A cell around one outlier would hold too few neighbours.
            sizes = np.bincount(means.labels_, minlength=count)
            kept = sizes >= min(sizes.mean() / 2, np.sort(sizes)[-CELLS_OF_A_POINT])
            self._centres = NearestNeighbors(algorithm="brute").fit(means.cluster_centers_[kept])

    def meetings(self, queries: Points, listed: Points) -> Iterator[tuple[Indices, Indices]]:
        """For each cell, the queries and the listed points in it."""
        if self._centres is None:
            yield np.arange(len(queries)), np.arange(len(listed))
            return
        homes = self._centres.kneighbors(queries, 1, return_distance=False)[:, 0]
        lists = self._centres.kneighbors(listed, CELLS_OF_A_POINT, return_distance=False).ravel()
        for cell in np.intersect1d(homes, lists):
            yield np.flatnonzero(homes == cell), np.flatnonzero(lists == cell) // CELLS_OF_A_POINT
