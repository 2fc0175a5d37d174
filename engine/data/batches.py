"""Any source through its reader."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from asymmetry.engine.data.formats import format_of
from asymmetry.engine.data.reading import Batch, InMemory, Reading
from asymmetry.engine.data.words import Words


def read_batch(source: Path | InMemory, reading: Reading) -> Batch:
    if isinstance(source, InMemory):
        batch = source.read(reading)
    else:
        form = format_of(source)
        reading.outline.format = form.name
        reading.advance(0)
        batch = import_module(form.reader).read(source, reading)
    reading.check()
    return _by_window(batch, reading)


def _by_window(batch: Batch, reading: Reading) -> Batch:
    """Windows inherit what is known of their recording, which is also their group where they have none."""
    origins = batch.origins
    if origins is None or origins.starts is None:
        return batch
    labels, groups, environments = (
        each.take(origins.of) if each and len(each.codes) != len(batch.x) else each
        for each in (batch.labels, batch.groups, batch.environments)
    )
    known = groups or Words((), np.full(len(batch.x), -1, np.int32))
    if (known.codes < 0).any() and (groups or reading.schema or not reading.spec.group):
        own = [f"recording {name}" for name in origins.recordings]
        codes = np.where(known.codes < 0, len(known.spellings) + origins.of, known.codes)
        groups = Words([*known.spellings, *own], codes.astype(np.int32))
    return replace(batch, labels=labels, groups=groups, environments=environments)
