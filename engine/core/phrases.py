"""Small pieces of the sentences in notes and messages."""

from collections.abc import Iterable
from itertools import islice


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def quoted(text: str) -> str:
    return f'"{shortened(text, 60)}"'


def some(items: Iterable[object], most: int = 5) -> str:
    shown = [str(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (" and more" if len(shown) > most else "")


def some_quoted(items: Iterable[str], most: int = 5) -> str:
    return some(map(quoted, items), most)


def dimensions(shape: Iterable[int]) -> str:
    return " × ".join(map(str, shape)) or "a single value"
