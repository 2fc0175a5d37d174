"""What a folder or a zip holds: images, sounds, a table for each recording, or just one file of data."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.phrases import count, some
from asymmetry.engine.data.batches import read_batch
from asymmetry.engine.data.file_labels import FileLabels
from asymmetry.engine.data.formats import JSON, TABLES, format_named
from asymmetry.engine.data.images.tree import read_tree
from asymmetry.engine.data.listings import Listing
from asymmetry.engine.data.modalities.images import IMAGES
from asymmetry.engine.data.modalities.sound import SOUND
from asymmetry.engine.data.parts import is_whole_part
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.recordings.files import OnDisk, read_recordings, with_table
from asymmetry.engine.data.recordings.sensors import takes_of
from asymmetry.engine.data.sound.clips import read_clips
from asymmetry.engine.data.tables.cells import WordCollector
from asymmetry.engine.data.tables.profile import Profile
from asymmetry.engine.data.tables.table import Table
from asymmetry.engine.data.unread import advice_on, check_unread

_PROSE = re.compile(r"(read.?me|licen[cs]e|copying|citation|changelog|sources?)(\W.*)?", re.IGNORECASE)
_LISTING = re.compile(
    r"(.*[\W_])?(labels|annotations|meta|metadata|index|manifest|files)(\.\w+)?", re.IGNORECASE
)
_SURE_LISTING = re.compile("labels|annotations|meta", re.IGNORECASE)
_MOST_LISTINGS = 5


@dataclass(frozen=True)
class Contents:
    form: str
    """As in "Zip of images"."""
    files: Sequence[str]
    """Paths from the top, with "/" between their parts and no junk."""
    folders: Sequence[str]
    fetch: Callable[[str], bytes]
    on_disk: OnDisk


def read_contents(contents: Contents, reading: Reading) -> Batch:
    """It holds what training had, or else what most of its files are."""
    sorts: dict[str, list[str]] = {"images": [], "sound": [], "data": [], "other": []}
    for name in contents.files:
        reading.check()
        sorts[_sort_of(name)].append(name)
    wanted = reading.schema.kind if reading.schema else reading.spec.kind
    tables = [name for name in sorts["data"] if format_named(name) in TABLES]
    # Beside other data, JSON holds settings or labels.
    sorts["data"] = [name for name in sorts["data"] if format_named(name) is not JSON] or sorts["data"]
    sort = _main_sort(sorts, wanted)
    if not (names := sorts[sort]) and wanted != "images":
        held = f", but it holds {some(contents.files, 3)}" * bool(contents.files)
        advice = next(filter(None, map(advice_on, contents.files)), "")
        raise reading.error(f"there are no images, sounds or tables in it{held}. {advice}".strip())
    check_unread(names, sorts["other"], sort, reading)
    if sort == "images":
        reading.outline.format = f"{contents.form} of images"
        return read_tree(contents.files, contents.folders, contents.fetch, reading)
    if sort == "sound":
        reading.outline.format = f"{contents.form} of sounds"
        listings = tables if len(tables) <= _MOST_LISTINGS else []
        files = FileLabels(names, _listings(names, listings, contents, reading), reading)
        return read_clips(files, contents.fetch, reading)
    is_one_set = len(names) == 1 and not (reading.schema and reading.schema.moments)
    if len(names) == 1 and contents.form == "Zip":
        reading.name += f"/{names[0]}"
        with contents.on_disk(names[0]) as path:
            return read_batch(path, reading)
    listings = [name for name in tables if _LISTING.fullmatch(name.rpartition("/")[2])]
    if len(listings) > _MOST_LISTINGS:  # Then "index" is more likely a finger.
        listings = [name for name in listings if _SURE_LISTING.search(name.rpartition("/")[2])]
    if is_one_set or not (recordings := _recordings(sorted(set(tables) & set(names) - set(listings)))):
        raise reading.error(
            f"it has no file for each example. To read {some(names, 3)}, name that file itself, unpacked."
        )
    reading.outline.format = f"{contents.form} of recordings"
    if takes := takes_of(recordings, reading):
        recordings = [name for own in takes.values() for name in own.values()]
    # Many such tables each describe one recording, and list none.
    alike = Counter(name.rpartition("/")[2] for name in listings)
    listings = [name for name in listings if alike[name.rpartition("/")[2]] <= _MOST_LISTINGS][
        :_MOST_LISTINGS
    ]
    files = FileLabels(list(takes) or recordings, _listings(recordings, listings, contents, reading), reading)
    return read_recordings(files, takes, contents.on_disk, reading)


def _main_sort(sorts: Mapping[str, list[str]], wanted: str | None) -> str:
    """A file that is named after an image or a sound, as a list of its boxes is, does not count."""
    if wanted and sorts.get(sort := "data" if wanted == "series" else wanted):
        return sort
    stems = (
        {PurePosixPath(name).stem for name in (*sorts["images"], *sorts["sound"])} if sorts["data"] else ()
    )
    sizes = {sort: len(sorts[sort]) for sort in ("images", "sound")}
    sizes["data"] = sum(PurePosixPath(name).stem not in stems for name in sorts["data"])
    return max(sizes, key=sizes.__getitem__)


def _sort_of(name: str) -> str:
    form = format_named(name)
    for modality in (IMAGES, SOUND):
        if form in modality.formats:
            return modality.name
    is_data = form and not name.lower().endswith(".zip")
    return "data" if is_data and not _PROSE.fullmatch(name.rpartition("/")[2]) else "other"


def _recordings(tables: Sequence[str]) -> list[str]:
    """Those with the commonest ending, unless they are whole training and test sets."""
    endings = Counter(PurePosixPath(name).suffix.lower() for name in tables)
    alike = [name for name in tables if name.lower().endswith(endings.most_common(1)[0][0])]
    return [] if 2 * sum(is_whole_part(PurePosixPath(name).stem) for name in alike) > len(alike) else alike


def _listings(
    names: Sequence[str], tables: Sequence[str], contents: Contents, reading: Reading
) -> dict[str, Listing]:
    """The cells of these tables. Every other file but those in `names` is left out."""
    if others := sorted(set(contents.files) - {*names, *tables}):
        reading.note(f"Left out {count(len(others), 'file')} of another kind: {some(others)}.")
    listings: dict[str, Listing] = {}
    for name in tables if reading.purpose != "predict" else ():

        def keep(table: Table, profiles: list[Profile], rows: int, own: Reading, name: str = name) -> None:
            listings[name] = _cells(table, profiles, own)

        try:
            with_table(name, contents.on_disk, reading, keep)
        except InputError as error:
            reading.note(f"Left out {error}")
    return listings


def _cells(table: Table, profiles: Sequence[Profile], reading: Reading) -> Listing:
    collectors = [WordCollector(table.notation) for _ in profiles]
    for block in table.blocks():
        reading.check()
        for profile, collector in zip(profiles, collectors, strict=True):
            collector.add(block.column(profile.index))
    return {
        profile.name: [words.spellings[code] if code >= 0 else None for code in words.codes.tolist()]
        for profile, words in zip(profiles, (each.finish() for each in collectors), strict=True)
    }
