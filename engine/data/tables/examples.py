"""Making examples of a table: a row of features, a series, an image's pixels, or an image's path."""

import math
from dataclasses import replace
from importlib import import_module

import numpy as np
from numpy.typing import NDArray

from asymmetry.engine.core.phrases import count
from asymmetry.engine.data.images.index import ImageIndex
from asymmetry.engine.data.images.listed import names_files, path_column, read_listed
from asymmetry.engine.data.modalities.registry import MODALITIES
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.recordings.long_table import read_if_long
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.spec import DataKind
from asymmetry.engine.data.tables import one_hot
from asymmetry.engine.data.tables.convert import Cells, read_cells
from asymmetry.engine.data.tables.dated import clock_of
from asymmetry.engine.data.tables.features import apply_vocabulary, learn_columns, note_codes
from asymmetry.engine.data.tables.layout import Layout, channel_names, numbered_runs, steps_per_channel
from asymmetry.engine.data.tables.lists import LONG, first_list
from asymmetry.engine.data.tables.matching import match_columns
from asymmetry.engine.data.tables.numbers import note_rounding, offsets_for
from asymmetry.engine.data.tables.profile import Profile, profile_table
from asymmetry.engine.data.tables.roles import Plan, Roles
from asymmetry.engine.data.tables.split_column import own_part
from asymmetry.engine.data.tables.table import Table
from asymmetry.engine.data.tables.types import holds_image_paths, may_name_files
from asymmetry.engine.data.wild_cells import note_wild_cells

_SHORTEST_LIKELY_SERIES = 20
_SMALLEST_SIDE = 4
_PIXEL_NAMES = ("pixel", "px", "image", "img")


def read_table(table: Table, reading: Reading, kind: DataKind | None = None) -> Batch:
    """`kind` is given where the reader has settled it already."""
    with reading.stage(0, 0.4):
        profiles, rows = profile_table(table, reading)
        if part := own_part(table, profiles, reading):
            table, (profiles, rows) = part, profile_table(part, reading)
    if kind is None and (recordings := read_if_long(table, profiles, rows, reading)):
        return recordings
    schema, channels = reading.schema, tuple[str, ...]()
    images = table.images or ImageIndex.near(table.folder, reading)
    if schema:
        kind, channels = schema.kind, schema.channels
        plan = match_columns(table, profiles, rows, images, schema, reading)
    else:
        kind, plan, channels = _plan_training(table, profiles, rows, images, kind, reading)
        plan.clock = clock_of(table, profiles, rows, plan, reading)
    with reading.stage(0, 0.05 if "path" in plan.roles else 0.9):
        cells = read_cells(table, profiles, rows, plan, reading)

    features = [profiles[index] for index in plan.features]
    names = tuple(profile.name for profile in features)
    if "path" in plan.roles:
        batch = read_listed(cells, images, table.images is not None, reading)
    else:
        batch = _examples(cells, kind, features, channels, plan, reading)
        roles = cells.roles
        batch = replace(
            batch, labels=roles.get("label"), groups=roles.get("group"), environments=roles.get("environment")
        )
        if not batch.origins:
            batch.dates, batch.rows = cells.dates, cells.rows
    if not schema:
        origin = {
            "file_columns": tuple(profile.name for profile in profiles),
            "had_header": table.has_header,
            "value_columns": () if MODALITIES[kind].has_columns else names,
            "missing": table.notation.missing,
        }
        batch.schema = batch.schema.model_copy(update=origin)
    return batch


def _plan_training(
    table: Table,
    profiles: list[Profile],
    rows: int,
    images: ImageIndex,
    kind: DataKind | None,
    reading: Reading,
) -> tuple[DataKind, Plan, tuple[str, ...]]:
    roles = Roles(table, profiles, rows, reading)
    values, layout = _values(table, roles)
    channels = reading.spec.channels or max(1, len(layout.channels))
    paths, found = _paths(table, roles, values, images, kind, reading)
    lists = [each for each in roles.free() if first_list(each) and each.name not in reading.spec.types]
    if paths:
        is_table = not found and any(profile is not paths for profile in roles.features())
        possible: list[DataKind] = ["table", "images"] if is_table else ["images", "table"]
    else:
        possible = _kinds_of_columns(table, roles, values, layout, channels, reading)
        possible, lists = _with_lists(possible, lists, roles, values, reading)
    kind = kind or reading.choose_kind(*possible)
    if MODALITIES[kind].has_columns:
        plan = roles.plan()
        note_codes(table, numbers := [profiles[index] for index in plan.numbers], reading)
        plan.offsets = offsets_for(numbers, reading)
        return kind, plan, ()
    if MODALITIES[kind].has_pixels and paths:
        tags = [each for each in profiles if each is not paths and roles.types[each.index] != "ignore"]
        if not (roles.label_is_named or roles.one_hot) and len(tags) > 1 and all(map(one_hot.is_flag, tags)):
            raise one_hot.tags_error([each.name for each in tags], reading)
        if not roles.label_is_named and roles.types[roles.special["label"]] == "ignore":
            raise reading.error('it lists images, but no column looks like a label. Add one, or set "label".')
        roles.special["path"] = paths.index
        roles.keep_only((), "is no part of the image")
        return kind, roles.plan(), ()
    stems = layout.channels
    if lists:
        values, stems = [each.index for each in lists], tuple(each.name for each in lists)
        channels = reading.spec.channels or len(lists)
    reading.guesses["channels"] = channels
    roles.keep_only(values, f"is no part of the {MODALITIES[kind].noun}")
    return kind, roles.plan(values, bool(lists)), channel_names(stems, channels)


