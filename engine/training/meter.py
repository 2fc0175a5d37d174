"""How far a run has got, and how long the rest will take."""

import math
import time
from collections.abc import Mapping
from typing import Any

from asymmetry.engine.learners.learner import SECONDS_BETWEEN_REPORTS
from asymmetry.engine.spec.events import Event, FitStarted, Point, Progress, Tell
from asymmetry.engine.spec.titles import activity

SECONDS_BETWEEN_PROGRESS = 0.1


class Meter:
    """Work is counted in views. What is left is only a guess, so the bar waits and never goes back."""

    is_heard = True

    def __init__(self, tell: Tell) -> None:
        self._tell, self._last_point = tell, time.monotonic()
        self._text, self._fraction, self._due = "", 0.0, 0.0
        self._begun: set[int] = set()
        self.plan(math.inf)

    def tell(self, event: Event) -> None:
        self._tell(event)
        if isinstance(event, Point):
            self._last_point = time.monotonic()

    @property
    def owes_a_point(self) -> bool:
        """Whether the curves have stood still for long."""
        return self.is_heard and time.monotonic() > self._last_point + SECONDS_BETWEEN_REPORTS

    def plan(self, views: float) -> None:
        """So many are to come, from here to the end of the run."""
        self._planned, self._done, self._before, self._began = views, 0.0, self._fraction, time.perf_counter()

    def begin(self, fit: FitStarted) -> None:
        self._begun.add(fit.fit)
        self.tell(fit)
        self.say(activity(fit))

    def has_begun(self, fit: FitStarted) -> bool:
        return fit.fit in self._begun

    def point(self, fit: FitStarted, step: int, fields: Mapping[str, Any]) -> None:
        """What is no model of its own, such as a symmetry's test, is told as a fit once it has a point."""
        if not self.has_begun(fit):
            self.begin(fit)
        self.tell(Point.model_validate({**fields, "fit": fit.fit, "step": step}))

    def unheard(self) -> "Meter":
        """For side work, of which only the progress is told."""
        return _Unheard(self)

    def say(self, text: str) -> None:
        self._text, self._due = text, 0.0
        self.advance(0)

    def advance(self, views: float) -> None:
        self._done += views
        if (now := time.perf_counter()) < self._due:
            return
        self._due = now + SECONDS_BETWEEN_PROGRESS
        left = max(self._planned - self._done, 0.05 * self._done, 1)
        share = self._before + (1 - self._before) * self._done / (self._done + left)
        self._fraction = max(self._fraction, min(share, 0.99))
        seconds = (now - self._began) * left / self._done if self._done and math.isfinite(left) else None
        self.tell(Progress(text=self._text, fraction=self._fraction, seconds_left=seconds))


class _Unheard(Meter):
    is_heard = False

    def __init__(self, meter: Meter) -> None:
        super().__init__(lambda _: None)
        self._meter = meter

    def advance(self, views: float) -> None:
        self._meter.advance(views)
