"""The edits that the four steps make to the open experiment."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from asymmetry.app.state.document import Document, with_changes
from asymmetry.engine.frontend.experiments import Experiment, Kind, validated


class Editor(ABC):
    def __init__(self, document: Document) -> None:
        self.document = document
        self.selected: tuple[int, ...] = ()
        """The positions of the symmetries that are picked for editing and for the preview."""
        self.unfinished: dict[tuple[str, object], str] = {}
        """By step and form: what is wrong with an entry that could not be taken into the experiment."""

    @property
    def experiment(self) -> Experiment:
        return self.document.experiment

    @property
    def previewed(self) -> Sequence[str]:
        """The selected symmetries, or all where none is selected."""
        names = self.experiment.names
        return [names[position] for position in self.selected] or names

    @abstractmethod
    def changed(self) -> None: ...

    def edit(self, changes: Mapping[str, Any], section: str = "", typing_in: str = "") -> None:
        """Changes keys of the experiment, or of its table `section`. A mistake raises InputError."""
        if section:
            settings = getattr(self.experiment, section)
            changes = {section: validated(type(settings), with_changes(settings, changes))}
        self.document.edit(changes, typing_in)
        self.changed()

    def add_symmetries(self, new: Sequence[Kind]) -> None:
        before = self.experiment.symmetry
        self.document.edit({"symmetry": (*before, *new)})
        self.select(range(len(before), len(before) + len(new)))

    def replace_symmetry(self, position: int, symmetry: Kind, typing_in: str = "") -> None:
        symmetries = list(self.experiment.symmetry)
        symmetries[position] = symmetry
        self.edit({"symmetry": symmetries}, typing_in=typing_in)

    def remove_selected(self) -> None:
        kept = [each for place, each in enumerate(self.experiment.symmetry) if place not in self.selected]
        self.selected = ()
        self.edit({"symmetry": kept})

    def select(self, positions: Iterable[int]) -> None:
        self.selected = tuple(sorted(positions))
        self.changed()

    def undo(self) -> None:
        self.document.undo()
        self.changed()

    def redo(self) -> None:
        self.document.redo()
        self.changed()
