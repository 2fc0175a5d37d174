"""The tables of an answer."""

import numpy as np

from asymmetry.engine.data.cell_text import cell_text
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.report.sheet import Sheet
from asymmetry.engine.results.answer import Outlook, Picture, SymmetryAnswer, class_grid
from asymmetry.engine.results.phrases import percent
from asymmetry.engine.results.result import Result

MOST_COLUMNS = 6
CONDITIONS = ("If it stays as it is", "If it changes")


def outlook_cells(outlook: Outlook) -> list[str]:
    return ["–" if each is None else percent(each) for each in (outlook.as_it_is, outlook.if_it_changes)]


def choice_sheet(each: SymmetryAnswer) -> Sheet:
    """Empty where there is nothing to choose, or nothing was measured."""
    models = (("Heeds it", each.heeding, each.is_heeded), ("Ignores it", each.ignoring, not each.is_heeded))
    rows = [
        [title + " (this model)" * (is_ours and not each.is_hedged), *outlook_cells(outlook)]
        for title, outlook, is_ours in models
    ]
    is_shown = each.has_choice and {each.heeding, each.ignoring} != {Outlook()}
    return Sheet(f"The choice about {each.name}", ["A model that", *CONDITIONS], rows * is_shown)


def grid_sheet(result: Result) -> Sheet:
    rows = [[label, *(text for text, _ in cells)] for label, cells in class_grid(result)]
    return Sheet("Class by class", ["Label" if result.numeric else "Class", *result.experiment.names], rows)


def rows_sheet(picture: Picture, schema: Schema) -> Sheet:
    """A table's two examples, in the first few columns in which they differ."""
    first, second = np.nan_to_num(picture.examples)
    shown = np.flatnonzero(first != second)[:MOST_COLUMNS].tolist()
    rows = [
        [caption, *(cell_text(schema, place, float(example[place])) for place in shown)]
        for caption, example in zip(picture.captions, picture.examples, strict=True)
    ]
    return Sheet("Examples", ["", *(schema.columns[place].name for place in shown)], rows * bool(shown))
