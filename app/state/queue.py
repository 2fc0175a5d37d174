"""Runs that wait their turn. They go on whatever is open, and end up in the history."""

from collections.abc import Callable

from asymmetry.app.state.jobs import Failure, Jobs
from asymmetry.app.state.queue_file import QueueFile
from asymmetry.app.state.record import RunRecord
from asymmetry.app.state.running import Order, Running
from asymmetry.engine.frontend.system import InputError


class Queue:
    def __init__(self, jobs: Jobs, report: Callable[[Failure], None]) -> None:
        self._jobs, self._report = jobs, report
        self._file = QueueFile()
        self.waiting = self._file.adopted()
        self.current: Running | None = None
        self.paused = bool(self.waiting)  # Nothing starts by itself on opening the window.
        self.unsaved: list[RunRecord] = []
        """Runs that ended but could not be saved."""

    @property
    def has_work(self) -> bool:
        return bool(self.current or self.waiting)

    def add(self, order: Order) -> None:
        self.waiting.append(order)
        self.paused = False

    def stop(self) -> None:
        """The rest stay, until `paused` is cleared."""
        self.paused = bool(self.waiting)
        if self.current:
            self.current.job.token.cancel()

    def advance(self, *, may_start: bool) -> bool:
        """Whether a run has just ended."""
        ended = self.current.record if self.current and not self.current.record.live else None
        if ended:
            self.current = None
            if ended.unsaved:  # The next would fare no better.
                self.unsaved.append(ended)
                self.paused = bool(self.waiting)
        if may_start and self.waiting and not (self.current or self.paused):
            self.current = Running(self._jobs, self.waiting.pop(0), self._report)
        try:
            self._file.follow(self.waiting)
        except InputError as error:
            self._report(Failure(f"The queue will not survive a restart. {error}"))
        return ended is not None
