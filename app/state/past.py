"""The history of runs as the window holds it: the list, the selection, and what can be undone."""

from collections.abc import Callable, Iterable
from pathlib import Path

from asymmetry.app.state.jobs import Jobs, Latest
from asymmetry.engine.frontend.results import PastRun, Result, history, read_result


class Past:
    def __init__(self, jobs: Jobs, report: Callable[[BaseException], None]) -> None:
        self._jobs, self._report = jobs, report
        self.runs: list[PastRun] = []
        self.listed = False
        self.deleted: list[list[Path]] = []
        """Each deletion of this window, the latest last."""
        self.chosen: Latest[list[Result]] = Latest(jobs)
        """The selected runs, read in full."""
        self._paths: set[Path] = set()
        self._listing, self._listings = Latest[list[PastRun]](jobs), 0

    @property
    def selected(self) -> list[PastRun]:
        return [each for each in self.runs if each.path in self._paths]

    @property
    def busy(self) -> bool:
        return self._listing.busy or self.chosen.busy

    def list_again(self) -> None:
        self._listings += 1
        self._listing.want(self._listings, lambda _: history.past_runs())

    def select(self, paths: Iterable[Path]) -> None:
        self._paths = set(paths)

    def follow(self) -> None:
        if self._listing.value is not None:
            self.runs, self.listed = self._listing.value, True
        readable = [each for each in self.selected if each.summary]
        self.chosen.want(readable, lambda _: [read_result(each.path) for each in readable])

    def annotate(
        self, path: Path, *, title: str | None = None, note: str | None = None, kept: str = ""
    ) -> None:
        self._change(lambda: history.annotate(path, title=title, note=note, kept=kept))

    def delete_selected(self) -> None:
        paths, gone = [each.path for each in self.selected], list[Path]()
        self.deleted.append(gone)

        def work() -> None:
            for path in paths:
                history.delete(path)
                gone.append(path)

        self._change(work)

    def undo_deletion(self) -> None:
        self.select(paths := self.deleted.pop())

        def work() -> None:
            for path in paths:
                history.restore(path.name)

        self._change(work)

    def _change(self, work: Callable[[], None]) -> None:
        def failed(error: BaseException) -> None:
            self.deleted = [each for each in self.deleted if each]
            self._report(error)
            self.list_again()

        self._jobs.start(lambda _: work(), lambda _: self.list_again(), failed)
