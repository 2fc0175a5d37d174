"""A table of text, as CSV, LaTeX, HTML or for a terminal. In each of them, a user's text stays text."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

NUMBER = re.compile(r"[+-]?(\d[\d,]*\.?\d*|\.\d+)([eE][+-]?\d+)?%?")
GROUPED = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")
LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "Δ": r"$\Delta$",
    "×": r"$\times$",
    "°": r"\textdegree{}",
    "–": "--",
}


def as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a label such as =1+1."""
    runs = cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) and cell not in ("+", "-")
    return f"'{cell}" if runs and not NUMBER.fullmatch(cell) else cell


@dataclass(frozen=True)
class Sheet:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]

    def csv(self, separator: str = ",") -> str:
        text = io.StringIO()
        rows = ([as_text(cell) for cell in row] for row in (self.headers, *self._plain_numbers()))
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
        return text.getvalue()

    def latex(self) -> str:
        """It needs the package booktabs."""
        head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in (self.headers, *self.rows))
        columns = "".join("r" if right else "l" for right in self.of_numbers())
        lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
        return "\n".join([*lines, r"\end{tabular}", ""])

    def html(self) -> str:
        looks = [' class="number"' * right for right in self.of_numbers()]

        def line(tag: str, row: Sequence[str]) -> str:
            cells = (f"<{tag}{look}>{escape(cell)}</{tag}>" for look, cell in zip(looks, row, strict=True))
            return f"<tr>{''.join(cells)}</tr>"

        return "\n".join(
            ["<table>", line("th", self.headers), *(line("td", row) for row in self.rows), "</table>"]
        )

    def aligned(self) -> str:
        rows = [self.headers, *self.rows]
        widths = [max(8, *map(len, column)) for column in zip(*rows, strict=True)]
        pads = [str.rjust if right else str.ljust for right in self.of_numbers()]
        lines = (
            "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
            for row in rows
        )
        return "".join(f"{line.rstrip()}\n" for line in lines)

    def of_numbers(self) -> list[bool]:
        """For each column, whether all its cells begin with a number, or are blank."""
        return [
            at > 0
            and all(
                NUMBER.fullmatch(row[at].partition(" ")[0].rstrip("°×")) or row[at] in ("", "–")
                for row in self.rows
            )
            for at in range(len(self.headers))
        ]

    def _plain_numbers(self) -> list[list[str]]:
        numbers = self.of_numbers()
        return [
            [
                cell.replace(",", "") if number and GROUPED.fullmatch(cell) else cell
                for number, cell in zip(numbers, row, strict=True)
            ]
            for row in self.rows
        ]


def _latex(cell: str) -> str:
    printable = "".join(each if each.isprintable() else " " for each in cell)
    return "".join(LATEX.get(each, each) for each in printable)
