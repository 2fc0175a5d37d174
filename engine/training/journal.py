"""What a run's fits have done so far, so that one that is cut short can go on from there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.events import Point
from asymmetry.engine.results.result import Snapshot
from asymmetry.engine.training.loop import Loop, Report


@dataclass
class Journal:
    """A resumed run starts again and makes the same choices, but takes each fit up where it was left."""

    snapshots: dict[int, Snapshot] = field(default_factory=dict)
    """By the number of the fit."""
    earlier_points: Sequence[Point] = ()
    shrunk_batch: int | None = None
    """The smallest batch that a lack of memory has forced."""

    def points(
        self, number: int, loop: Loop[Any], point_of: Callable[[Report], Point], cancel: CancelToken
    ) -> Iterator[Point]:
        if (snapshot := self.snapshots.get(number)) and loop.resume(snapshot):
            yield from (each for each in self.earlier_points if each.fit == number and each.step <= loop.step)
        for report in loop.train(cancel):
            point = point_of(report)
            self.snapshots[number] = loop.snapshot()
            yield point
        if loop.batch_size < loop.schedule.batch_size:
            self.shrunk_batch = min(loop.batch_size, self.shrunk_batch or loop.batch_size)
