"""Step 3: what the user knows of the edges, and for generated data what is really so."""

from functools import partial
from typing import get_args

from PySide6.QtWidgets import QCheckBox, QPushButton, QWidget

from asymmetry.app.state.session import Session
from asymmetry.app.widgets.layout import STRETCH, Holder, boxed, button, column, row
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.text import caption, label
from asymmetry.engine.frontend.experiments import GENERATORS, Depends
from asymmetry.engine.frontend.system import InputError

CAPTIONS = {"auto": "Find\nout", "yes": "It matters,\nso keep it", "no": "It will change,\nso ignore it"}
TIPS = {
    "auto": "The search tests whether the label depends on it.",
    "yes": "The model may use it. That is assumed, and not tested.",
    "no": "The model ignores it, whatever that costs. That is assumed, and not tested.",
}
INTRODUCTION = "What do you know about each change?"
TRUTH = (
    "This data is generated, so you choose what its label really depends on. See whether the search finds it."
)


class DependsStep(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._built_for: object = None
        self.choices: list[dict[str, QPushButton]] = []
        self.truth: dict[str, QCheckBox] = {}
        self._choices, self._truth, self.mistake = Holder(), Holder(), Notice("error")
        column(label(INTRODUCTION, "muted"), self._choices, self.mistake, self._truth, on=self, spacing=10)

    def refresh(self) -> None:
        experiment = self._session.experiment
        generator = GENERATORS.get(experiment.data.generator or "")
        factors = generator.factors if generator else ()
        if (experiment.names, factors) != self._built_for:
            self._built_for = (experiment.names, factors)
            self._build_choices(experiment.names)
            self._build_truth(factors)
        for symmetry, buttons in zip(experiment.symmetry, self.choices, strict=True):
            for setting, each in buttons.items():
                each.setChecked(setting == symmetry.depends)
        for factor, box in self.truth.items():
            box.setChecked(factor in experiment.data.truth)

    def _build_choices(self, names: tuple[str, ...]) -> None:
        parts = []
        self.choices = []
        for position, name in enumerate(names):
            buttons = {
                setting: button(CAPTIONS[setting], partial(self._set, position, setting), TIPS[setting])
                for setting in get_args(Depends)
            }
            for setting, each in buttons.items():
                each.setCheckable(True)
                each.setAccessibleName(f"{name}: {' '.join(CAPTIONS[setting].split())}")
            self.choices.append(buttons)
            parts.append(column(label(name), row(*buttons.values(), STRETCH, spacing=4), spacing=3))
        self._choices.hold(boxed(column(*parts, spacing=10)))

    def _build_truth(self, factors: tuple[str, ...]) -> None:
        self.truth = {factor: QCheckBox(caption(factor)) for factor in factors}
        for box in self.truth.values():
            box.clicked.connect(self._set_truth)
        layout = column(label("The truth", "heading"), label(TRUTH, "muted"), *self.truth.values(), spacing=6)
        layout.setContentsMargins(0, 10, 0, 0)
        self._truth.hold(boxed(layout) if factors else None)

    def _set(self, position: int, setting: str) -> None:
        symmetry = self._session.experiment.symmetry[position]
        try:
            self._session.replace_symmetry(position, symmetry.model_copy(update={"depends": setting}))
            self.mistake.say("")
        except InputError as error:
            self.mistake.say(str(error))
            self.refresh()

    def _set_truth(self) -> None:
        self._session.edit(
            {"truth": [factor for factor, box in self.truth.items() if box.isChecked()]}, "data"
        )
