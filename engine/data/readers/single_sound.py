"""Sounds that were picked one by one, to predict."""

from collections.abc import Sequence
from pathlib import Path

from asymmetry.engine.core.phrases import count
from asymmetry.engine.data.file_labels import FileLabels
from asymmetry.engine.data.images.files import fetch_file
from asymmetry.engine.data.reading import Batch, InMemory, Reading
from asymmetry.engine.data.sound.clips import read_clips


def read(path: Path, reading: Reading) -> Batch:
    if reading.purpose == "train":
        raise reading.error("this is a single sound. Name the folder or the zip that holds all the sounds.")
    return read_clips(FileLabels([path.name], {}, reading), lambda _: fetch_file(path), reading)


def loose_sounds(paths: Sequence[Path]) -> InMemory:
    by_name = {each.name: each for each in paths}
    files = by_name if len(by_name) == len(paths) else {each.as_posix(): each for each in paths}

    def read_all(reading: Reading) -> Batch:
        return read_clips(FileLabels(list(files), {}, reading), lambda name: fetch_file(files[name]), reading)

    return InMemory(count(len(files), "file"), read_all)
