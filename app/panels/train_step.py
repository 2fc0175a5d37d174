"""Step 4: how to search and train. A new field of the settings models gets its control by itself."""

from collections.abc import Iterable

from PySide6.QtWidgets import QWidget

from asymmetry.app.forms.form import controls_for
from asymmetry.app.forms.methods import MethodsControl
from asymmetry.app.forms.section import SectionForm
from asymmetry.app.panels.effort_choice import EffortChoice
from asymmetry.app.panels.weights_choice import WeightsChoice
from asymmetry.app.state.session import Session
from asymmetry.app.state.steps import TRAIN
from asymmetry.app.widgets.fold import Fold
from asymmetry.app.widgets.layout import boxed, column
from asymmetry.app.widgets.text import label
from asymmetry.engine.frontend.experiments import (
    EnvironmentSettings,
    Experiment,
    SearchSettings,
    TrainingSettings,
)
from asymmetry.engine.frontend.system import Settings

EVERYDAY = ("score", "cross_check", "every_class")
INTRODUCTION = "The learner is chosen to suit the data, so a first run needs no change here."


class TrainStep(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

        def form(section: str, model: type[Settings], keys: Iterable[str]) -> SectionForm:
            return SectionForm(session, TRAIN, section, controls_for(model, keys))

        self.effort, self.weights = EffortChoice(session), WeightsChoice(session)
        self.general = form("", Experiment, ["seed", "name"])
        self.everyday = form("search", SearchSettings, EVERYDAY)
        self.search = form(
            "search", SearchSettings, (key for key in SearchSettings.model_fields if key not in EVERYDAY)
        )
        self.training = form(
            "training", TrainingSettings, (key for key in TrainingSettings.model_fields if key != "effort")
        )
        methods = controls_for(EnvironmentSettings, ["search", "selection"]) | {"methods": MethodsControl()}
        self.environments = SectionForm(session, TRAIN, "environments", methods)
        self.methods = form(
            "environments",
            EnvironmentSettings,
            (key for key in EnvironmentSettings.model_fields if key not in methods),
        )
        self._with_environments = [
            boxed(column(label("Environments", "heading"), each))
            for each in (self.environments, self.methods)
        ]
        rare = column(
            label("Search", "heading"),
            self.search,
            label("Training", "heading"),
            self.training,
            self._with_environments[1],
        )
        self.advanced = Fold("Advanced", boxed(rare))
        column(
            label(INTRODUCTION, "muted"),
            self.effort,
            self.weights,
            self.everyday,
            self.general,
            self._with_environments[0],
            self.advanced,
            on=self,
            spacing=6,
        )

    def refresh(self) -> None:
        self.effort.refresh()
        self.weights.refresh()
        for form in (
            self.general,
            self.everyday,
            self.search,
            self.training,
            self.environments,
            self.methods,
        ):
            form.refresh()
        # Choosing a method has images read again, and its control must not vanish meanwhile.
        is_awaited = self._session.loading.busy and bool(self._session.experiment.data.environment)
        for part in self._with_environments:
            part.setVisible(self._session.has_environments or is_awaited)
