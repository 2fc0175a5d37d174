"""Asks what a study should vary, and where it should run."""

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QWidget,
)

from asymmetry.app.forms.controls import ComboBox
from asymmetry.app.state.preferences import preferences
from asymmetry.app.widgets.layout import column
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.text import label
from asymmetry.engine.frontend.experiments import MOST_RUNS, Experiment, parse_variations, planned
from asymmetry.engine.frontend.system import InputError, count

PLACES = ("Here, one after another", "Here, on every core or GPU", "On a Dask cluster")
INTRODUCTION = (
    "A study runs the experiment with several seeds, and with every combination of the values that you list."
)
EXAMPLES = (
    "One setting to a line, such as\nsearch.score = evidence, published\nenvironments.methods = irm, vrex"
)
TRUST = "Its workers get your data, and can run code on this computer. Use only a scheduler that you trust."


class StudyDialog(QDialog):
    def __init__(self, experiment: Experiment, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Run a study")
        self.setMinimumWidth(480)
        self._experiment = experiment
        self.experiments: list[Experiment] = []
        self.seeds, self.vary = (
            QSpinBox(minimum=1, maximum=MOST_RUNS, value=5),
            QPlainTextEdit(placeholderText=EXAMPLES),
        )
        self.vary.setTabChangesFocus(True)
        self.vary.setFixedHeight(5 * self.fontMetrics().height())
        self.place, self.address = (
            ComboBox(),
            QLineEdit(preferences().scheduler, placeholderText="tcp://node:8786"),
        )
        self.place.addItems(PLACES)
        self.mistake, self._trust = Notice("error"), label(TRUST, "muted")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.start = buttons.addButton("Run", QDialogButtonBox.ButtonRole.AcceptRole)
        self.start.setDefault(True)
        self._form = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for title, field in {
            "Seeds": self.seeds,
            "Vary": self.vary,
            "Where": self.place,
            "Scheduler": self.address,
        }.items():
            self._form.addRow(title, field)
            field.setAccessibleName(title)
        column(
            label(INTRODUCTION, "muted"),
            self._form,
            self._trust,
            self.mistake,
            buttons,
            on=self,
            margin=14,
            spacing=10,
        )
        for changed in (
            self.seeds.valueChanged,
            self.vary.textChanged,
            self.place.currentIndexChanged,
            self.address.textChanged,
        ):
            changed.connect(self._check)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self._check()

    @property
    def scheduler(self) -> str | None:
        return (None, "local", self.address.text().strip())[self.place.currentIndex()]

    def _check(self) -> None:
        is_remote = self.place.currentText() == PLACES[-1]
        self._form.setRowVisible(self.address, is_remote)
        self._trust.setVisible(is_remote)
        try:
            vary = parse_variations(filter(str.strip, self.vary.toPlainText().splitlines()))
            self.experiments = planned(self._experiment, self.seeds.value(), vary)
            self.mistake.say("")
        except InputError as error:
            self.experiments = []
            self.mistake.say(str(error))
        self.start.setEnabled(bool(self.experiments) and self.scheduler != "")
        self.start.setText(f"Start {count(len(self.experiments), 'run')}" if self.experiments else "Start")
