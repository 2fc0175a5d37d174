"""The actions, in the toolbar and in the menus."""

from collections.abc import Callable
from functools import partial
from itertools import groupby

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from asymmetry.app import theme
from asymmetry.app.commands import Commands
from asymmetry.app.device_choice import DeviceChoice
from asymmetry.app.state.session import Session
from asymmetry.app.widgets.text import caption, label, markup
from asymmetry.engine.examples.catalogue import PREFIX, example_names, load_experiment
from asymmetry.engine.figures.catalogue import TITLES as FIGURES

Key = QKeySequence.StandardKey


class Toolbar(QToolBar):
    def __init__(
        self, window: QMainWindow, session: Session, commands: Commands, run: Callable[[], None]
    ) -> None:
        super().__init__("Toolbar", movable=False)
        self._session, self._commands = session, commands
        self.setIconSize(QSize(18, 18))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggleViewAction().setVisible(False)

        make = self._action
        self.open = make(
            "Open…", commands.open_file, Key.Open, "open", "Open data, an experiment or a result"
        )
        self.open_folder = make("Open a folder of images…", commands.open_folder, "Ctrl+Shift+O")
        self.open_past_run = make("Open a past run…", commands.open_past_run)
        self.save = make("Save", commands.save, Key.Save, "save", "Save the experiment file")
        self.save_as = make("Save as…", commands.save_as, "Ctrl+Shift+S")
        self.export = make("Export…", commands.export, "Ctrl+E", "export", "Write the result to an HDF5 file")
        self.quit = make("Quit", window.close, "Ctrl+Q")
        self.undo = make("Undo", session.undo, Key.Undo, "undo", "Undo the last edit")
        self.redo = make("Redo", session.redo, Key.Redo, "redo", "Redo the edit")
        self.run = make("Run", run, "Ctrl+R", "run", "Search, and train the model")
        self.stop = make("Stop", session.stop, "Ctrl+.", "stop", "Stop, and keep what is finished")
        self.examples = QMenu("E&xamples", self, toolTipsVisible=True)
        self.device = DeviceChoice(session)
        self._fill_toolbar()
        self._fill_menus(window)

    def refresh(self) -> None:
        session = self._session
        self.undo.setEnabled(session.document.can_undo)
        self.redo.setEnabled(session.document.can_redo)
        self.run.setEnabled(not session.running and not session.opening)
        self.stop.setEnabled(session.running and not session.stopping)
        self.export.setEnabled(bool(session.record and session.record.result and session.record.started))
        self.device.refresh()

    def _action(
        self, text: str, do: Callable[[], object], keys: Key | str = "", icon: str = "", tip: str = ""
    ) -> QAction:
        action = QAction(text, self, iconVisibleInMenu=False)
        action.triggered.connect(lambda: do())
        action.setShortcuts(QKeySequence.keyBindings(keys) if isinstance(keys, Key) else [QKeySequence(keys)])
        if icon:
            action.setIcon(theme.icon(icon))
            action.setIconText(text.rstrip("…"))
            action.setToolTip(f"{tip} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
        return action

    def _fill_toolbar(self) -> None:
        self.examples_button = QToolButton()
        self.examples_button.setText("Examples")
        self.examples_button.setIcon(theme.icon("examples"))
        self.examples_button.setToolButtonStyle(self.toolButtonStyle())
        self.examples_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.examples_button.setMenu(self.examples)
        self.addAction(self.open)
        self.addWidget(self.examples_button)
        self.addActions([self.save, self.export])
        self.addSeparator()
        self.addActions([self.undo, self.redo])
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for widget in (gap, label("Device ", "muted", wrap=False), self.device):
            self.addWidget(widget)
        self.addSeparator()
        for action, name in ((self.run, "run"), (self.stop, "stop")):
            self.addAction(action)
            self.widgetForAction(action).setObjectName(name)

    def _fill_menus(self, window: QMainWindow) -> None:
        bar = window.menuBar()
        file = bar.addMenu("&File")
        for group in (
            [self.open, self.open_folder, self.open_past_run],
            [self.save, self.save_as, self.export],
            [self.quit],
        ):
            file.addActions(group)
            file.addSeparator()
        bar.addMenu("&Edit").addActions([self.undo, self.redo])
        bar.addMenu(self.examples)
        bar.addMenu("&Run").addActions([self.run, self.stop])
        self._list_examples()

    def _list_examples(self) -> None:
        examples = {name: load_experiment(PREFIX + name) for name in example_names()}
        # A name such as "Rod: plain augmentation" belongs to a family. Those with none come first.
        in_order = sorted(examples, key=lambda name: (":" in examples[name].name, examples[name].name))
        for _, family in groupby(in_order, lambda name: examples[name].name.rpartition(":")[0]):
            self.examples.addSeparator()
            for name in family:
                action = self.examples.addAction(
                    caption(examples[name].name), partial(self._commands.open, PREFIX + name)
                )
                action.setToolTip(markup(examples[name].description))
        self.examples.addSeparator()
        self.figures = self.examples.addMenu("Figures of invariant risk minimisation")
        for name, title in FIGURES.items():
            self.figures.addAction(title, partial(self._commands.open_figure, name))
