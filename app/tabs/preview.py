"""The user's own examples under the selected symmetries."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from asymmetry.app import theme
from asymmetry.app.plots.gallery import gallery_of
from asymmetry.app.plots.histogram import Histogram
from asymmetry.app.state.headline import in_brief
from asymmetry.app.state.jobs import Failure
from asymmetry.app.state.session import Session
from asymmetry.app.tabs.rows import cells_of, changed_columns, column_names
from asymmetry.app.tabs.tab import MARGIN, Tab
from asymmetry.app.widgets.layout import STRETCH, Holder, boxed, button, column, row, scrolling
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.table import Cell, Table
from asymmetry.app.widgets.text import label
from asymmetry.engine.frontend.experiments import Preview

HINT = "Select one symmetry on the left to see it alone, or several to see their join as well."


class PreviewTab(Tab):
    title = "Preview"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._seed = 0
        self.shown: Preview | None = None
        self.heading, self.problem, self.content = label(scale=1.3), Notice("warning"), Holder()
        self.shuffle = button("Other examples", self._shuffle)
        top = row(column(self.heading, label(HINT, "muted"), spacing=3), self.shuffle)
        top.setStretch(0, 1)
        page = column(top, self.problem, self.content, STRETCH, margin=MARGIN, spacing=12)
        column(scrolling(boxed(page, "paper")), on=self)

    def refresh(self) -> None:
        session = self.session
        session.want_preview(self._seed)
        self.heading.setText(self._heading())
        self.problem.say(self._problem())
        # The last picture stays while the next is made, so that typing does not make it flicker.
        same_data = self.shown is not None and self.shown.schema == session.schema
        waiting = same_data and (session.preview.busy or session.checks.busy)
        if session.preview.value is not self.shown and not waiting:
            self.shown = session.preview.value
            self.content.hold(_page_of(self.shown) if self.shown else None)
        self.shuffle.setEnabled(self.shown is not None)

    def _heading(self) -> str:
        session = self.session
        if session.loading.dataset is None:
            return "The preview comes once the data is read."
        if not session.experiment.symmetry:
            return "Add a symmetry to see what it does to your examples."
        if session.checks.busy and self.shown is None:
            return "Preparing the preview…"
        return f"Your examples under {in_brief(session.previewed)}"

    def _problem(self) -> str:
        session, checked = self.session, self.session.checks.value
        if error := session.preview.error or session.checks.error:
            return Failure.of(error).message
        problems = checked.mistakes | checked.awaiting_consent if checked else {}
        return "\n".join(f"{name}: {problems[name]}" for name in session.previewed if name in problems)

    def _shuffle(self) -> None:
        self._seed += 1
        self.refresh()


def _page_of(preview: Preview) -> QWidget:
    schema, page = preview.schema, column(spacing=14)
    for name, values in preview.measured:
        page.addWidget(Histogram(name, values, preview.measured_labels, schema.classes))
    if preview.moved and schema.modality.drawn_as == "rows":
        page.addWidget(_changed_rows(preview))
    elif preview.moved:
        captions = [preview.examples.label_text(schema, at) for at in range(len(preview.examples))]
        page.addWidget(gallery_of(schema, [("As recorded", preview.examples.x), *preview.moved], captions))
    if preview.measured and preview.moved:
        note = "A property names no transformation, so the join swaps in stretches of other examples for it."
        page.addWidget(label(note, "muted"))
    return boxed(page)


def _changed_rows(preview: Preview) -> Table:
    schema, originals = preview.schema, preview.examples.x
    shown = changed_columns(originals, [x for _, x in preview.moved])
    rows = []
    for position, original in enumerate(originals):
        first = [
            Cell(f"{schema.label or 'label'}: {preview.examples.label_text(schema, position)}", bold=True),
            *cells_of(schema, original, shown),
        ]
        rows.append([replace(cell, tint=theme.PANEL) for cell in first])
        rows += [
            [Cell(f"   {title}"), *cells_of(schema, moved[position], shown, original)]
            for title, moved in preview.moved
        ]
    table = Table("Examples, and what each symmetry makes of them")
    table.show_rows(["Example", *column_names(schema, shown)], rows)
    table.fit_height(18)
    return table
