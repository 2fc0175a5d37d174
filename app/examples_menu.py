"""The Examples menu."""

from functools import partial
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from asymmetry.app.commands import Commands
from asymmetry.app.widgets.text import caption, markup
from asymmetry.engine.frontend.experiments import EXAMPLE_PREFIX, example_names, load_experiment
from asymmetry.engine.frontend.report import FIGURE_TITLES


class ExamplesMenu(QMenu):
    def __init__(self, parent: QWidget, commands: Commands) -> None:
        super().__init__("E&xamples", parent, toolTipsVisible=True)
        self._commands = commands
        self.figures = self.addMenu("Figures of invariant risk minimisation")
        for name, title in FIGURE_TITLES.items():
            self.figures.addAction(title, partial(commands.open_figure, name))
        self.aboutToShow.connect(self._list_examples, Qt.ConnectionType.SingleShotConnection)

    def _list_examples(self) -> None:
        examples = {name: load_experiment(EXAMPLE_PREFIX + name) for name in example_names()}
        # A name such as "Rod: plain augmentation" belongs to a family. Those with none come first.
        in_order = sorted(examples, key=lambda name: (":" in examples[name].name, examples[name].name))
        for _, family in groupby(in_order, lambda name: examples[name].name.rpartition(":")[0]):
            self.addSeparator()
            for name in family:
                action = self.addAction(
                    caption(examples[name].name), partial(self._commands.open, EXAMPLE_PREFIX + name)
                )
                action.setToolTip(markup(examples[name].description))
        self.addSeparator()
        self.addMenu(self.figures)
