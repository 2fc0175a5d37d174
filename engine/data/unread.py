"""Formats that are recognised but not read, and what to do about each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from asymmetry.engine.core.phrases import count, some
from asymmetry.engine.data.reading import Reading

LARGE_SHARE = 0.1
"""Of the examples. To lose more is an error."""


@dataclass(frozen=True)
class Unread:
    name: str
    suffixes: tuple[str, ...]
    advice: str
    kind: str = ""
    """The modality, where each such file is an example."""


_UNREAD = (
    Unread("DICOM", (".dcm", ".dicom"), "Convert it to 16-bit PNG or TIFF", "images"),
    Unread(
        "a volume",
        (".nii", ".nii.gz", ".nrrd", ".czi", ".nd2"),
        "Save its slices as a TIFF's pages",
        "images",
    ),
    Unread(
        "camera raw",
        (".cr2", ".cr3", ".nef", ".arw", ".dng", ".orf", ".rw2", ".raf"),
        "Develop it to JPEG or TIFF",
        "images",
    ),
    Unread("JPEG XL", (".jxl",), "Convert it to PNG", "images"),
    Unread("a drawing", (".svg", ".eps"), "Render it as PNG", "images"),
    Unread("AAC, AMR or WMA sound", (".m4a", ".aac", ".amr", ".wma"), "Convert it to WAV or FLAC", "sound"),
    Unread(
        "a pickle",
        (".pkl", ".pickle", ".pt", ".joblib"),
        "Loading it could run code, so save it as .npz or Parquet",
    ),
    Unread(
        "another program's table",
        (
            ".feather",
            ".arrow",
            ".sav",
            ".dta",
            ".sas7bdat",
            ".rds",
            ".rdata",
            ".sqlite",
            ".db",
            ".edf",
            ".tdms",
        ),
        "Export it as CSV or Parquet",
    ),
    Unread("an archive", (".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar"), "Unpack it"),
)


def unread_named(name: str) -> Unread | None:
    return next((form for form in _UNREAD if name.lower().endswith(form.suffixes)), None)


def advice_on(name: str) -> str:
    """Empty for a format that is not recognised."""
    return (
        f"{name} is {form.name}, which cannot be read. {form.advice}." if (form := unread_named(name)) else ""
    )


def check_unread(examples: Sequence[str], others: Sequence[str], kind: str, reading: Reading) -> None:
    """Those of the `others` that would be examples. A raw file beside its JPEG is no loss."""
    lost = [name for name in others if (form := unread_named(name)) and form.kind == kind]
    stems = {name.rpartition(".")[0] for name in examples} if lost else set()
    if not (lost := [name for name in lost if name.rpartition(".")[0] not in stems]):
        return
    folders = {PurePosixPath(name).parent for name in examples}
    emptied = [name for name in lost if PurePosixPath(name).parent not in folders]
    is_much = emptied or len(lost) > LARGE_SHARE * (len(lost) + len(examples))
    said = f"{count(len(lost), 'file')} would be lost ({some(lost, 3)}). {advice_on((emptied or lost)[0])}"
    if is_much and reading.purpose != "predict" and not reading.spec.skip_damaged:
        reading.outline.files = tuple(lost[:3])
        raise reading.error(f"{said} To do without them, set skip_damaged = true.")
    reading.note(advice_on(lost[0]))
