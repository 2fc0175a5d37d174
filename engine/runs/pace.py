"""How far a run has got, and how long the rest will take."""

import time
from collections.abc import Callable, Iterator

from asymmetry.engine.results.phrases import listed
from asymmetry.engine.spec.events import Event, FitStarted, Point, Progress
from asymmetry.engine.spec.titles import fit_title


class Pace:
    """Counts training steps. The search's length is only a guess, so the bar waits and never goes back."""

    def __init__(self) -> None:
        self._began = time.perf_counter()
        self._fraction = self._done = self._done_before_fit = 0.0
        self._fit: FitStarted | None = None

    def following(self, event: Event, fit_steps: int, left_after_fit: Callable[[], int]) -> Iterator[Event]:
        """The event, and then any progress that it makes. `fit_steps` is what the whole fit counts for."""
        yield event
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
        seconds_left = elapsed * left / self._done if self._done else None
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
    return "Training the final model" if fit.role == "final" else "Training the plain network"