def _paths(
    table: Table, roles: Roles, values: list[int], images: ImageIndex, kind: DataKind | None, reading: Reading
) -> tuple[Profile | None, bool]:
    """The column that names image files, and whether they were found."""
    wanted = kind or reading.spec.kind
    if wanted and not MODALITIES[wanted].has_pixels:
        return next(filter(holds_image_paths, roles.free()), None), False
    asked = wanted or not any(MODALITIES[each].has_columns for each in reading.kinds)
    columns = list(filter(holds_image_paths, roles.free()))
    if table.images or (asked and len(values) < _SMALLEST_SIDE**2):
        columns = list(filter(may_name_files, roles.free()))
    elif not columns and len(others := [each for each in roles.features() if not one_hot.is_flag(each)]) < 2:
        # Any id might be a file's name, so files are looked for only where the table offers nothing else.
        ids = [each for each in others if each.texts or names_files(each)] if others else roles.free()
        columns = list(filter(may_name_files, ids))
    found = path_column(table, columns, images)
    return found or next(filter(holds_image_paths, columns), None), found is not None


def _with_lists(
    kinds: list[DataKind], lists: list[Profile], roles: Roles, values: list[int], reading: Reading
) -> tuple[list[DataKind], list[Profile]]:
    """The kinds where a cell may hold a whole example or channel, and the columns that do."""
    lists = [each for each in lists if len(first_list(each)) >= LONG] or lists
    first = first_list(lists[0]) if lists else []
    if len(first) <= len(values):
        return kinds, []
    steps = len(first) * len(lists) // (reading.spec.channels or len(lists))
    is_square = math.isqrt(steps) ** 2 == steps >= _SMALLEST_SIDE**2
    are_bytes = steps > LONG**2 // 4 and all(each.isdigit() and len(each) <= 3 for each in first)
    if lists[0].name.lower().startswith(_PIXEL_NAMES) or (is_square and are_bytes):
        held: list[DataKind] = ["images", "series"]
    else:
        held = ["series", "images"] if is_square else ["series"]
    is_likely = len(first) >= LONG or all(first_list(each) for each in roles.features())
    return [*held, "table"] if is_likely else ["table", *held], lists


def _values(table: Table, roles: Roles) -> tuple[list[int], Layout]:
    """The columns that would make up a series or an image."""
    # A step where every series has a gap is still a step.
    columns = [
        profile
        for profile in roles.free()
        if roles.types[profile.index] == "number"
        or (not profile.distinct and roles.reasons[profile.index] and profile.index not in table.unnamed)
    ]
    names = [profile.name for profile in columns]
    layout = numbered_runs(names) if table.has_header else Layout(list(range(len(names))), ())
    return [columns[position].index for position in layout.order], layout


def _kinds_of_columns(
    table: Table, roles: Roles, values: list[int], layout: Layout, channels: int, reading: Reading
) -> list[DataKind]:
    """The likeliest first."""
    kinds: list[DataKind] = ["table"]
    steps = len(values) // channels
    only_values = len(roles.features()) <= len(values)
    if len(values) > 1:
        in_runs = bool(layout.channels) or not table.has_header
        likely = (only_values and in_runs and steps >= _SHORTEST_LIKELY_SERIES) or reading.spec.channels
        kinds.insert(0 if likely else 1, "series")
    if math.isqrt(steps) ** 2 == steps >= _SMALLEST_SIDE**2:
        named_pixels = any(stem.lower().startswith(("pixel", "px")) for stem in layout.channels)
        kinds.insert(0 if named_pixels else len(kinds), "images")
    return kinds


def _examples(
    cells: Cells,
    kind: DataKind,
    features: list[Profile],
    channels: tuple[str, ...],
    plan: Plan,
    reading: Reading,
) -> Batch:
    schema, lists = reading.schema, plan.lists
    if reading.purpose != "predict" and not (MODALITIES[kind].has_pixels or lists):
        numbers = {
            each.name: cells.x[:, at] for at, each in enumerate(features) if at not in cells.categories
        }
        note_wild_cells(numbers, cells.rows, reading)
    if MODALITIES[kind].has_columns:
        if schema:
            apply_vocabulary(cells, schema, reading)
        return Batch(schema or learn_columns(cells, features, plan.offsets, reading), cells.x)
    if not features:
        raise reading.error(f"no columns of numbers were found to make {kind} of. Check its header.")
    note_rounding(features, reading)
    x = cells.x.reshape(
        len(cells.x), len(channels), steps_per_channel(cells.x.shape[1], len(channels), reading)
    )
    if schema and schema.modality.varies_in_length and not lists:
        x = _along_rows(x, schema, reading)
    batch: Batch = import_module(MODALITIES[kind].preparation).from_rows(x, channels, reading)
    return batch


def _along_rows(x: NDArray[np.float32], schema: Schema, reading: Reading) -> NDArray[np.float32]:
    """New series may differ in length, but far too short a row is a moment, and the series run downwards."""
    (rows, channels, steps), length = x.shape, schema.shape[1]
    if steps == 1 < rows and reading.purpose == "predict":
        reading.note(f"Read its {rows:,} rows as the steps of one series.")
        return np.ascontiguousarray(x.transpose(2, 1, 0))
    if steps == 1 or (4 * steps < length and rows > steps):
        raise reading.error(
            f"its rows would be series of {count(steps, 'step')}, where training had {length:,}. Give each "
            f"series a row, or give one series alone, in {count(channels, 'column')}."
        )
    return x
