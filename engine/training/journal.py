"""What a run's fits have done so far, so that one that is cut short can go on from there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from asymmetry.engine.learners.learner import News, Report, Resumed
from asymmetry.engine.spec.events import Event, Point, Tell
from asymmetry.engine.spec.model import Snapshot


@dataclass
class Journal:
    """A resumed run starts again and makes the same choices, but takes each fit up where it was left."""

    snapshots: dict[int, Snapshot] = field(default_factory=dict)
    """By the number of the fit."""
    earlier_points: Sequence[Point] = ()
    shrunk_batch: int | None = None
    """The smallest batch that a lack of memory has forced."""
    numbers: "count[int]" = field(default_factory=count)
    """Gives each fit its number."""

    def follow(
        self,
        number: int,
        fit: Callable[[Snapshot | None], Iterator[News]],
        point_of: Callable[[Report], Point],
        tell: Tell,
    ) -> None:
        """Does the fit, from where it was left."""
        for news in fit(self.snapshots.get(number)):
            if isinstance(news, Event):
                tell(news)
                continue
            if news.shrunk_batch:
                self.shrunk_batch = min(news.shrunk_batch, self.shrunk_batch or news.shrunk_batch)
            if isinstance(news, Resumed):
                for each in self.earlier_points:
                    if each.fit == number and each.step <= news.step:
                        tell(each)
                continue
            point = point_of(news)
            if news.snapshot:
                self.snapshots[number] = news.snapshot
            tell(point)
