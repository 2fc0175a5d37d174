"""Bytes to text, as editors and spreadsheets save it."""

import chardet

# A table has too few words to tell one code page from another, so any but the commonest must be named.
CANDIDATES = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def encoding_of(raw: bytes) -> str | None:
    """None for what is not text."""
    return chardet.detect(raw, max_bytes=max(1, len(raw)), include_encodings=CANDIDATES, compat_names=False)[
        "encoding"
    ]


def decode(raw: bytes) -> str:
    """Without a byte-order mark. It never fails, and line ends are left as they are."""
    return raw.decode(encoding_of(raw) or "utf-8", errors="replace")
