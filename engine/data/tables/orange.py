"""Orange's headers, which give each column a type and a role: in two further rows, or as in "cD#ripe"."""

import re
from collections.abc import Sequence

from asymmetry.engine.data.outline import ColumnType
from asymmetry.engine.data.tables.table import Header

_TYPES: dict[str, ColumnType] = {
    "c": "number",
    "continuous": "number",
    "d": "category",
    "discrete": "category",
}
_OTHER_TYPES = ("s", "string", "text", "t", "time")
_LABEL, _UNUSED = {"class", "c"}, {"meta", "m", "ignore", "i", "weight", "w"}
_PREFIXED = re.compile(r"([cmi]?)([CDST]?)#(.+)")
ROWS = 3


def from_rows(head: Sequence[Sequence[str]]) -> Header | None:
    """Where the first three rows are names, types and roles. A list of values stands for "discrete"."""
    if len(head) < ROWS:
        return None
    types = [cell.strip().lower() for cell in head[1]]
    flags = [{flag for flag in cell.lower().split() if "=" not in flag} for cell in head[2]]
    named = [each for each in types if each and each in (*_TYPES, *_OTHER_TYPES)]
    if not all(each in named or not each or " " in each for each in types):
        return None
    if not all(each <= _LABEL | _UNUSED for each in flags):
        return None
    # Single letters may be the categories of a first example, but then the next row is full too.
    if not named or (max(map(len, named)) == 1 and len(flags) == len(types) and all(flags)):
        return None
    return _header(head[0], ["d" if " " in each else each for each in types], flags)


def from_prefixes(cells: Sequence[str]) -> Header | None:
    found = [_PREFIXED.fullmatch(cell.strip()) for cell in cells]
    parts = [each.groups() if each and (each[1] or each[2]) else None for each in found]
    # Without a role among them, a few such names are more likely the notes C#4 and D#4.
    if not any(each and each[0] for each in parts) and not (parts and all(parts)):
        return None
    roles, types, names = zip(
        *(each or ("", "", cell) for each, cell in zip(parts, cells, strict=True)), strict=True
    )
    return _header(names, [each.lower() for each in types], [{role} for role in roles])


def _header(names: Sequence[str], types: Sequence[str], flags: Sequence[set[str]]) -> Header:
    header = Header(list(names), labels=[at for at, each in enumerate(flags) if each & _LABEL])
    header.types.update({at: _TYPES[each] for at, each in enumerate(types) if each in _TYPES})
    header.types.update({at: "ignore" for at, each in enumerate(flags) if each & _UNUSED})
    return header
