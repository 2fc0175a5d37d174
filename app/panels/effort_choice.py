"""Quick or thorough, each with the time that it would take."""

from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from asymmetry.app.state.effort import is_fixed, time_for
from asymmetry.app.state.session import Session
from asymmetry.app.widgets.layout import button, column
from asymmetry.app.widgets.text import label, show_text

TIPS = {
    "quick": "Right for a first run, and for most data.",
    "thorough": "Tries more learners, on more examples and larger images.",
}
ROUGH = "Rough times, for two CPU cores."
FIXED = "This experiment trains networks, for which the two are the same."


class EffortChoice(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.buttons = {
            effort: button(effort.capitalize(), partial(session.edit, {"effort": effort}, "training"), tip)
            for effort, tip in TIPS.items()
        }
        self.times, self.remark = {effort: label(wrap=False) for effort in TIPS}, label(role="muted")
        grid = QGridLayout()
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(4)
        grid.setColumnStretch(1, 1)
        for line, (effort, each) in enumerate(self.buttons.items()):
            each.setCheckable(True)
            grid.addWidget(each, line, 0)
            grid.addWidget(self.times[effort], line, 1)
        column(grid, self.remark, on=self, spacing=4).setContentsMargins(0, 2, 0, 6)

    def refresh(self) -> None:
        session = self._session
        for effort, each in self.buttons.items():
            self.times[effort].setText(time := time_for(session, effort))
            each.setChecked(effort == session.experiment.training.effort)
            each.setAccessibleDescription(time)
        show_text(self.remark, (f"{ROUGH} {FIXED}" if is_fixed(session) else ROUGH) if time else "")
