"""Step 2: the things that may change later."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QMenu, QWidget

from asymmetry.app import theme
from asymmetry.app.panels.symmetry_editor import SymmetryEditor
from asymmetry.app.state.advice import title_of
from asymmetry.app.state.session import Session
from asymmetry.app.widgets.layout import STRETCH, Holder, button, column, row
from asymmetry.app.widgets.notice import Notice
from asymmetry.app.widgets.text import caption, label, markup, prose, show_text
from asymmetry.engine.frontend.experiments import Kind, kinds_for, suggest
from asymmetry.engine.frontend.system import InputError

MOST_ROWS = 6
CANDIDATES = "With no symmetry named, each column is a candidate for a shortcut."
INTRODUCTION = (
    "A symmetry is something that may change after your data was recorded: an angle, a gain, an order."
)


class SymmetriesStep(QWidget):
    def __init__(self, session: Session, load_code: Callable[[], object]) -> None:
        super().__init__()
        self._session, self._load_code = session, load_code
        self._listed: object = None
        self._document = session.document
        self.editor: SymmetryEditor | None = None
        self.list = QListWidget()
        self.list.setAccessibleName("Symmetries")
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setIconSize(QSize(14, 14))
        self.list.itemSelectionChanged.connect(self._selected)
        delete = QShortcut(
            QKeySequence.StandardKey.Delete, self.list, context=Qt.ShortcutContext.WidgetShortcut
        )
        delete.activated.connect(session.remove_selected)

        self.add, self.kinds = button("Add ▾"), QMenu(self)
        self.kinds.setToolTipsVisible(True)
        self.kinds.aboutToShow.connect(self._offer_kinds)
        self.add.setMenu(self.kinds)
        self.suggest = button("Suggest", self._suggest, "Add the usual candidates for this data.")
        self.remove = button("Remove", session.remove_selected)
        self.remark, self._hint, self._holder = Notice("info"), label(role="muted"), Holder()
        buttons = row(self.add, self.suggest, STRETCH, self.remove)
        self.candidates = Notice("info", "List them", session.list_candidates)
        column(buttons, self.candidates, self.list, self.remark, self._hint, self._holder, on=self)

    def refresh(self) -> None:
        session = self._session
        self._refresh_list()
        self._refresh_editor()
        self.add.setEnabled(session.schema is not None)
        self.suggest.setEnabled(session.schema is not None and not session.usual.busy)
        self.remove.setEnabled(bool(session.selected))
        self.candidates.say(CANDIDATES if session.searches_columns else "")
        hint = "Select one to edit it." if session.experiment.symmetry else INTRODUCTION
        show_text(self._hint, "" if self.editor else hint)

    def _refresh_list(self) -> None:
        session, checked = self._session, self._session.checks.value
        flagged = {*checked.mistakes, *checked.awaiting_consent} if checked else set()
        entries = [(each.name, each.kind, each.name in flagged) for each in session.experiment.symmetry]
        with QSignalBlocker(self.list):
            if entries != self._listed:
                self._listed = entries
                self.remark.say("")
                while self.list.count() > len(entries):
                    self.list.takeItem(len(entries))
                self.list.addItems([""] * (len(entries) - self.list.count()))
                for position, (name, kind, has_problem) in enumerate(entries):
                    item, kind_in_words = self.list.item(position), kind.replace("_", " ")
                    item.setText(name if name.startswith(kind_in_words) else f"{name}  ·  {kind_in_words}")
                    item.setIcon(theme.icon("problem") if has_problem else QIcon())
                self.list.setFixedHeight(
                    min(len(entries), MOST_ROWS) * max(0, self.list.sizeHintForRow(0)) + 4
                )
                self.list.setVisible(bool(entries))
            for position in range(len(entries)):
                self.list.item(position).setSelected(position in session.selected)

    def _refresh_editor(self) -> None:
        session, editor = self._session, self.editor
        if session.document is not self._document:
            self._document = session.document
            self._edit(None)
        elif editor and (editor.editing or (editor.is_draft and not session.selected)):
            editor.refresh()
            return
        if len(session.selected) != 1:
            self._edit(None)
            return
        position, editor = session.selected[0], self.editor
        kind = type(session.experiment.symmetry[position])
        if editor is None or (editor.kind, editor.position, editor.schema) != (
            kind,
            position,
            session.schema,
        ):
            editor = SymmetryEditor(session, kind, position, self._load_code)
            self._edit(editor)
        editor.refresh()

    def _edit(self, editor: SymmetryEditor | None) -> None:
        if self.editor:
            self.editor.forget_entry()
        self.editor = editor
        self._holder.hold(editor)

    def _selected(self) -> None:
        self._session.select(index.row() for index in self.list.selectedIndexes())

    def _offer_kinds(self) -> None:
        self.kinds.clear()
        schema = self._session.schema
        for name, kind in (kinds_for(schema) if schema else {}).items():
            action = self.kinds.addAction(caption(title_of(name)), partial(self._add, kind))
            action.setToolTip(markup(prose(kind.__doc__)))

    def _add(self, kind: type[Kind]) -> None:
        self._session.select(())
        editor = SymmetryEditor(self._session, kind, None, self._load_code)
        self._edit(editor)
        editor.commit()

    def _suggest(self) -> None:
        session = self._session
        candidates = suggest(session.schema, session.experiment.symmetry) if session.schema else []
        if session.usual.value is not None:
            candidates = [each for each in candidates if each in session.usual.value]
        if not candidates:
            self.remark.say(
                "There is nothing more to suggest for this data. Add offers every kind that fits."
            )
            return
        try:
            session.add_symmetries(candidates)
        except InputError as error:
            self.remark.say(str(error))
