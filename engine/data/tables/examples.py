"""Making examples of a table: a row of features, a series, an image's pixels, or an image's path."""

import math
from dataclasses import replace
from importlib import import_module

from asymmetry.engine.data.images.listed import listed_images_exist, read_listed
from asymmetry.engine.data.modalities.registry import MODALITIES
from asymmetry.engine.data.reading import Batch, Reading
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.spec import DataKind
from asymmetry.engine.data.tables.convert import Cells, read_cells
from asymmetry.engine.data.tables.features import apply_vocabulary, learn_columns
from asymmetry.engine.data.tables.layout import Layout, channel_names, numbered_runs, steps_per_channel
from asymmetry.engine.data.tables.matching import match_columns
from asymmetry.engine.data.tables.profile import Profile, profile_table
from asymmetry.engine.data.tables.roles import Plan, Roles
from asymmetry.engine.data.tables.table import Table
from asymmetry.engine.data.tables.types import holds_image_paths
from asymmetry.engine.data.tables.wild_cells import note_wild_cells

_SHORTEST_LIKELY_SERIES = 20
_SMALLEST_SIDE = 4


def read_table(table: Table, reading: Reading, kind: DataKind | None = None) -> Batch:
    """`kind` is given where the reader has settled it already."""
    with reading.stage(0, 0.4):
        profiles, rows = profile_table(table, reading)
    schema, channels = reading.schema, tuple[str, ...]()
    if schema:
        kind, channels = schema.kind, schema.channels
        plan = match_columns(table, profiles, rows, schema, reading)
    else:
        kind, plan, channels = _plan_training(table, profiles, rows, kind, reading)
    with reading.stage(0, 0.05 if "path" in plan.roles else 0.9):
        cells = read_cells(table, profiles, rows, plan, reading)

    names = tuple(profiles[index].name for index in plan.features)
    if "path" in plan.roles:
        batch = read_listed(cells.roles, table.folder, reading)
    else:
        batch = _examples(cells, kind, names, channels, reading)
        roles = cells.roles
        batch = replace(
            batch, labels=roles.get("label"), groups=roles.get("group"), environments=roles.get("environment")
        )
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
    table: Table, profiles: list[Profile], rows: int, kind: DataKind | None, reading: Reading
) -> tuple[DataKind, Plan, tuple[str, ...]]:
    roles = Roles(table, profiles, rows, reading)
    paths = next((profile for profile in roles.free() if holds_image_paths(profile)), None)
    values, layout = _values(table, roles)
    channels = reading.spec.channels or max(1, len(layout.channels))
    kind = kind or reading.choose_kind(
        *_possible_kinds(table, roles, paths, values, layout, channels, reading)
    )
    if MODALITIES[kind].has_columns:
        return kind, roles.plan(), ()
    if MODALITIES[kind].has_pixels and paths:
        roles.special["path"] = paths.index
        roles.keep_only((), "is no part of the image")
        return kind, roles.plan(), ()
    reading.guesses["channels"] = channels
    roles.keep_only(values, f"is no part of the {MODALITIES[kind].noun}")
    return kind, roles.plan(values), channel_names(layout.channels, channels)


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


def _possible_kinds(
    table: Table,
    roles: Roles,
    paths: Profile | None,
    values: list[int],
    layout: Layout,
    channels: int,
    reading: Reading,
) -> list[DataKind]:
    """The likeliest first."""
    if paths:
        has_others = any(profile is not paths for profile in roles.features())
        is_table = has_others and not listed_images_exist(paths.words, table.folder)
        return ["table", "images"] if is_table else ["images", "table"]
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
    cells: Cells, kind: DataKind, names: tuple[str, ...], channels: tuple[str, ...], reading: Reading
) -> Batch:
    schema: Schema | None = reading.schema
    if reading.purpose != "predict" and not MODALITIES[kind].has_pixels:
        note_wild_cells(cells, names, reading)
    if MODALITIES[kind].has_columns:
        if schema:
            apply_vocabulary(cells, schema, reading)
        return Batch(schema or learn_columns(cells, names, reading), cells.x)
    if not names:
        raise reading.error(f"no columns of numbers were found to make {kind} of. Check its header.")
    steps = steps_per_channel(len(names), len(channels), reading)
    preparation = import_module(MODALITIES[kind].preparation)
    batch: Batch = preparation.from_rows(cells.x.reshape(-1, len(channels), steps), channels, reading)
    return batch
