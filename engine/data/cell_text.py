"""A value of a table's example, as its owner would write it."""

import math

from asymmetry.engine.data.schema import Schema


def cell_text(schema: Schema, place: int, value: float, digits: int = 6) -> str:
    if math.isnan(value):
        return "–"
    is_category = schema.columns[place].type == "category" and 0 <= value < len(schema.vocabulary)
    if is_category and value.is_integer():
        return schema.vocabulary[int(value)]
    offset = schema.columns[place].offset
    return f"{offset + float(f'{value:.{digits}g}'):.15g}" if offset else f"{value:.{digits}g}"
