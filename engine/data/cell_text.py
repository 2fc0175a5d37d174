"""A value of a table's example, as its owner would write it."""

import math

from asymmetry.engine.data.schema import Schema


def cell_text(schema: Schema, place: int, value: float) -> str:
    if math.isnan(value):
        return "–"
    is_category = schema.columns[place].type == "category" and 0 <= value < len(schema.vocabulary)
    return schema.vocabulary[int(value)] if is_category and value.is_integer() else f"{value:.6g}"
