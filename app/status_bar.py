"""What is going on, how far it has got, and where the result was saved."""

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from asymmetry.app.state.session import Session
from asymmetry.app.widgets.busy import show_fraction
from asymmetry.app.widgets.text import label, markup
from asymmetry.engine.frontend.results import time_left


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self.activity, self.time_left = label(role="muted", wrap=False), label(role="muted", wrap=False)
        self.activity.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Progress")
        self.progress.setFixedWidth(260)
        self.setContentsMargins(10, 1, 12, 1)
        self.addWidget(self.activity, 1)
        self.addPermanentWidget(self.time_left)
        self.addPermanentWidget(self.progress)

    def refresh(self) -> None:
        session, record, at_work = self._session, self._session.record, self._session.at_work
        progress = (
            at_work.record.progress if at_work else session.loading.progress if session.loading.busy else None
        )
        if progress and at_work and at_work is session.queue.current:
            progress = progress.model_copy(
                update={"text": f"From the queue, {at_work.order.name}: {progress.text}"}
            )
        if progress and session.queue.waiting:
            progress = progress.model_copy(
                update={"text": f"{progress.text} ({len(session.queue.waiting)} waiting)"}
            )
        self.progress.setVisible(progress is not None)
        show_fraction(self.progress, progress.fraction if progress else 1)
        self.time_left.setText(time_left(progress.seconds_left) if progress else "")
        if session.stopping or session.opening:
            self.activity.setText("Opening…" if session.opening else "Stopping…")
        else:
            self.activity.setText(progress.text if progress else session.news or self._at_rest())
        path = record.result.path if record and record.result else None
        self.activity.setToolTip(markup(str(path or "")))

    def _at_rest(self) -> str:
        record = self._session.record
        if self._session.queue.waiting:
            return "The queue is paused. It can go on from the History page."
        if record is None or record.result is None or record.result.path is None or record.unsaved:
            return "Drop data, an experiment or a result on the window to open it."
        took = (
            f"Took {record.finished.seconds:.0f} s on {record.started.device}. "
            if record.finished and record.started and not record.is_study
            else ""
        )
        return f"{took}Saved as {record.result.path.name}"
