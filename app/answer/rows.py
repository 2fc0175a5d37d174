"""A finding in a row, which opens to its pictures, its choice and its evidence."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLabel, QProgressBar, QPushButton, QWidget

from asymmetry.app.plots.sounds import SoundGallery
from asymmetry.app.plots.thumbnail import Thumbnails
from asymmetry.app.state.advice import with_controls
from asymmetry.app.widgets.expander import Expander
from asymmetry.app.widgets.layout import STRETCH, Part, boxed, button, column, primary, row
from asymmetry.app.widgets.table import sheet_view
from asymmetry.app.widgets.text import label, markup
from asymmetry.engine.frontend.data import Schema
from asymmetry.engine.frontend.experiments import Kind
from asymmetry.engine.frontend.report import Bar, Option, Row, Strip

BADGE_WIDTH, GLANCE, PICTURE, CURVES = 100, 40, 116, 84
PLANTING = "Plants a dependence in your own data, at a few strengths, and shows the weakest that is found."
REFITS = "Fit this model instead. There is no new search."
Choose = Callable[[Kind, bool], object]
"""It is told whether to heed the symmetry."""


class RowView(Expander):
    planting = Signal(str)
    """The user asks whether a dependence on this symmetry would have been found."""

    def __init__(self, said: Row, schema: Schema, choose: Choose = lambda *_: None) -> None:
        self.said, self._schema, self._choose = said, schema, choose
        self._obstacle, self._is_fitting = "", False
        self.options: dict[str, QPushButton] = {}
        self.plant: QPushButton | None = None
        self.rows: list[RowView] = []
        line: list[Part] = [_badge(said.badge, said.tone)] if said.tone else []
        line.append(title := label(said.title))
        if said.strip:
            line.append(glance := Thumbnails(said.strip.examples[:2], schema, GLANCE))
        super().__init__(said.title, self._opened, *line)
        self.line.setStretchFactor(title, 1)
        if said.strip:
            self.head.toggled.connect(glance.setHidden)

    def allow_choice(self, obstacle: str, *, is_fitting: bool) -> None:
        """`obstacle` is why no other model can be fitted now."""
        self._obstacle, self._is_fitting = obstacle, is_fitting
        for option in self.said.options:
            if (choice := self.options.get(option.title)) and not option.is_taken:
                is_barred = bool(obstacle) and (option.refits or is_fitting)
                choice.setEnabled(not is_barred)
                choice.setToolTip(markup(obstacle if is_barred else REFITS * option.refits))
        for each in self.rows:
            each.allow_choice(obstacle, is_fitting=is_fitting)

    def _opened(self) -> QWidget:
        said = self.said
        self.rows = [RowView(each, self._schema, self._choose) for each in said.rows]
        for each in self.rows:
            each.planting.connect(self.planting)
        if said.can_plant:
            self.plant = button("Would you have found it?", partial(self.planting.emit, said.name), PLANTING)
        parts = [
            *([self._strip(said.strip)] if said.strip else []),
            *([_side_by_side(said.bars)] if said.bars else []),
            *(sheet_view(each, is_titled=each.title != "Examples") for each in said.sheets),
            *([self._choice()] if said.question or said.options else []),
            *([label(with_controls(" ".join(said.evidence)), "muted")] if said.evidence else []),
            *([row(self.plant, STRETCH)] if self.plant else []),
            *self.rows,
        ]
        self.allow_choice(self._obstacle, is_fitting=self._is_fitting)
        return boxed(column(*parts, spacing=6 if self.rows else 12))

    def _strip(self, strip: Strip) -> QWidget:
        schema = self._schema
        if schema.modality.is_audible and schema.rate and strip.examples[0].ndim == len(schema.shape):
            return SoundGallery([("", np.stack(strip.examples))], strip.captions, schema.rate)
        return Thumbnails(
            strip.examples,
            schema,
            CURVES if schema.modality.drawn_as == "curves" else PICTURE,
            strip.captions,
        )

    def _choice(self) -> Part:
        grid = QGridLayout()
        grid.setHorizontalSpacing(12)
        grid.setColumnStretch(1, 1)
        for line, option in enumerate(self.said.options):
            self.options[option.title] = choice = button(
                "✓ " * option.is_taken + option.title, partial(self._press, option)
            )
            choice.setCheckable(True)
            choice.setProperty("role", "option")
            choice.setChecked(option.is_taken)
            choice.setAccessibleName(f"{option.title}: {self.said.name}")
            grid.addWidget(
                primary(choice) if len(self.said.options) == 1 and option.refits else choice, line, 0
            )
            grid.addWidget(label(option.outcome), line, 1)
        return column(label(self.said.question, "heading"), grid, spacing=6)

    def _press(self, option: Option) -> None:
        self.options[option.title].setChecked(option.is_taken)
        if self.said.symmetry and not option.is_taken:
            self._choose(self.said.symmetry, option.heeds)


def every_row(rows: Iterable[RowView]) -> Iterator[RowView]:
    for each in rows:
        yield each
        yield from each.rows


def meter(bar: Bar) -> QProgressBar:
    widget = QProgressBar(textVisible=False, maximum=1000, value=round(1000 * bar.share))
    widget.setProperty("role", "" if bar.stands_out else "muted")
    widget.setAccessibleName(bar.title)
    return widget


def bars_view(bars: Sequence[Bar]) -> QGridLayout:
    grid = QGridLayout()
    grid.setVerticalSpacing(2)
    grid.setHorizontalSpacing(10)
    grid.setColumnStretch(1, 1)
    for at, bar in enumerate(bars):
        name, figure = (
            label(bar.title[:40], wrap=False),
            label(bar.text[:30], "heading" * bar.stands_out, wrap=False),
        )
        for place, part in enumerate((name, meter(bar), figure)):
            grid.addWidget(part, at, place)
    return grid


def _side_by_side(groups: Sequence[tuple[str, Sequence[Bar]]]) -> Part:
    line = row(spacing=40)
    for title, bars in groups:
        line.addLayout(column(label(title, "muted"), bars_view(bars), STRETCH, spacing=3), 1)
    if len(groups) == 1:
        line.addStretch(1)
    return line


def _badge(text: str, tone: str) -> QLabel:
    mark = label(text, "badge", wrap=False)
    mark.setProperty("tone", tone)
    mark.setAlignment(Qt.AlignmentFlag.AlignCenter)
    mark.setFixedSize(BADGE_WIDTH, mark.fontMetrics().height() + 8)
    return mark
