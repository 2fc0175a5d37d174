"""Bytes to text, as editors and spreadsheets save it."""

import codecs
from collections.abc import Iterable
from itertools import chain

# UTF-32's mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_IN_CP1252 = (b"\x81", b"\x8d", b"\x8f", b"\x90", b"\x9d")


def decode(raw: bytes) -> tuple[str, str]:
    """The text, without a byte-order mark, and its encoding. Never fails; line ends are left as they are."""
    encoding = detect_encoding([raw])
    return raw.decode(encoding, errors="replace"), encoding


def detect_encoding(pieces: Iterable[bytes]) -> str:
    """The encoding of a file, given piece by piece."""
    pieces = iter(pieces)
    first = next(pieces, b"")
    for mark, encoding in _MARKS:
        if first.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero byte beside every Latin letter and digit.
    even, odd = first[0:4096:2], first[1:4096:2]
    if odd.count(0) > len(odd) / 2 > 4 * even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 > 4 * odd.count(0):
        return "utf-16-be"

    decoder = codecs.getincrementaldecoder("utf-8")()
    is_utf8 = is_cp1252 = True
    for piece in chain([first], pieces, [b""]):
        is_cp1252 = is_cp1252 and not any(byte in piece for byte in _NOT_IN_CP1252)
        try:
            if is_utf8:
                decoder.decode(piece, final=not piece)
        except UnicodeDecodeError:
            is_utf8 = False
    return "utf-8" if is_utf8 else "cp1252" if is_cp1252 else "latin-1"
