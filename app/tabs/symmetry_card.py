"""One symmetry in the Answer tab: a sentence, a picture, and the choice between two models."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QFrame,
    QGridLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QWidget,
)

from asymmetry.app import theme
from asymmetry.app.plots.thumbnail import picture_of
from asymmetry.app.widgets.layout import STRETCH, boxed, button, column, row
from asymmetry.app.widgets.table import Table
from asymmetry.app.widgets.text import label, markup
from asymmetry.engine.frontend.data import Schema, shrunk
from asymmetry.engine.frontend.events import Progress
from asymmetry.engine.frontend.report import Sheet, choices
from asymmetry.engine.frontend.results import answer

PICTURE_AREA, IMAGE, CURVE = 300, QSize(88, 88), QSize(144, 76)
STEPS = 1000


def colour_of(tone: answer.Tone) -> str:
    return {"holds": theme.GOOD, "changes": theme.WARNING, "open": theme.FAINT}[tone]


class SymmetryCard(QFrame):
    def __init__(
        self,
        said: answer.SymmetryAnswer,
        schema: Schema,
        switch: Callable[[bool], object],
        cancel: Callable[[], object],
    ) -> None:
        """`switch` is told whether to heed it."""
        super().__init__()
        self.said, self.sentence = said, label(said.sentence, "heading")
        self.setObjectName("symmetry")
        self.setStyleSheet(
            f"#symmetry {{ border: 1px solid {theme.LINE}; border-left: 4px solid {colour_of(said.tone)}; }}"
        )
        self.heed, self.ignore = button("Heed it"), button("Ignore it")
        self.accuracies: list[list[QLabel]] = []
        self._choice = self._choices(switch)
        self._bar, self._doing = QProgressBar(textVisible=False, maximum=STEPS), label(role="muted")
        self.cancel = button("Cancel", cancel)
        self._busy = boxed(row(column(self._doing, self._bar, spacing=3), self.cancel, spacing=12))
        words = column(self.sentence, self._choice, self._busy, STRETCH, spacing=5)
        layout = row(words, on=self, margin=10, spacing=16)
        layout.setStretch(0, 1)
        if said.picture and schema.modality.drawn_as == "rows":
            self._add_rows(choices.rows_sheet(said.picture, schema), words)
        elif said.picture:
            layout.addWidget(self._pictures(said.picture, schema), alignment=Qt.AlignmentFlag.AlignVCenter)
        self._choice.setVisible(said.has_choice)
        self.show_work(None, "")

    def show_work(self, progress: Progress | None, obstacle: str) -> None:
        """`progress` is that of this symmetry's switch, and `obstacle` says why none can begin."""
        self._busy.setVisible(progress is not None)
        if progress:
            self._doing.setText(f"Switching the model. {progress.text}…")
            self._bar.setValue(round(STEPS * progress.fraction))
        for choice, heeds in ((self.heed, True), (self.ignore, False)):
            if self._is_ours(heeds):
                choice.setChecked(True)
                choice.setToolTip("This is what the model does.")
            else:
                choice.setEnabled(not obstacle)
                choice.setToolTip(markup(obstacle or "Fit this model instead. There is no new search."))
        if self.said.is_hedged and progress is None:
            self.heed.setChecked(False)
            self.ignore.setChecked(False)

    def _is_ours(self, heeds: bool) -> bool:
        """A hedged model is neither."""
        return heeds == self.said.is_heeded and not self.said.is_hedged

    def _choices(self, switch: Callable[[bool], object]) -> QWidget:
        grid, group, said = QGridLayout(), QButtonGroup(self), self.said
        group.setExclusive(not said.is_hedged)
        grid.setContentsMargins(0, 2, 0, 0)
        grid.setHorizontalSpacing(18)
        grid.setVerticalSpacing(3)
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        is_measured = bool(choices.choice_sheet(said).rows)
        for place, title in enumerate(("Accuracy", *choices.CONDITIONS) * is_measured):
            heading = label(title, "muted", wrap=False)
            grid.addWidget(heading, 0, place, right if place else Qt.AlignmentFlag.AlignLeft)
        models: tuple[tuple[QPushButton, answer.Outlook, bool], ...] = (
            (self.heed, said.heeding, True),
            (self.ignore, said.ignoring, False),
        )
        for line, (choice, outlook, heeds) in enumerate(models, 1):
            choice.setCheckable(True)
            choice.setAccessibleName(f"{choice.text()}: {said.name}")
            group.addButton(choice)
            grid.addWidget(choice, line, 0)
            if not self._is_ours(heeds):
                choice.clicked.connect(lambda _=False, heeds=heeds: switch(heeds))
            role = "heading" * self._is_ours(heeds)
            cells = [label(text, role, wrap=False) for text in choices.outlook_cells(outlook) * is_measured]
            self.accuracies.append(cells)
            for place, cell in enumerate(cells, 1):
                grid.addWidget(cell, line, place, right)
        grid.setColumnStretch(3, 1)
        return boxed(grid)

    def _add_rows(self, sheet: Sheet, words: QBoxLayout) -> None:
        """Under the sentence, since a row needs the whole width."""
        if sheet.rows:
            table = Table(f"Examples of {self.said.name}")
            table.show_sheet(sheet)
            table.fit_height(len(sheet.rows))
            words.insertWidget(1, table)

    def _pictures(self, picture: answer.Picture, schema: Schema) -> QWidget:
        size, halves = IMAGE if picture.examples.ndim == 4 else CURVE, []
        for text, example in zip(picture.captions, picture.examples, strict=True):
            pixels = picture_of(shrunk(example, schema), size, self.devicePixelRatioF(), picture.examples)
            image, caption = QLabel(pixmap=pixels), label(text, "muted")
            image.setAccessibleName(text)
            for each in (image, caption):
                each.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
            halves.append(column(image, caption, STRETCH, spacing=3))
        layout = row(*halves)
        for place in range(2):
            layout.setStretch(place, 1)
        (pair := boxed(layout)).setFixedWidth(PICTURE_AREA)
        return pair
