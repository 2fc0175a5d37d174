"""Pieces of a web page. In each of them, a user's text stays text."""

from collections.abc import Iterable
from html import escape

from asymmetry.engine.report.sheet import Sheet


def paragraph(text: str, look: str = "") -> str:
    return f'<p class="{look}">{escape(text)}</p>\n' if text else ""


def listing(lines: Iterable[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>\n" for line in lines)
    return f"<ul>\n{items}</ul>\n" if items else ""


def table(sheet: Sheet, *, titled: bool = True) -> str:
    return f"{f'<h3>{escape(sheet.title)}</h3>' * titled}\n{sheet.html()}\n" if sheet.rows else ""
