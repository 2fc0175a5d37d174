"""Where the answer to the question about downloading pretrained weights can be changed."""

from PySide6.QtWidgets import QCheckBox, QWidget

from asymmetry.app.state.downloads import backbone_of
from asymmetry.app.state.session import Session
from asymmetry.app.widgets.layout import column
from asymmetry.app.widgets.text import label
from asymmetry.engine.frontend.experiments import Backbone


class WeightsChoice(QWidget):
    """It shows once the question has been answered, for data that could use the weights."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._backbone: Backbone | None = None
        self.box, self._terms = QCheckBox("Download pretrained weights if needed"), label(role="muted")
        self.box.clicked.connect(self._decide)
        column(self.box, self._terms, on=self, spacing=2).setContentsMargins(0, 0, 0, 6)

    def refresh(self) -> None:
        session = self._session
        self._backbone = backbone = (
            backbone_of(session.experiment, session.schema) if session.schema else None
        )
        allowed = session.downloads.allows(backbone) if backbone else None
        self.setVisible(allowed is not None)
        if backbone:
            self.box.setChecked(bool(allowed))
            self._terms.setText(f"{backbone.name}: {backbone.megabytes} MB, under {backbone.licence}.")

    def _decide(self) -> None:
        if self._backbone:
            self._session.decide_on(self._backbone, may_download=self.box.isChecked())
