"""A text file of any size and encoding, read a piece at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from asymmetry.engine.data import limits
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.text import detect_encoding

_PIECE = 1 << 20
_LEGACY = ("cp1252", "latin-1")
_OTHER_FORMS = {b"PK\x03\x04": ".xlsx or .zip", b"\xd0\xcf\x11\xe0": ".xls", b"PAR1": ".parquet"}
# Western words have an accent here and there. A run of them is another script, or UTF-8, misread.
_GARBLED = re.compile(r"[^\x00-\x7f]{4}|[ÃÂ][\x80-\xbf]")


class TextFile:
    def __init__(self, path: Path, reading: Reading) -> None:
        self._path, self._reading = path, reading
        self._size = path.stat().st_size
        limits.check_bytes(self._size, f"The text of {reading.name}", most=limits.MOST_BYTES)
        self._doubt_encoding = False
        self.encoding = reading.guesses["encoding"] = self._choose_encoding()

    @contextmanager
    def open(self) -> Iterator[None]:
        """Start from the beginning, for `line` and `lines`."""
        with self._path.open("rb") as self._bytes:
            self._text = io.TextIOWrapper(self._bytes, self.encoding)
            try:
                yield
            except UnicodeError as error:
                raise self._reading.error(
                    f'it is not all in the encoding {self.encoding}. Save it as UTF-8, or set "encoding".'
                ) from error

    def close(self) -> None:
        """An error keeps a half-read file open, and Windows would not let the user save their correction."""
        self._bytes.close()

    def line(self) -> str:
        line = self._text.readline(limits.MOST_LINE_CHARACTERS + 1)
        limits.check_count(len(line), limits.MOST_LINE_CHARACTERS, self._reading.name, "characters in a line")
        return self._checked(line).lstrip("\ufeff")

    def lines(self, characters: int) -> str:
        """Whole lines, of about this many characters together."""
        return self._checked(self._text.read(characters)).lstrip("\ufeff") + self.line()

    def share(self) -> float:
        return self._bytes.tell() / max(1, self._size)

    def _checked(self, text: str) -> str:
        if self._doubt_encoding and (garbled := _GARBLED.search(text)):
            raise self._reading.error(
                f'its encoding is unclear: as {self.encoding}, it has "{garbled[0]}". Save it as UTF-8, or '
                'set "encoding" to the one it has, such as cp1251, shift_jis or gbk.'
            )
        return text

    def _choose_encoding(self) -> str:
        reading, given = self._reading, self._reading.spec.encoding
        with self._path.open("rb") as file:
            start = file.read(4096)
            if other := _OTHER_FORMS.get(start[:4]):
                raise reading.error(f"this is not text, but a {other} file. Give its name that ending.")
            if given and not reading.schema:
                return self._known(given)
            file.seek(0)
            found = detect_encoding(self._pieces(file))
        controls = len(re.findall(rb"[\x01-\x08\x0e-\x19]", start))
        if not found.startswith(("utf-16", "utf-32")) and (
            controls > len(start) / 50 or not start.strip(b"\0")
        ):
            raise reading.error("this is not text. Check that it is the right file, or save it again.")
        if found not in _LEGACY:
            return found
        # No content tells one legacy encoding from another, so the training data's is the best guess.
        if given and not codecs.lookup(self._known(given)).name.startswith("utf"):
            return given
        self._doubt_encoding = True
        reading.note(f'It is not UTF-8, and was read as {found}. If letters look wrong, set "encoding".')
        return found

    def _known(self, encoding: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except (LookupError, ValueError) as error:
            raise self._reading.error(
                f'there is no encoding "{encoding}". Use a name such as utf-8, utf-16 or cp1252.'
            ) from error
        return encoding

    def _pieces(self, file: io.BufferedReader) -> Iterator[bytes]:
        while piece := file.read(_PIECE):
            self._reading.check()
            yield piece
