"""How far a run has got, and how long the rest will take."""

import math
import time
from collections.abc import Callable, Generator, Iterator
from typing import TypeVar

from asymmetry.engine.learners.heads.learner import Featurized
from asymmetry.engine.results.phrases import listed
from asymmetry.engine.spec.events import Event, FitStarted, Point, Progress
from asymmetry.engine.spec.titles import fit_title

Outcome = TypeVar("Outcome")


class Pace:
    """Counts training steps, or views. What is left is only a guess, so the bar waits and never goes back."""

    def __init__(self) -> None:
        self._began = time.perf_counter()
        self._fraction = self._done = self._done_before_fit = 0.0
        self._fit: FitStarted | None = None
        self._text, self._planned = "", 0.0

    def expect(self, text: str, views: float) -> Progress:
        """The work of a blend goes by the views that it featurizes. So many are still to come."""
        self._text, self._planned = text, self._done + views
        return self.report(text, views)

    def counting(self, events: Generator[Event, None, Outcome]) -> Generator[Event, None, Outcome]:
        """For the work of a blend."""
        return self.through(events, 0, lambda: 0)

    def through(
        self, events: Generator[Event, None, Outcome], fit_steps: int, left_after_fit: Callable[[], int]
    ) -> Generator[Event, None, Outcome]:
        while True:
            try:
                event = next(events)
            except StopIteration as end:
                outcome: Outcome = end.value
                return outcome
            yield from self.following(event, fit_steps, left_after_fit)

    def following(self, event: Event, fit_steps: int, left_after_fit: Callable[[], int]) -> Iterator[Event]:
        """The event, and then any progress that it makes. `fit_steps` is what the whole fit counts for."""
        if isinstance(event, Featurized):
            self._done += event.views
            yield self.report(self._text, max(self._planned - self._done, 0.05 * self._done))
            return
        yield event
        if isinstance(event, FitStarted) and event.counts_examples:
            self._fit = None
            return
        if isinstance(event, FitStarted):
            self._fit, self._done_before_fit = event, self._done
        elif self._fit and isinstance(event, Point):
            self._done = self._done_before_fit + fit_steps * event.step / self._fit.steps
        else:
            return
        left_of_fit = self._done_before_fit + fit_steps - self._done
        yield self.report(_activity(self._fit), left_of_fit + left_after_fit())

    def report(self, text: str, left: float) -> Progress:
        share = self._done / max(self._done + left, 1)
        self._fraction = max(self._fraction, min(share, 0.99))
        elapsed = time.perf_counter() - self._began
        seconds_left = elapsed * left / self._done if self._done and math.isfinite(left) else None
        return Progress(text=text, fraction=self._fraction, seconds_left=seconds_left)


def _activity(fit: FitStarted) -> str:
    if fit.method:
        return f"Training across environments: {fit_title(fit)}"
    if fit.role == "orbit":
        return "Training the orbit model"
    if fit.role == "check":
        return f"Looking again at {fit.trying}"
    if fit.role == "class":
        return f"Scoring the hypothesis that depends on {listed(fit.edges) or 'nothing'}"
    if fit.role == "refit":
        return "Training again, on all the examples"
    return "Training the final model" if fit.role == "final" else "Training the plain model"
