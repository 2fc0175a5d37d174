"""A zip. Images and sounds are read in place, and a table is unpacked for as long as it is read."""

import contextlib
import re
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from asymmetry.engine.data import limits
from asymmetry.engine.data.images.tree import is_junk
from asymmetry.engine.data.readers.contents import Contents, read_contents
from asymmetry.engine.data.reading import Batch, Reading

_ENCRYPTED = 0x1
_NAME_IS_UTF8 = 0x800
_PIECE = 1 << 22


def read(path: Path, reading: Reading) -> Batch:
    with reading.parsing("a zip"):
        archive = reading.cancel.wait_for(lambda: zipfile.ZipFile(path))
    with archive:
        limits.check_count(len(archive.infolist()), limits.MOST_IMAGES, reading.name, "files")
        members: dict[str, zipfile.ZipInfo] = {}
        folders = []
        for member in archive.infolist():
            reading.check()
            name = _name(member)
            if any(map(is_junk, name.split("/"))):
                continue
            if name.endswith("/"):
                folders.append(name[:-1])
            elif member.flag_bits & _ENCRYPTED:
                raise reading.error("it needs a password. Unpack it, and name the folder.")
            elif name:
                if name in members:
                    reading.note(f"It holds {name} twice; the later one is used.")
                members[name] = member

        def fetch(name: str) -> bytes:
            member = members[name]
            limits.check_bytes(member.file_size, "it", "Scale it down", limits.MOST_IMAGE_BYTES)
            with archive.open(member) as file:
                return file.read(member.file_size + 1)

        @contextlib.contextmanager
        def on_disk(name: str) -> Iterator[Path]:
            limits.check_bytes(members[name].file_size, f"{name} in {path.name}", most=limits.MOST_BYTES)
            with tempfile.TemporaryDirectory() as folder:
                unpacked = Path(folder, re.sub(r"[^\w. -]", "_", name.rpartition("/")[2]))
                with unpacked.open("wb") as file:
                    for piece in _pieces(archive, members[name], reading):
                        file.write(piece)
                yield unpacked

        return read_contents(Contents("Zip", list(members), folders, fetch, on_disk), reading)


def _pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo, reading: Reading) -> Iterator[bytes]:
    with reading.parsing("a zip"), archive.open(member) as file:
        while piece := file.read(_PIECE):
            reading.advance(0)
            yield piece


def _name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not name.isascii() and not member.flag_bits & _NAME_IS_UTF8:
        with contextlib.suppress(UnicodeError):  # macOS writes UTF-8 without saying so.
            name = name.encode("cp437").decode()
    return name.replace("\\", "/").removeprefix("./").lstrip("/")
